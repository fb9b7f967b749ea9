#pragma once

#include "common/dataset_metadata.h"
#include "common/domain/split.h"
#include "facelab/random.h"

namespace facelab {

inline constexpr auto kTrainPerClass =
    Integer("train_per_class", "The number of training samples per class.").at_least(1);
inline constexpr auto kRepeats =
    Integer("repeats", "The number of repetitions, each with a newly sampled split and noise.")
        .between(1, 100'000);
inline constexpr auto kGroupBy =
    Text("group_by",
         "Samples with the same value of this attribute are never divided between the training and "
         "test sets, or between the folds of `tune`. `none` disables "
         "grouping.")
        .derived("`original_class` after `class_by`, or an identifier whose values repeat");
inline constexpr std::string_view kNoGrouping = "none";

inline constexpr auto kPermutations =
    Integer("permutations",
            "Tests the accuracy against chance, by running everything again on this many random "
            "permutations of the labels.")
        .between(1, 100'000);

/// A key whose value is an entry of `datasets`. See Protocol::accepts_training_dataset.
inline constexpr auto kLearnOn =
    Text("learn_on",
         "A separate training dataset for the method, written like an entry of `datasets`. The "
         "evaluated dataset then supplies only the gallery and the probes.");

/// The input of Protocol::split.
struct SplitRequest {
  const DatasetMetadata& metadata;
  const Label& dataset;
  const Settings& settings;
  Random random;
  const DatasetMetadata* training_dataset = nullptr;  ///< The `learn_on` dataset, if any.
  bool excludes_duplicates = false;                   ///< See the dataset's `copies`.
  /// For `pairs`: the file that the dataset's card names, and whether any pipeline is fitted.
  std::optional<std::filesystem::path> card_pair_file{};
  bool has_fitted_pipeline = false;
};

/// An evaluation protocol: a rule that splits a dataset into training and test samples.
struct Protocol {
  std::string name;
  std::string title;  ///< For captions, as in `random splits`.
  std::string summary;
  std::vector<Parameter> parameters;
  /// Returns one split set, or several for `from-file`. Throws InputError if the settings are
  /// invalid for the dataset. If the classes are only too small, the split set has a `note` and no
  /// splits.
  std::vector<SplitSet> (*split)(const SplitRequest&);
  bool reuses_samples = true;             ///< See SplitSet.
  bool accepts_training_dataset = false;  ///< Whether `learn_on` is allowed.
};

Protocol make_holdout_protocol();
Protocol make_first_protocol();
Protocol make_k_fold_protocol();
Protocol make_leave_one_out_protocol();
Protocol make_by_attribute_protocol();
Protocol make_resubstitution_protocol();
Protocol make_from_file_protocol();
Protocol make_pairs_protocol();

const std::vector<Protocol>& get_protocols();
/// Returns null if no protocol has this name.
const Protocol* find_protocol(std::string_view name);

/// Moves the training samples of `split` to its gallery, and makes all samples of
/// `request.training_dataset` its training set. Their indices follow those of the evaluated
/// dataset.
void apply_training_dataset(const SplitRequest& request, Split& split);

/// Generates the splits of one repeat from `random`, and may set `note`. Throws Declined if the
/// classes are too small.
using SplitGenerator = std::function<std::vector<Split>(Random random, std::string& note)>;

/// Calls `generate` once for each of the `repeats`, with an independent random stream, and returns
/// the result as a single split set.
std::vector<SplitSet> generate_repeats(const SplitRequest& request, const SplitGenerator& generate);

}  // namespace facelab
