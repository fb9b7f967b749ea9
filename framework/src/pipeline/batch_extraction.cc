#include "pipeline/batch_extraction.h"

#include "common/support/cell_clock.h"
#include "data/call_plugin.h"
#include "data/feature_cache.h"
#include "facelab/parallel.h"

namespace facelab {
namespace {

/// The three stages of each batch, whose input has elements of type T. Different batches may be in
/// any stages concurrently.
template <class T>
class BatchExtractor {
 public:
  using ExtractFunction = std::function<arma::mat(const arma::Mat<T>&)>;

  BatchExtractor(const Batch& samples, const PluginSpec& step, const Key& step_key,
                 ExtractFunction extract)
      : samples_(samples),
        traits_(step.plugin->batch_traits.value()),
        extract_(std::move(extract)),
        batches_((samples.size() + traits_.batch_size - 1) / traits_.batch_size) {
    if (!step.role<Preprocessor>().is_costly) return;
    // Another thread may be verifying the cache, and waiting for the interpreter to do so.
    std::optional<ScopedClockPause> clock_pause;
    if (traits_.is_single_process) clock_pause.emplace();
    const Index count =
        std::min({StepCache::kCheckSampleCount, traits_.batch_size, samples.size()});
    cache_.emplace(
        step_key.with(sizeof(T)), step.plugin->content_hash,
        [this](const arma::mat& values) {
          return extract_(arma::conv_to<arma::Mat<T>>::from(values));
        },
        samples.slice(0, count).matrix());
  }

  arma::mat extract_features() {
    if (traits_.is_single_process) {
      run_pipelined();
    } else {
      parallel_for(batches_.size(), [this](Index index) {
        prepare_batch(index);
        compute_batch(index);
        store_batch(index);
      });
    }
    for (const BatchState& batch : batches_) Stopwatch::add_seconds(batch.seconds);
    return std::move(features_);
  }

 private:
  struct BatchState {
    arma::Mat<T> input;
    Key input_hash;
    bool is_cached = false;
    arma::mat features;
    double seconds = 0;
  };

  /// The calling thread, which has the cell's timer, runs task 0 and so makes all calls to the
  /// script. Idle threads run the other stages meanwhile.
  void run_pipelined() {
    const Index count = batches_.size();
    if (count == 0) return;
    prepare_batch(0);
    for (Index index = 0; index < count; ++index) {
      parallel_for(kPipelinedBatchCount, [&](Index task) {
        if (task == 0) compute_batch(index);
        if (task == 1 && index + 1 < count) prepare_batch(index + 1);
        if (task == 2 && index > 0) store_batch(index - 1);
      });
    }
    store_batch(count - 1);
  }

  Index count_samples(Index index) const {
    return std::min(traits_.batch_size, samples_.size() - index * traits_.batch_size);
  }

  void prepare_batch(Index index) {
    BatchState& batch = batches_[index];
    const Batch slice = samples_.slice(index * traits_.batch_size, count_samples(index));
    if constexpr (std::is_same_v<T, double>) {
      batch.input = slice.matrix();
    } else {
      batch.input = slice.copy_bytes();
    }
    if (!cache_) return;
    batch.input_hash = Key().with(std::span(batch.input.memptr(), batch.input.n_elem));
    if (std::optional<CachedFeatures> found = cache_->find_batch(batch.input_hash)) {
      batch.is_cached = true;
      batch.features = std::move(found->values);
      batch.features.reshape(batch.features.n_elem / slice.size(), slice.size());
      batch.seconds = found->seconds;
    }
  }

  void compute_batch(Index index) {
    BatchState& batch = batches_[index];
    if (batch.is_cached) return;
    const Stopwatch stopwatch;
    batch.features = extract_(batch.input);
    batch.seconds = stopwatch.own_seconds();
  }

  void store_batch(Index index) {
    BatchState& batch = batches_[index];
    batch.input.reset();
    std::call_once(allocated_, [&] { features_.set_size(batch.features.n_rows, samples_.size()); });
    check_output(batch.features, features_.n_rows, count_samples(index), "features");
    features_.submat(0, index * traits_.batch_size, arma::size(batch.features)) = batch.features;
    if (cache_ && !batch.is_cached)
      cache_->add_batch(batch.input_hash, batch.features, batch.seconds);
    batch.features.reset();
  }

  const Batch& samples_;
  const BatchTraits& traits_;
  ExtractFunction extract_;
  std::vector<BatchState> batches_;
  std::optional<StepCache> cache_;
  std::once_flag allocated_;
  arma::mat features_;
};

}  // namespace

arma::mat extract_in_batches(const Batch& samples, const PluginSpec& step, const Key& step_key) {
  const Format format = samples.format();
  const auto& extract_from_bytes = step.plugin->batch_traits.value().extract_from_bytes;
  if (extract_from_bytes != nullptr && samples.is_plain_bytes()) {
    const auto extract = std::bind_front(extract_from_bytes, format, step.settings);
    return BatchExtractor<std::uint8_t>(samples, step, step_key, extract).extract_features();
  }
  const Mapping extract = step.role<Preprocessor>().extract(format, step.settings);
  return BatchExtractor<double>(samples, step, step_key, extract).extract_features();
}

}  // namespace facelab
