#include "measures/repeat_subset.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace facelab {
namespace {

/// Returns the elements of `values` for the probes at `positions`, which each have `stride`.
template <class Element>
std::vector<Element> gather_probes(std::span<const Element> values, const IndexList& positions,
                                   std::size_t stride = 1) {
  std::vector<Element> result;
  if (values.empty()) return result;
  result.reserve(positions.size() * stride);
  for (const std::uint32_t i : positions) result.append_range(values.subspan(i * stride, stride));
  return result;
}

/// Undoes the sorting of VerificationCounts::false_accepts. Format 1 lacks the scores for that.
std::vector<std::optional<std::uint64_t>> list_false_accepts(const SplitResult& result) {
  const NamedArrays& arrays = result.record.arrays;
  const auto ranks = arrays.get(record_arrays::kRanks);
  const auto scores = arrays.get(record_arrays::kPredictedScores);
  const auto missed_scores = arrays.get(record_arrays::kMissedScores);
  std::vector<std::pair<double, std::size_t>> genuine_scores;
  for (std::size_t i = 0, missed_count = 0; i < scores.size(); ++i) {
    if (ranks[i] > 0)
      genuine_scores.emplace_back(ranks[i] == 1 ? scores[i] : missed_scores[missed_count++], i);
  }
  std::ranges::sort(genuine_scores, std::greater());
  std::vector<std::optional<std::uint64_t>> counts(result.is_correct.size());
  for (const auto& [genuine, count] :
       std::views::zip(genuine_scores, result.record.verification.false_accepts))
    counts[genuine.second] = count;
  return counts;
}

/// Estimates the false accept rate among the test samples at `positions` and their classes, divided
/// by that of all of `result`. An impostor trial has a probe and a claimed class, and to first
/// order their effects add.
double compute_false_accept_ratio(const SplitResult& result, const IndexList& positions,
                                  const IndexList& labels) {
  const auto by_probe = result.record.arrays.get(record_arrays::kFalseAcceptsByProbe);
  const auto by_class = result.record.arrays.get(record_arrays::kFalseAcceptsByClass);
  if (by_probe.empty()) return 1;
  const auto compute_means = [&](const auto& selected) {
    std::vector<bool> is_counted(by_class.size());
    std::array<Fraction, 2> means = {{{0, 0}, {0, 0}}};
    for (const std::uint32_t i : selected) {
      means[0] = {means[0].numerator + by_probe[i], means[0].denominator + 1};
      const std::uint32_t label = labels[result.split->test[i]];
      if (label >= by_class.size() || is_counted[label]) continue;
      is_counted[label] = true;
      means[1] = {means[1].numerator + by_class[label], means[1].denominator + 1};
    }
    return means;
  };
  double ratio = 1;
  for (const auto& [part, whole] : std::views::zip(
           compute_means(positions), compute_means(std::views::iota(0UZ, by_probe.size())))) {
    if (part.denominator > 0 && whole.numerator > 0) ratio += part.value() / whole.value() - 1;
  }
  return std::max(ratio, 0.0);
}

}  // namespace

RepeatSubsetter::RepeatSubsetter(const Repeat& repeat) : repeat_(repeat) {
  std::ranges::transform(repeat.folds, std::back_inserter(false_accepts_), list_false_accepts);
}

const Repeat& RepeatSubsetter::select_probes(std::span<const ProbeIndex> probes) {
  subset_ = {.extent = Repeat::Extent::kSubgroup};
  splits_.clear();
  pair_lists_.clear();
  IndexList positions;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    positions.push_back(probes[i].position);
    if (i + 1 == probes.size() || probes[i + 1].fold != probes[i].fold)
      add_fold(probes[i].fold, std::exchange(positions, {}));
  }
  return subset_;
}

Repeat& RepeatSubsetter::select_clusters(std::span<const IndexList> clusters,
                                         const std::vector<bool>& is_kept,
                                         const IndexList& labels) {
  select_probes({});
  subset_.extent = Repeat::Extent::kReplicate;
  for (std::uint32_t fold = 0; fold < repeat_.folds.size(); ++fold) {
    const SplitResult& whole = repeat_.folds[fold];
    const std::size_t test_count = whole.split->test.size();
    IndexList positions;
    std::vector<double> unenrolled_scores;
    for (std::uint32_t i = 0; i < clusters[fold].size(); ++i) {
      if (!is_kept[clusters[fold][i]]) continue;
      i < test_count ? positions.push_back(i)
                     : unenrolled_scores.push_back(whole.record.arrays.get(
                           record_arrays::kUnenrolledScores)[i - test_count]);
    }
    if (positions.empty()) continue;
    add_fold(fold, positions);
    Record& record = subset_.folds.back().record;
    if (clusters[fold].size() > test_count)
      record.arrays.set(record_arrays::kUnenrolledScores, unenrolled_scores);
    const double ratio = compute_false_accept_ratio(whole, positions, labels);
    for (std::uint64_t& count : record.verification.false_accepts)
      count = std::min<std::uint64_t>(std::llround(ratio * static_cast<double>(count)),
                                      record.verification.impostor_count);
  }
  if (!repeat_.has_pairs()) redirect_errors(labels);
  return subset_;
}

void RepeatSubsetter::redirect_errors(const IndexList& labels) {
  const auto mark_tested_classes = [&](const Repeat& repeat) {
    std::vector<bool> is_tested;
    for (const SplitResult& fold : repeat.folds) {
      for (const std::uint32_t sample : fold.split->test) {
        if (labels[sample] >= is_tested.size()) is_tested.resize(labels[sample] + 1);
        is_tested[labels[sample]] = true;
      }
    }
    return is_tested;
  };
  const std::vector<bool> was_tested = mark_tested_classes(repeat_);
  std::vector<bool> is_kept = mark_tested_classes(subset_);
  is_kept.resize(was_tested.size());
  IndexList kept;
  std::vector<std::optional<std::size_t>> dropped_indices(was_tested.size());
  for (std::uint32_t label = 0, dropped_count = 0; label < was_tested.size(); ++label) {
    if (is_kept[label]) kept.push_back(label);
    if (was_tested[label] && !is_kept[label]) dropped_indices[label] = dropped_count++;
  }
  if (kept.size() < 2) return;
  for (SplitResult& fold : subset_.folds) {
    IndexList predicted(std::from_range, fold.record.arrays.get(record_arrays::kPredictedClasses));
    for (std::size_t i = 0; i < predicted.size(); ++i) {
      const auto index =
          predicted[i] < dropped_indices.size() ? dropped_indices[predicted[i]] : std::nullopt;
      if (!index) continue;
      const bool would_be_correct = kept[*index % kept.size()] == labels[fold.split->test[i]];
      predicted[i] = kept[(*index + (would_be_correct ? 1 : 0)) % kept.size()];
    }
    fold.record.arrays.set(record_arrays::kPredictedClasses, predicted);
  }
}

void RepeatSubsetter::add_fold(std::uint32_t fold, const IndexList& positions) {
  using namespace record_arrays;
  const auto& [split, record, is_correct, decisions] = repeat_.folds[fold];
  const auto gather_indices = [&](const IndexList& indices) {
    return gather_probes(std::span(indices), positions);
  };
  splits_.push_back({.repeat = split->repeat,
                     .fold = split->fold,
                     .test = gather_indices(split->test),
                     .unenrolled_count = split->unenrolled_count});
  SplitResult& result = subset_.folds.emplace_back(SplitResult{&splits_.back(), {}, {}, decisions});
  if (const PairList* pairs = decisions.pairs) {
    result.decisions.pairs =
        &pair_lists_.emplace_back(gather_indices(pairs->references), gather_indices(pairs->probes),
                                  gather_indices(pairs->is_genuine));
  }

  NamedArrays& arrays = result.record.arrays;
  for (const auto name : {kPredictedClasses, kRanks})
    arrays.set(name, gather_probes(record.arrays.get(name), positions));
  for (const auto name : {kPredictedScores, kPairScores, kCleanPairScores, kEmbeddingCosines})
    arrays.set(name, gather_probes(record.arrays.get(name), positions));
  arrays.set(kMarginClasses, record.arrays.get(kMarginClasses));
  arrays.set(kMargins, gather_probes(record.arrays.get(kMargins), positions,
                                     record.arrays.get(kMarginClasses).size()));
  const auto class_scores = record.arrays.get(kClassScores);
  arrays.set(kClassScores,
             gather_probes(class_scores, positions,
                           class_scores.size() / (split->test.size() + split->unenrolled.size())));
  arrays.set(kUnenrolledScores, record.arrays.get(kUnenrolledScores));

  VerificationCounts& verification = result.record.verification;
  verification.impostor_count = record.verification.impostor_count;
  for (const std::uint32_t i : positions) {
    result.is_correct.push_back(is_correct[i]);
    if (const auto count = false_accepts_[fold][i]) verification.false_accepts.push_back(*count);
  }
  std::ranges::sort(verification.false_accepts);
  subset_.test_size += positions.size();
  subset_.correct_count += std::ranges::count(result.is_correct, true);
}

}  // namespace facelab
