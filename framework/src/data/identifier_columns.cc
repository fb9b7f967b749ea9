#include "data/identifier_columns.h"

#include <unordered_set>

#include "experiment/language.h"
#include "facelab/error.h"
#include "facelab/identifiers.h"
#include "facelab/text.h"

namespace facelab {
namespace {

bool are_integers(const arma::rowvec& values) { return arma::all(values == arma::floor(values)); }

/// Identifiers are integers, or repeat. A feature that is mostly zero is a count, such as that of
/// the word "patient" in documents.
bool has_identifier_values(const arma::rowvec& values) {
  if (!values.is_finite() || 2 * arma::accu(values == 0) > values.n_elem) return false;
  return are_integers(values) || 2 * arma::unique(values).eval().n_elem <= values.n_elem;
}

bool has_repeated_names(const std::vector<Collection::Sample>& samples) {
  std::unordered_set<std::string_view> names(samples.size());
  return !std::ranges::all_of(
      samples, [&](const Collection::Sample& sample) { return names.insert(sample.name).second; });
}

}  // namespace

void extract_identifiers(Collection& collection, const Settings& settings) {
  std::vector<Collection::Sample>& samples = collection.samples;
  if (!samples[0].attributes.contains("name") && has_repeated_names(samples)) {
    for (Collection::Sample& sample : samples) sample.attributes["name"] = sample.name;
  }
  std::vector<std::string>& names = collection.feature_names;
  if (names.size() != collection.features.n_rows) return;
  const std::vector<std::string> kept_names = settings[language::kKeepFeatures];
  for (Index feature = names.size(); feature-- > 0;) {
    const std::string& name = names[feature];
    if (!is_identifier_name(name) || std::ranges::contains(kept_names, name, normalize_unicode) ||
        !has_identifier_values(collection.features.row(feature)))
      continue;
    const arma::rowvec values = collection.features.row(feature);
    const auto format = fmt::runtime(are_integers(values) ? "{:.0f}" : "{}");
    for (Index i = 0; i < samples.size(); ++i)
      samples[i].attributes.emplace(name, fmt::format(format, values[i]));
    collection.warnings.push_back(
        fmt::format("the column '{}' is an identifier, so it is an attribute and not a feature "
                    "('keep_features' keeps it)",
                    name));
    collection.features.shed_row(feature);
    names.erase(names.begin() + static_cast<long>(feature));
  }
}

}  // namespace facelab
