#include "plan/limits.h"

#include <ranges>
#include <set>

#include "common/support/console.h"
#include "plan/schedule.h"

namespace facelab {
namespace {

double count_indices(const Split& split) {
  return static_cast<double>(split.train.size() + split.gallery.size() + split.test.size());
}

}  // namespace

double estimate_resident_bytes(const Dataset& dataset) {
  constexpr double kSampleBytes = 700;  // Name, attributes and key, in the plan and the manifest.
  return dataset.compute_byte_count() + kSampleBytes * static_cast<double>(dataset.size());
}

double estimate_resident_bytes(const Split& split) { return 16 * (count_indices(split) + 32); }

double estimate_resident_bytes(const PairList& pairs) {
  constexpr double kPairBytes = 150;  // Its indices, and the report's scores and clusters.
  return kPairBytes * static_cast<double>(pairs.size());
}

void PlanLimits::add_split_set(const SplitSet& split_set, Index repeat_count) {
  constexpr double kSplitSetBytes = 2000;  // Its labels, which exist even without splits.
  const auto repeats = static_cast<double>(repeat_count);
  bytes_ += kSplitSetBytes + static_cast<double>(sizeof(std::uint32_t) * split_set.groups.size());
  for (const PairList& pairs : split_set.pair_folds) {
    index_count_ += repeats * 3 * static_cast<double>(pairs.size());
    bytes_ += repeats * estimate_resident_bytes(pairs);
  }
  for (const Split& split : split_set.splits) {
    split_count_ += repeats;
    index_count_ += repeats * count_indices(split);
    bytes_ += repeats * estimate_resident_bytes(split);
  }
}

void PlanLimits::check_totals() const {
  constexpr double kMaxSplits = 1e6;
  constexpr double kMaxIndices = 1e8;
  constexpr double kMaxResults = 1e8;
  const auto check_total = [&](double total, double limit, const char* factors, const char* unit) {
    if (total <= limit) return;
    refuse(
        "{}: {} exceed the limit of {} {}. Reduce 'repeats' or 'permutations', or split the "
        "experiment.",
        experiment_.file.string(), factors, limit, unit);
  };
  const double result_count =
      split_count_ * static_cast<double>(experiment_.noises.size() * experiment_.pipelines.size());
  check_total(split_count_, kMaxSplits, "datasets x protocols x repeats x folds", "splits");
  check_total(index_count_, kMaxIndices, "datasets x protocols x repeats x samples", "samples");
  check_total(result_count, kMaxResults, "cells x repeats x folds", "results");
  // At most one job for each result, and a second copy of the jobs while they are sorted.
  if (bytes_ + 2 * sizeof(TrainingJob) * result_count > memory_limit_) {
    refuse(
        "{}: the datasets, their splits and the schedule exceed the memory limit of {}. Reduce "
        "the sweeps or 'repeats', or raise the limit with --memory.",
        experiment_.file.string(), format_bytes(memory_limit_));
  }
}

void check_stored_scores(const Manifest& manifest) {
  constexpr double kMaxMatrixSize = 5e7;  // With verification scores, 800 MB. SQLite takes 1 GB.
  constexpr double kMaxTotalSize = 1e9;
  if (!manifest.stores_scores()) return;
  const auto check_size = [](double size, double limit, const char* subject) {
    if (size <= limit) return;
    refuse(
        "{} {:.0f} scores (probes x classes), past the limit of {:.0f} that can be stored. Use "
        "fewer "
        "probes or cells, or remove 'scores' from 'export' and any measure that needs them.",
        subject, size, limit);
  };
  const std::set noise_keys(std::from_range,
                            manifest.noises | std::views::transform(&NoiseInfo::key));
  double total_size = 0;
  for (const SplitSet& split_set : manifest.split_sets) {
    if (split_set.has_pairs()) continue;
    for (const Split& split : split_set.splits) {
      const auto size = static_cast<double>((split.test.size() + split.unenrolled.size()) *
                                            manifest.datasets[split_set.dataset].classes.size());
      check_size(size, kMaxMatrixSize, "one split has");
      total_size += size * static_cast<double>(noise_keys.size() * manifest.pipelines.size());
    }
  }
  check_size(total_size, kMaxTotalSize, "the run has");
}

}  // namespace facelab
