#include "common/dataset_metadata.h"

#include <memory_resource>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "facelab/error.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {

namespace {

/// Returns the key of `attributes` that matches `name`, ignoring case.
std::string resolve_attribute_name(const Collection::Attributes& attributes,
                                   const std::string& name) {
  if (attributes.contains(name)) return name;
  std::vector<std::string> names;
  for (const auto& [key, value] : attributes) names.push_back(key);
  if (const auto found = std::ranges::find(names, to_lowercase(name), to_lowercase);
      found != names.end())
    return *found;
  refuse("the samples have no attribute '{}'.{} They have: {}.", name,
         format_suggestion(name, names), names.empty() ? "none" : join(names));
}

std::vector<std::string_view> collect_attribute_values(const SampleList& samples,
                                                       const std::string& name) {
  std::vector<std::string_view> values(samples.size());
  parallel_for_chunked(samples.size(), [&](std::size_t i) {
    const auto found = samples[i].attributes.find(name);
    if (found == samples[i].attributes.end()) refuse("{} has no '{}'.", samples[i].name, name);
    values[i] = found->second;
  });
  return values;
}

void sort_attribute_values(Attribute& attribute) {
  if (std::ranges::is_sorted(attribute.values, natural_less)) return;
  const std::vector<std::string> values = std::exchange(attribute.values, {});
  std::vector<std::uint32_t> order(values.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, natural_less,
                    [&](std::uint32_t i) -> std::string_view { return values[i]; });
  std::vector<std::uint32_t> new_indices(values.size());
  for (const std::uint32_t old_index : order) {
    new_indices[old_index] = attribute.values.size();
    attribute.values.push_back(values[old_index]);
  }
  for (std::uint32_t& index : attribute.value_indices) index = new_indices[index];
}

}  // namespace

Attribute extract_attribute(const SampleList& samples, const std::string& name) {
  Attribute attribute{resolve_attribute_name(samples.front().attributes, name), {}, {}};
  attribute.value_indices.reserve(samples.size());
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::string_view, std::uint32_t> value_indices(samples.size(), &arena);
  for (const std::string_view value : collect_attribute_values(samples, attribute.name)) {
    const auto [iterator, is_new] = value_indices.try_emplace(value, value_indices.size());
    if (is_new) attribute.values.emplace_back(value);
    attribute.value_indices.push_back(iterator->second);
  }
  sort_attribute_values(attribute);
  return attribute;
}

std::vector<Index> find_matching_samples(const SampleList& samples, const Fields& filter) {
  std::vector<Index> indices(samples.size());
  std::ranges::iota(indices, 0);
  for (const auto& [attribute, filter_values] : filter) {
    std::vector<std::string> requested;
    std::ranges::transform(filter_values, std::back_inserter(requested), normalize_unicode);
    const Attribute found = extract_attribute(samples, attribute);
    for (const std::string& value : requested) {
      if (std::ranges::binary_search(found.values, value, natural_less)) continue;
      refuse("no sample has {} '{}'. Found: {}.", attribute, value,
             join_truncated(found.values, 20));
    }
    const std::set<std::string> allowed(requested.begin(), requested.end());
    std::vector<bool> is_allowed;
    for (const std::string& value : found.values) is_allowed.push_back(allowed.contains(value));
    std::erase_if(indices, [&](Index i) { return !is_allowed[found.value_indices[i]]; });
    if (indices.empty()) {
      refuse("no sample matches the whole filter: none of the remaining samples has {} {}.",
             attribute, join(requested, " or "));
    }
  }
  return indices;
}

arma::uvec DatasetMetadata::compute_group_indices(const std::string& attribute) const {
  if (attribute.empty()) return {};
  return arma::conv_to<arma::uvec>::from(
      extract_attribute(sample_metadata, attribute).value_indices);
}

}  // namespace facelab
