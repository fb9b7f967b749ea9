#include "common/pair_thresholds.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace facelab {

void ThresholdSelector::add(std::span<const double> scores, const PairList& pairs,
                            std::uint32_t fold, const SampleFilter& is_kept) {
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!is_kept || is_kept(pairs.probes[i]))
      trials_.push_back({scores[i], fold, pairs.is_genuine.at(i) != 0});
  }
  is_sorted_ = false;
}

std::vector<ThresholdSelector::Trial> ThresholdSelector::list_trials(
    std::optional<std::uint32_t> excluded_fold) {
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(trials_, {}, &Trial::score);
  std::vector<Trial> trials = trials_;
  std::erase_if(trials, [&](const Trial& trial) { return trial.fold == excluded_fold; });
  return trials;
}

ThresholdSelector::Selection ThresholdSelector::maximize_accuracy(
    std::optional<std::uint32_t> excluded_fold) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<Trial> trials = list_trials(excluded_fold);
  std::size_t correct_count = std::ranges::count_if(trials, &Trial::is_genuine);
  Selection best{-kInfinity, correct_count};
  for (std::size_t i = 0; i < trials.size(); ++i) {
    trials[i].is_genuine ? --correct_count : ++correct_count;
    const double score = trials[i].score;
    const double next = i + 1 < trials.size() ? trials[i + 1].score : kInfinity;
    // The midpoint of adjacent doubles may round down to `score`, which it must reject.
    if (next > score && correct_count > best.correct_count)
      best = {std::max(std::midpoint(score, next), std::nextafter(score, next)), correct_count};
  }
  return best;
}

double ThresholdSelector::limit_false_matches(double rate,
                                              std::optional<std::uint32_t> excluded_fold) {
  constexpr double kRoundingTolerance = 1e-9;  // Of a decimal rate such as 0.001.
  std::vector<Trial> impostors = list_trials(excluded_fold);
  std::erase_if(impostors, [](const Trial& trial) { return trial.is_genuine; });
  const auto allowed_count = static_cast<std::size_t>(rate * static_cast<double>(impostors.size()) *
                                                      (1 + kRoundingTolerance));
  if (allowed_count == 0) return NAN;
  const std::size_t last_rejected =
      impostors.size() - std::min(allowed_count + 1, impostors.size());
  return std::nextafter(impostors[last_rejected].score, std::numeric_limits<double>::infinity());
}

}  // namespace facelab
