// The holdout protocols, which split each class into training and test samples.

#include <map>
#include <utility>

#include "experiment/protocol/folds.h"
#include "experiment/protocol/protocol.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr auto kTrainFraction = Real("train_fraction",
                                     "The fraction of each class to use for training. The sample "
                                     "count is rounded down, to a minimum of 1.")
                                    .above(0)
                                    .below(1)
                                    .by_default(0.5)
                                    .unless("train_per_class");
constexpr auto kTestPerClass = Integer("test_per_class", "The number of test samples per class.")
                                   .at_least(1)
                                   .derived("all remaining samples");

constexpr auto kGenericClasses =
    Integer("generic_classes",
            "The number of randomly selected classes that are used only to train the method. The "
            "other classes supply the gallery and the probes.");
constexpr auto kUnknownClasses =
    Integer("unknown_classes",
            "The number of randomly selected classes that are excluded from training and "
            "enrollment. All their samples are unenrolled probes, for open-set evaluation.");

/// The sample indices of each class, in the order in which they are selected.
using ClassMembers = std::vector<arma::uvec>;

Index compute_train_count(const Settings& settings, Index class_size) {
  if (const auto count = settings.find(kTrainPerClass)) return *count;
  const double exact_count = settings[kTrainFraction] * static_cast<double>(class_size);
  return std::max<Index>(1, static_cast<Index>(exact_count + 1e-9));
}

/// Assigns each `group_by` group to the training set or the test set. Without groups, any sample
/// may be in either.
class GroupPartition {
 public:
  enum class Subset { kUnassigned, kTrain, kTest };

  GroupPartition() = default;

  /// Visits the groups in random order. A group is assigned to training if one of its classes has
  /// fewer training samples than `train_per_class`. With `train_fraction`, it is assigned to
  /// training if one of its classes has none, or if that reduces the total deviation from the
  /// target counts.
  GroupPartition(const SplitRequest& request, const arma::uvec& groups, const ClassMembers& classes,
                 Random random)
      : groups_(groups), subsets_(groups.max() + 1, Subset::kUnassigned) {
    // The sample count by group and class.
    std::vector<std::map<Index, double>> sizes(subsets_.size());
    std::vector<double> target_counts;
    for (Index class_index = 0; class_index < classes.size(); ++class_index) {
      for (const Index i : classes[class_index]) ++sizes[groups[i]][class_index];
      target_counts.push_back(
          static_cast<double>(compute_train_count(request.settings, classes[class_index].n_elem)));
    }
    const bool has_fixed_count = request.settings.has(kTrainPerClass);
    std::vector<double> train_counts(classes.size());
    for (const Index group : random.permutation(subsets_.size())) {
      if (sizes[group].empty()) continue;
      bool is_needed = false;
      double gain = 0;
      for (const auto& [class_index, size] : sizes[group]) {
        is_needed |= train_counts[class_index] < (has_fixed_count ? target_counts[class_index] : 1);
        gain += std::abs(target_counts[class_index] - train_counts[class_index]) -
                std::abs(target_counts[class_index] - train_counts[class_index] - size);
      }
      subsets_[group] =
          is_needed || (!has_fixed_count && gain > 0) ? Subset::kTrain : Subset::kTest;
      if (subsets_[group] == Subset::kTest) continue;
      for (const auto& [class_index, size] : sizes[group]) train_counts[class_index] += size;
    }
  }

  bool has_groups() const { return !groups_.empty(); }

  /// Returns the `samples` that are allowed in `subset`, and assigns their unassigned groups to it.
  IndexList assign_samples(const arma::uvec& samples, Subset subset) {
    IndexList allowed;
    for (const Index i : samples) {
      if (has_groups() && subsets_[groups_[i]] == Subset::kUnassigned)
        subsets_[groups_[i]] = subset;
      if (!has_groups() || subsets_[groups_[i]] == subset) allowed.push_back(i);
    }
    return allowed;
  }

 private:
  arma::uvec groups_;
  std::vector<Subset> subsets_;
};

/// Uses the first samples of each of `classes` for training, and the following ones for testing.
Split split_classes(const SplitRequest& request, const ClassMembers& classes,
                    GroupPartition& partition, std::string& note) {
  Split split;
  std::vector<std::string> untested;
  for (const arma::uvec& members : classes) {
    const Index size = members.n_elem;
    const std::string& name = request.metadata.classes[request.metadata.labels[members[0]]];
    const Index train_count = compute_train_count(request.settings, size);
    const Index test_count = request.settings.find(kTestPerClass).value_or(0);
    if (train_count + test_count > size) {
      decline("class '{}' has {}, fewer than the {} that the protocol requires", name,
              pluralize(size, "sample"), train_count + test_count);
    }
    IndexList train = partition.assign_samples(members, GroupPartition::Subset::kTrain);
    IndexList test = partition.assign_samples(
        partition.has_groups() ? members : members.tail(size - train_count),
        GroupPartition::Subset::kTest);
    if (test.size() < test_count)
      decline("the groups leave class '{}' only {} to test", name,
              pluralize(test.size(), "sample"));
    if (!partition.has_groups() || request.settings.has(kTrainPerClass)) train.resize(train_count);
    if (test_count > 0) test.resize(test_count);
    if (test.empty()) untested.push_back(name);
    split.train.append_range(train);
    split.test.append_range(test);
  }
  if (split.test.empty()) decline("no class has a sample left to test");
  if (!untested.empty()) note = "no sample is left to test in class " + join_truncated(untested, 3);
  return split;
}

/// Sorts the index lists in linear time with a membership mask. Each list must have no duplicates.
std::vector<Split> sort_split(Split split, Index sample_count) {
  for (IndexList* subset : {&split.train, &split.gallery, &split.test}) {
    std::vector<std::uint8_t> is_member(sample_count);
    for (const std::uint32_t i : *subset) is_member[i] = 1;
    for (std::uint32_t i = 0, next = 0; next < subset->size(); next += is_member[i++])
      (*subset)[next] = i;
  }
  return {std::move(split)};
}

/// Unknown classes are taken from the start of one random permutation, and generic classes from its
/// end, so a sweep over either count does not change the classes of the other.
Split generate_random_split(const SplitRequest& request, ClassMembers classes,
                            const arma::uvec& groups, Random random, std::string& note) {
  for (arma::uvec& members : classes) members = members(random.permutation(members.n_elem)).eval();
  const Index unknown_count = request.settings.find(kUnknownClasses).value_or(0);
  const Index generic_count = request.settings.find(kGenericClasses).value_or(0);
  if (unknown_count + generic_count + 2 > classes.size()) {
    decline("of {}, {} unknown and {} generic leave fewer than two to enroll",
            pluralize(classes.size(), "class"), unknown_count, generic_count);
  }
  const arma::uvec order = random.branch("classes").permutation(classes.size());
  ClassMembers enrolled;
  for (const Index class_index :
       arma::uvec(arma::sort(order.subvec(unknown_count, order.n_elem - generic_count - 1)))) {
    enrolled.push_back(classes[class_index]);
  }
  GroupPartition partition =
      groups.empty() ? GroupPartition()
                     : GroupPartition(request, groups, enrolled, random.branch("groups"));
  Split split = split_classes(request, enrolled, partition, note);
  if (generic_count > 0) split.gallery = std::exchange(split.train, {});
  for (const Index class_index : arma::uvec(order.tail(generic_count)))
    split.train.append_range(
        partition.assign_samples(classes[class_index], GroupPartition::Subset::kTrain));
  if (split.train.empty()) decline("all samples of the generic classes belong to test groups");
  for (const Index class_index : arma::uvec(order.head(unknown_count)))
    split.test.append_range(
        partition.assign_samples(classes[class_index], GroupPartition::Subset::kTest));
  return split;
}

std::vector<SplitSet> split_at_random(const SplitRequest& request) {
  const ClassMembers classes = group_indices_by_class(request.metadata.labels);
  const arma::uvec groups =
      request.metadata.compute_group_indices(request.settings.find(kGroupBy).value_or(""));
  std::vector<SplitSet> split_sets =
      generate_repeats(request, [&](Random random, std::string& note) {
        return sort_split(generate_random_split(request, classes, groups, random, note),
                          request.metadata.size());
      });
  split_sets[0].expects_unenrolled_probes = request.settings.has(kUnknownClasses);
  return split_sets;
}

std::vector<SplitSet> split_in_order(const SplitRequest& request) {
  const ClassMembers classes = group_indices_by_class(request.metadata.labels);
  return generate_repeats(request, [&](Random /*random*/, std::string& note) {
    GroupPartition ungrouped;
    return sort_split(split_classes(request, classes, ungrouped, note), request.metadata.size());
  });
}

}  // namespace

Protocol make_holdout_protocol() {
  return {.name = "holdout",
          .title = "random splits",
          .summary = "Repeated random holdout, stratified by class.",
          .parameters = {kTrainPerClass, kTrainFraction, kTestPerClass, kRepeats.by_default(10),
                         kGenericClasses, kUnknownClasses, kGroupBy},
          .split = split_at_random,
          .accepts_training_dataset = true};
}

Protocol make_first_protocol() {
  return {
      .name = "first",
      .title = "training on the first samples",
      .summary = "Trains on the first samples of each class, in natural file order (2 before 10).",
      .parameters = {kTrainPerClass.required(), kRepeats.by_default(1)},
      .split = split_in_order,
      .reuses_samples = false,
      .accepts_training_dataset = true};
}

}  // namespace facelab
