#include "plan/probe_checks.h"

#include <unordered_map>

namespace facelab {
namespace {

/// Counts the samples that have each value of a property, such as the class label. For a split that
/// trains on all non-test samples, a query takes time proportional to the size of the test set.
class ValueCounts {
 public:
  explicit ValueCounts(const arma::uvec& values)
      : values_(values), total_counts_(values.max() + 1) {
    for (const Index value : values) ++total_counts_[value];
  }

  /// Returns, for each test sample, whether a sample in `reference_sets` has the same value. If
  /// `reference_sets` is empty, all non-test samples are the reference.
  std::vector<bool> find_matches(const Split& split,
                                 const std::vector<const IndexList*>& reference_sets) const {
    std::vector<bool> has_match;
    if (reference_sets.empty()) {
      std::unordered_map<Index, Index> test_counts;
      for (const std::uint32_t i : split.test) ++test_counts[values_[i]];
      for (const std::uint32_t i : split.test)
        has_match.push_back(test_counts[values_[i]] < total_counts_[values_[i]]);
      return has_match;
    }
    std::vector<bool> occurs(total_counts_.size());
    for (const IndexList* list : reference_sets) {
      for (const std::uint32_t i : *list) occurs[values_[i]] = true;
    }
    for (const std::uint32_t i : split.test) has_match.push_back(occurs[values_[i]]);
    return has_match;
  }

 private:
  const arma::uvec& values_;
  std::vector<Index> total_counts_;
};

void check_split_probes(Split& split, bool excludes_duplicates, bool is_open_set,
                        const ValueCounts& originals, const ValueCounts& classes) {
  std::vector<const IndexList*> reference_sets;
  for (const IndexList* list : {&split.train, &split.gallery}) {
    if (!list->empty()) reference_sets.push_back(list);
  }
  const std::vector<bool> is_duplicate = originals.find_matches(split, reference_sets);
  if (reference_sets.size() > 1) reference_sets = {&split.gallery};
  const std::vector<bool> is_enrolled = classes.find_matches(split, reference_sets);

  is_open_set &= std::ranges::contains(is_enrolled, true);
  const bool is_resubstitution = split.train == split.test;
  const IndexList probes = std::exchange(split.test, {});
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const bool is_excluded = is_duplicate[i] && excludes_duplicates && !is_resubstitution;
    (is_excluded                      ? split.unscored_duplicates
     : is_open_set && !is_enrolled[i] ? split.unenrolled
                                      : split.test)
        .push_back(probes[i]);
    split.duplicate_count += is_duplicate[i] ? 1 : 0;
    split.unenrolled_count += is_enrolled[i] || is_excluded ? 0 : 1;
  }
}

void add_probe_warnings(const SplitSet& split_set, std::vector<std::string>& warnings) {
  std::size_t probe_count = 0;
  std::size_t duplicate_count = 0;
  std::size_t unenrolled_count = 0;
  std::size_t open_set_count = 0;
  for (const Split& split : split_set.splits) {
    probe_count += split.test.size() + split.unenrolled.size() + split.unscored_duplicates.size();
    open_set_count += split.unenrolled.size();
    duplicate_count += split.train == split.test ? 0 : split.duplicate_count;
    unenrolled_count += split.unenrolled_count;
  }
  const auto add_warning = [&](std::size_t count, std::string_view description) {
    if (count == 0) return;
    warnings.push_back(
        fmt::format("under {}{}, {} of {} test samples {}", split_set.protocol.name,
                    split_set.train_per_class.empty() ? "" : " " + split_set.train_per_class, count,
                    probe_count, description));
  };
  add_warning(duplicate_count, split_set.excludes_duplicates
                                   ? "have an exact copy in the training set, and are not "
                                     "scored ('copies: keep' scores them)"
                                   : "have an exact copy in the training set");
  add_warning(unenrolled_count - open_set_count,
              "belong to a class with no training sample, and count as errors");
  if (split_set.expects_unenrolled_probes) return;
  add_warning(open_set_count,
              "belong to a class that is not enrolled, and count as unenrolled probes, which the "
              "accuracy excludes");
}

}  // namespace

void check_probes(SplitSet& split_set, const CombinedLabels& population,
                  std::vector<std::string>& warnings) {
  const ValueCounts originals(population.first_occurrences);
  const ValueCounts classes(population.labels);
  const bool is_open_set = split_set.splits.size() == split_set.repeat_count;
  for (Split& split : split_set.splits)
    check_split_probes(split, split_set.excludes_duplicates, is_open_set, originals, classes);
  add_probe_warnings(split_set, warnings);

  const auto is_unscored = [](const Split& split) { return split.test.empty(); };
  std::ranges::copy_if(split_set.splits, std::back_inserter(split_set.unscored_splits),
                       is_unscored);
  std::erase_if(split_set.splits, is_unscored);
  if (split_set.splits.empty() && !split_set.unscored_splits.empty())
    split_set.note = kAllDuplicatesMessage;
}

}  // namespace facelab
