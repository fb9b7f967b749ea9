#include "data/class_labels.h"

#include "experiment/language.h"
#include "facelab/error.h"
#include "facelab/sheet_numbers.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Some missing-value markers are ordinary class names: `inf` (infected), `Na` (sodium), `Nan` (a
/// person), and `-` if there is a class `+`.
bool is_missing_label(const std::string& label, const std::vector<std::string>& classes) {
  if (label == "-") return !std::ranges::contains(classes, "+");
  return is_missing_value_marker(label) && to_lowercase(label) != "inf" && label != "Na" &&
         label != "Nan";
}

}  // namespace

void merge_integer_labels(SampleList& samples) {
  if (!samples[0].attributes.contains("class")) return;  // A dataset card may derive it later.
  const Attribute classes = extract_attribute(samples, "class");
  for (std::size_t k = 0; k < classes.values.size(); ++k) {
    const std::string& label = classes.values[k];
    const std::size_t point_index = label.find_last_not_of('0');
    if (point_index == std::string::npos || label[point_index] != '.' || !parse_number(label))
      continue;
    const std::string integer = label.substr(0, point_index);
    if (!std::ranges::binary_search(classes.values, integer, natural_less)) continue;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (classes.value_indices[i] == k) samples[i].attributes["class"] = integer;
    }
  }
}

void check_missing_labels(const Attribute& classes, const SampleList& samples,
                          const Settings& settings) {
  const std::string attribute = settings.find(language::kClassBy).value_or("class");
  const Fields filter = settings[language::kWhere];
  for (std::uint32_t k = 0; k < classes.values.size(); ++k) {
    const std::string& label = classes.values[k];
    const auto lists_label = [&](const Fields::value_type& field) {
      return to_lowercase(field.first) == to_lowercase(attribute) &&
             std::ranges::contains(field.second, label);
    };
    if (!is_missing_label(label, classes.values) || std::ranges::any_of(filter, lists_label))
      continue;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (classes.value_indices[i] == k) names.push_back(samples[i].name);
    }
    refuse(
        "the class is missing ('{0}') for {1}: {2}. Label them, or list the classes to use in "
        "'where: {{{3}: [...]}}', with '{0}' if it is a class.",
        label, pluralize(names.size(), "sample"), join_truncated(names, 3), attribute);
  }
}

}  // namespace facelab
