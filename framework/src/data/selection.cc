#include "data/selection.h"

#include <set>

#include "experiment/language.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Sets the attribute `rule.name` of each sample: expands each `{attribute}` in `rule.from`, and
/// maps the result through `rule.values` if it is listed there.
void add_derived_attribute(SampleList& samples, const Card::DerivedAttribute& rule) {
  std::vector<std::string> expansions(samples.size());
  for (std::string_view remaining = rule.from; !remaining.empty();) {
    const bool is_field = remaining.starts_with('{');
    const std::size_t end = std::min(remaining.find(is_field ? '}' : '{'), remaining.size());
    if (is_field) {
      const Attribute field = extract_attribute(samples, std::string(remaining.substr(1, end - 1)));
      for (std::size_t i = 0; i < samples.size(); ++i) expansions[i] += field.get_value(i);
    } else {
      for (std::string& expansion : expansions) expansion += remaining.substr(0, end);
    }
    remaining.remove_prefix(std::min(end + (is_field ? 1 : 0), remaining.size()));
  }
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto found = rule.values.find(expansions[i]);
    samples[i].attributes[rule.name] = found != rule.values.end() ? found->second : expansions[i];
  }
}

/// Returns the index of the first sample with each combination of values of `attribute_names`.
/// Records the other samples as skipped.
std::vector<Index> deduplicate_by_attributes(Collection& collection,
                                             const std::vector<std::string>& attribute_names) {
  std::vector<std::vector<std::uint32_t>> value_tuples(collection.samples.size());
  for (const std::string& name : attribute_names) {
    const Attribute attribute = extract_attribute(collection.samples, name);
    for (std::size_t i = 0; i < value_tuples.size(); ++i)
      value_tuples[i].push_back(attribute.value_indices[i]);
  }
  std::set<std::vector<std::uint32_t>> seen;
  std::vector<Index> kept_indices;
  for (Index i = 0; i < value_tuples.size(); ++i) {
    if (seen.insert(value_tuples[i]).second) {
      kept_indices.push_back(i);
    } else {
      collection.skipped_files.push_back(collection.samples[i].name);
    }
  }
  return kept_indices;
}

/// Sets the attribute `index` to each sample's 1-based position among the samples with the same
/// value of `attribute_name`.
void assign_index_within(SampleList& samples, const std::string& attribute_name) {
  const Attribute attribute = extract_attribute(samples, attribute_name);
  std::vector<std::size_t> counts(attribute.values.size());
  const std::string index_key = "index";
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i].attributes[index_key] = std::to_string(++counts[attribute.value_indices[i]]);
}

}  // namespace

std::vector<Index> select_samples(Collection& collection, const Card* card,
                                  const Settings& settings) {
  SampleList& samples = collection.samples;
  std::vector<Index> source_indices = find_matching_samples(samples, {});
  const auto apply_selection = [&](const std::vector<Index>& kept_indices) {
    keep_indices(samples, kept_indices);
    keep_indices(source_indices, kept_indices);
  };
  if (card != nullptr) {
    for (const Card::DerivedAttribute& rule : card->attributes)
      add_derived_attribute(samples, rule);
    if (!card->identity_attributes.empty())
      apply_selection(deduplicate_by_attributes(collection, card->identity_attributes));
    if (card->sample_count != 0 && card->sample_count != samples.size()) {
      collection.warnings.push_back(fmt::format("found {}, but the complete dataset has {}",
                                                pluralize(samples.size(), "sample"),
                                                card->sample_count));
    }
  }
  if (!samples[0].attributes.contains("index")) {
    assign_index_within(samples, "class");
    const std::string class_attribute = settings.find(language::kClassBy).value_or("index");
    if (class_attribute != "index") assign_index_within(samples, class_attribute);
  }
  if (const auto filter = settings.find(language::kWhere))
    apply_selection(find_matching_samples(samples, *filter));
  if (const auto attribute = settings.find(language::kClassBy)) {
    const Attribute classes = extract_attribute(samples, *attribute);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i].attributes["original_class"] =
          std::exchange(samples[i].attributes["class"], classes.get_value(i));
    }
  }
  if (const auto class_count = settings.find(language::kClasses)) {
    std::vector<std::string> classes = extract_attribute(samples, "class").values;
    if (*class_count > classes.size()) {
      refuse("'classes' is {}, but there are only {} classes.", *class_count, classes.size());
    }
    classes.resize(*class_count);
    apply_selection(find_matching_samples(samples, {{"class", classes}}));
  }
  return source_indices;
}

}  // namespace facelab
