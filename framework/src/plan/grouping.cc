#include "plan/grouping.h"

#include <set>

#include "common/matrix_conversions.h"
#include "facelab/identifiers.h"
#include "facelab/sheet_numbers.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::string_view kOriginalClass = "original_class";

bool is_same_partition(const Attribute& a, const Attribute& b) {
  return a.values.size() == b.values.size() && is_refinement(a.value_indices, b.value_indices);
}

/// Returns the groups of `samples`. Indices beyond the attribute's samples belong to the `learn_on`
/// dataset, and are ignored.
std::set<std::uint32_t> collect_groups(const Attribute& attribute, const IndexList& samples) {
  std::set<std::uint32_t> groups;
  for (const std::uint32_t sample : samples) {
    if (sample < attribute.value_indices.size()) groups.insert(attribute.value_indices[sample]);
  }
  return groups;
}

}  // namespace

DefaultGrouping::DefaultGrouping(Dataset& dataset) : dataset_(dataset) {
  const IndexList labels = to_index_list(dataset.labels);
  std::vector<std::string> names;
  for (const auto& [name, value] : dataset.sample_metadata[0].attributes) {
    if (name == kOriginalClass) names.insert(names.begin(), name);
    if (is_identifier_name(name)) names.push_back(name);
  }
  // The attribute `name` comes last: it may duplicate a column whose header the user would
  // recognize.
  std::ranges::stable_partition(names, [](const std::string& name) { return name != "name"; });
  for (const std::string& name : names) {
    Attribute attribute = extract_attribute(dataset.sample_metadata, name);
    if (attribute.values.size() == dataset.size()) continue;
    // If every class lies within one group, no grouped split both trains and tests a class.
    if (is_refinement(labels, attribute.value_indices)) {
      if (name == kOriginalClass && attribute.values.size() == dataset.classes.size() &&
          attribute.values != dataset.classes) {
        add_warning("each class has only one original class, so the two are confounded");
      }
      continue;
    }
    const auto is_equivalent = [&](const Attribute& other) {
      return is_same_partition(attribute, other);
    };
    if (std::ranges::none_of(candidates_, is_equivalent))
      candidates_.push_back(std::move(attribute));
  }
}

Settings DefaultGrouping::resolve_settings(const ProtocolSpec& protocol) const {
  Settings settings = protocol.spec.settings;
  if (settings.is(kGroupBy, kNoGrouping)) {
    settings.scalars.erase(std::string(kGroupBy.name));
    return settings;
  }
  if (!protocol.accepts_group_by() || settings.has(kGroupBy) || candidates_.empty())
    return settings;
  if (candidates_.size() > 1) {
    std::vector<std::string> names;
    for (const Attribute& attribute : candidates_) names.push_back("'" + attribute.name + "'");
    refuse(
        "the values of {} repeat, so samples are not independent. Set the protocol's 'group_by' to "
        "the attribute that identifies a subject, or to 'none'.",
        join(names, " and "));
  }
  const Attribute& attribute = candidates_[0];
  if (const auto missing = std::ranges::find_if(attribute.values, is_missing_value_marker);
      missing != attribute.values.end()) {
    const auto count =
        std::ranges::count(attribute.value_indices, missing - attribute.values.begin());
    refuse(
        "'{0}' is missing ('{1}') for {2}, so the samples of one subject cannot be kept together. "
        "Fill it in, or set the protocol's 'group_by' to '{0}' (which makes those samples one "
        "group) or to 'none'.",
        attribute.name, *missing, pluralize(count, "sample"));
  }
  add_warning(fmt::format(
      "the values of '{0}' repeat ({1}), so random protocols default to 'group_by: {0}' "
      "('group_by: none' disables this)",
      attribute.name, pluralize(attribute.values.size(), "group")));
  return settings.with(kGroupBy.name, attribute.name);
}

void DefaultGrouping::apply_to_split_set(const ProtocolSpec& protocol, SplitSet& split_set) const {
  if (!protocol.accepts_group_by()) {
    if (split_set.group_by.empty()) apply_to_fixed_splits(split_set);
  } else if (!split_set.group_by.empty() && !protocol.spec.settings.has(kGroupBy)) {
    // Both texts differ from an explicit `group_by`, since an experiment may have both protocols.
    split_set.protocol.settings +=
        fmt::format(" {}=default({})", kGroupBy.name, split_set.group_by);
    split_set.protocol.fixed.emplace_back(kGroupBy.name, split_set.group_by + " (default)");
  }
}

void DefaultGrouping::apply_to_fixed_splits(SplitSet& split_set) const {
  for (const Attribute& attribute : candidates_) {
    bool overlaps = false;
    bool has_single_group = false;
    for (const Split& split : split_set.splits) {
      if (split.train == split.test) continue;  // Resubstitution overlaps by definition.
      const std::set test_groups = collect_groups(attribute, split.test);
      std::set reference_groups =
          collect_groups(attribute, split.gallery.empty() ? split.train : split.gallery);
      has_single_group |= test_groups.size() < 2 || reference_groups.size() < 2;
      reference_groups.merge(collect_groups(attribute, split.train));
      overlaps |= std::ranges::any_of(
          test_groups, [&](std::uint32_t group) { return reference_groups.contains(group); });
    }
    if (overlaps) {
      add_warning(fmt::format("under {}, training and test samples share values of '{}'",
                              split_set.protocol.name, attribute.name));
    } else if (!has_single_group && split_set.group_by.empty()) {
      split_set.group_by = attribute.name;
      split_set.groups = attribute.value_indices;
    }
  }
}

void DefaultGrouping::add_warning(const std::string& warning) const {
  if (!std::ranges::contains(dataset_.warnings, warning)) dataset_.warnings.push_back(warning);
}

}  // namespace facelab
