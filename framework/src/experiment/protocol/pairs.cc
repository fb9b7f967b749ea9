// The `pairs` protocol: cross-validated verification of pairs, as in LFW's View 2.

#include <set>

#include "experiment/protocol/pair_file.h"
#include "experiment/protocol/pair_sampling.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr auto kPairFile =
    Path("path", "A file in LFW's format, or a table of file, file, label and an optional fold.")
        .derived(
            "the card's pairs, unless `folds` or `pairs_per_fold` is set; else pairs are drawn");
constexpr auto kPairFolds = Integer("folds", "The number of folds, unless the file has its own.")
                                .between(2, kMaxPairFoldCount)
                                .derived("10, or as many as the data allow");
constexpr auto kPairsPerFold =
    Integer("pairs_per_fold", "The number of pairs to draw in each fold. Half are genuine.")
        .between(2, kMaxPairCount)
        .derived("600, or all of the rarer kind and as many of the other")
        .unless("path");
constexpr auto kTestFolds =
    Names("test_folds", "The folds to test, numbered from 1, for a quick run.").derived("all");

std::set<std::uint32_t> parse_test_folds(const Settings& settings, std::uint32_t fold_count) {
  std::set<std::uint32_t> folds;
  for (std::uint32_t fold = 0; fold < fold_count && !settings.has(kTestFolds); ++fold)
    folds.insert(fold);
  for (const std::string& text : settings[kTestFolds]) {
    const double number = parse_number(text).value_or(0);
    if (number < 1 || number > fold_count || number != std::floor(number))
      refuse("'test_folds' must list numbers from 1 to {}; got '{}'.", fold_count, text);
    folds.insert(static_cast<std::uint32_t>(number) - 1);
  }
  if (folds.empty()) refuse("'test_folds' must list at least one fold.");
  return folds;
}

/// Returns the samples of the folds other than `fold` and the next, except exact copies of samples
/// in those two.
IndexList list_fitting_samples(std::span<const PairList> folds, std::uint32_t fold,
                               const arma::uvec& first_occurrences) {
  std::vector<bool> is_listed(first_occurrences.n_elem);
  std::vector<bool> is_held_out(first_occurrences.n_elem);
  for (std::size_t k = 0; k < folds.size(); ++k) {
    for (const IndexList* samples : {&folds[k].references, &folds[k].probes}) {
      for (const std::uint32_t i : *samples) {
        is_listed[i] = true;
        if (k == fold || k == (fold + 1) % folds.size()) is_held_out[first_occurrences[i]] = true;
      }
    }
  }
  IndexList samples;
  for (std::uint32_t i = 0; i < is_listed.size(); ++i) {
    if (is_listed[i] && !is_held_out[first_occurrences[i]]) samples.push_back(i);
  }
  return samples;
}

std::optional<std::filesystem::path> select_pair_file(const SplitRequest& request) {
  const Settings& settings = request.settings;
  if (settings.has(kPairFile) || settings.has(kPairFolds) || settings.has(kPairsPerFold))
    return settings.find(kPairFile);
  if (request.card_pair_file && !std::filesystem::exists(*request.card_pair_file)) {
    refuse("the dataset's {} is missing. Copy it there, or give its 'path'.",
           request.card_pair_file->string());
  }
  return request.card_pair_file;
}

void check_pair_count(Index pairs_per_repeat, const Settings& settings) {
  if (const Index count = pairs_per_repeat * settings[kRepeats]; count > kMaxPairCount)
    refuse("{} pairs over all folds and repeats exceed the limit of {}.", count, kMaxPairCount);
}

std::vector<PairList> draw_folds(const SplitRequest& request, Random random, std::string& note) {
  const std::optional<Index> requested_size = request.settings.find(kPairsPerFold);
  if (requested_size.value_or(0) % 2 != 0)
    refuse("'pairs_per_fold' must be even, since half are genuine; got {}.",
           requested_size.value_or(0));
  check_pair_count(requested_size.value_or(0) *
                       request.settings.find(kPairFolds).value_or(kDefaultPairFoldCount),
                   request.settings);
  std::vector<PairList> folds = sample_pairs(request, request.settings.find(kPairFolds),
                                             requested_size.value_or(kDefaultPairsPerFold), random);
  if (const Index size = std::ranges::min(folds, {}, &PairList::size).size(); size < requested_size)
    note = fmt::format("a fold's classes allow only {} of the {} 'pairs_per_fold'", size,
                       *requested_size);
  return folds;
}

std::vector<SplitSet> split_pairs(const SplitRequest& request) {
  const std::optional<std::filesystem::path> file = select_pair_file(request);
  std::vector<PairList> all_folds;
  std::vector<PairList> folds;
  const auto generate_splits = [&](Random random, std::string& note) {
    if (!file) folds = draw_folds(request, random, note);
    if (file && folds.empty())
      folds = read_pair_file(*file, request, request.settings.find(kPairFolds), note);
    Index pair_count = 0;
    for (const PairList& pairs : folds) pair_count += pairs.size();
    check_pair_count(pair_count, request.settings);
    all_folds.append_range(folds);
    std::vector<Split> splits;
    for (const std::uint32_t fold : parse_test_folds(request.settings, folds.size())) {
      IndexList train = list_fitting_samples(folds, fold, request.metadata.first_occurrences);
      if (train.empty()) train = folds[(fold + 1) % folds.size()].list_samples();
      splits.push_back({.fold = fold, .train = std::move(train), .test = folds[fold].probes});
    }
    return splits;
  };
  std::vector<SplitSet> split_sets = generate_repeats(request, generate_splits);
  if (split_sets[0].splits.empty()) return split_sets;
  split_sets[0].pair_folds = std::move(all_folds);
  split_sets[0].pair_file = file.value_or("").filename();
  return split_sets;
}

}  // namespace

Protocol make_pairs_protocol() {
  return {.name = "pairs",
          .title = "pair verification",
          .summary =
              "Decides whether two samples have one identity. Each fold of pairs is tested at a "
              "threshold from other folds.",
          .parameters = {kPairFile, kPairFolds, kPairsPerFold, kTestFolds, kRepeats.by_default(1)},
          .split = split_pairs,
          .reuses_samples = false};
}

}  // namespace facelab
