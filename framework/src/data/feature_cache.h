#pragma once

#include <atomic>
#include <optional>

#include "common/support/key.h"
#include "facelab/model.h"

namespace facelab {

/// The features of one sample or of one batch, and the time that computing them took.
struct CachedFeatures {
  arma::vec values;
  double seconds = 0;
};

/// A persistent cache of the features of expensive steps, with one file per `key` under
/// $XDG_CACHE_HOME/facelab/features. The least recently used files are evicted when the cache
/// exceeds $FACELAB_CACHE_SIZE. Safe for concurrent threads and processes. A file that is corrupted
/// or cannot be written causes only a cache miss.
std::optional<CachedFeatures> find_cached_features(const Key& key);
void add_to_cache(const Key& key, const CachedFeatures& features);

/// From now on, each StepCache of this process adds the number of samples that it maps to
/// `counter`, which must outlive them. Call it before any other thread starts.
void set_inference_counter(std::atomic<std::size_t>& counter);

/// The cached features of one step. The step's key cannot cover every file that it reads, so its
/// first use in a process rehashes the files observed earlier and recomputes a few stored values.
/// If either differs, all earlier features are invalidated.
class StepCache {
 public:
  static constexpr Index kCheckSampleCount = 3;

  /// `step` is the step's key, `plugin` is LoadedPlugin::contents, and `mapping` computes the
  /// features. `check_samples` (input_count × at most kCheckSampleCount) are stored for later
  /// verification if the step has none yet. If there are none, `step` is trusted to cover all.
  StepCache(const Key& step, const Key& plugin, Mapping mapping, const arma::mat& check_samples);

  /// Returns the features (feature_count × sample_count) of `samples` (input_count × sample_count),
  /// and applies the mapping only to the cache misses. The compute time of every sample, cached or
  /// not, is added to `seconds`, and not to the caller's Stopwatch. Thread-safe.
  arma::mat extract_features(const arma::mat& samples, std::atomic<double>& seconds) const;

  /// Returns the features of the batch whose samples have the hash `input_hash`, sample after
  /// sample.
  std::optional<CachedFeatures> find_batch(const Key& input_hash) const;

  /// Stores `features` (feature_count × sample_count), which took `seconds`, as one entry.
  void add_batch(const Key& input_hash, const arma::mat& features, double seconds) const;

 private:
  struct State;

  static State& get_state(const Key& step);
  void save_data_files() const;

  Key step_;
  Key plugin_;
  Key salt_;
  Mapping mapping_;
  State& state_;
};

}  // namespace facelab
