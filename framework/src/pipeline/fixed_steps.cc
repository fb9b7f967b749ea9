#include "pipeline/fixed_steps.h"

#include "data/call_plugin.h"
#include "data/feature_cache.h"
#include "facelab/parallel.h"
#include "pipeline/batch_extraction.h"
#include "pipeline/plugin_traits.h"

namespace facelab {
namespace {

Batch apply_rescaling(const Batch& batch, const PluginSpec& step) {
  return batch.rescale([&](const Moments& moments) {
    return call_plugin(step, [&] {
      const Rescaling result = step.role<Preprocessor>().rescale(moments, step.settings);
      if (!std::isfinite(result.gain + result.offset)) fail("returned NaN or infinity");
      return result;
    });
  });
}

Batch apply_filter(const Batch& batch, const PluginSpec& step) {
  return map_images(batch, [&](Image& image, Index /*position*/) {
    filter_channels(step, image, [&](Image& channel) {
      step.role<Preprocessor>().filter(channel, step.settings);
    });
  });
}

Key compute_cache_key(const PluginSpec& step, const Format& input) {
  return step.compute_key().with(engine_key(), input.width, input.height, input.is_image,
                                 input.white, input.channels);
}

arma::mat extract_in_blocks(const Batch& batch, const PluginSpec& step) {
  const auto& role = step.role<Preprocessor>();
  const Format input = batch.format();
  const Mapping mapping = call_plugin(step, [&] { return role.extract(input, step.settings); });
  std::optional<StepCache> cache;
  if (role.is_costly) {
    const Key key = compute_cache_key(step, input);
    // The key of a bundled plugin covers all that it reads, so its cache needs no verification.
    const Index count = std::min(StepCache::kCheckSampleCount, batch.size());
    const arma::mat samples =
        is_bundled(*step.plugin) ? arma::mat() : batch.slice(0, count).matrix();
    call_plugin(step, [&] { cache.emplace(key, step.plugin->content_hash, mapping, samples); });
  }
  std::atomic<double> extraction_seconds = 0;
  arma::mat features;
  std::once_flag allocated;
  parallel_for_blocks(batch.size(), kExtractionBlockSize, [&](Index first, Index count) {
    call_plugin(step, [&] {
      const arma::mat samples = batch.slice(first, count).matrix();
      const arma::mat block =
          cache ? cache->extract_features(samples, extraction_seconds) : mapping(samples);
      std::call_once(allocated,
                     [&] { features.set_size(std::max<Index>(block.n_rows, 1), batch.size()); });
      check_output(block, features.n_rows, samples.n_cols, "features");
      features.cols(first, first + count - 1) = block;
    });
  });
  Stopwatch::add_seconds(extraction_seconds);
  return features;
}

Batch apply_extraction(const Batch& batch, const PluginSpec& step) {
  const Format input = batch.format();
  const auto extract_batches = [&] {
    return extract_in_batches(batch, step, compute_cache_key(step, input));
  };
  arma::mat features = step.plugin->batch_traits ? call_plugin(step, extract_batches)
                                                 : extract_in_blocks(batch, step);
  const Format format = infer_output_format({&step, step.settings}, input, features.n_rows);
  return {format, std::move(features)};
}

}  // namespace

Batch apply_fixed_steps(Batch batch, const Chain& steps) {
  for (const PluginSpecPtr& step : steps) {
    require_images(*step, batch.format());
    const auto& role = step->role<Preprocessor>();
    batch = (role.filter != nullptr    ? apply_filter
             : role.extract != nullptr ? apply_extraction
                                       : apply_rescaling)(batch, *step);
  }
  return batch;
}

Batch map_images(const Batch& batch, const std::function<void(Image&, Index)>& transform) {
  const auto get_transformed = [&](Index position) {
    Image image = batch.image(position);
    transform(image, position);
    return image;
  };
  const Image first = get_transformed(0);
  Format format = first.format();
  format.is_image = batch.format().is_image;
  auto samples = std::make_shared<Samples>(format, batch.size());
  parallel_for_chunked(batch.size(), [&](Index position) {
    const Image image = position == 0 ? first : get_transformed(position);
    if (image.format() != first.format()) fail("a step gave different ranges for different images");
    samples->set(position, image);
  });
  return Batch(std::move(samples));
}

void filter_channels(const PluginSpec& step, Image& image,
                     const std::function<void(Image&)>& filter) {
  const auto filter_checked = [&](Image& channel) {
    const Format input = channel.format();
    call_plugin(step, [&] {
      const Format output = infer_filtered_shape(step, step.settings, input);
      filter(channel);
      if (channel.channels != output.channels ||
          arma::size(channel.pixels) != arma::size(output.width, output.height * output.channels))
        fail("changed the size of an image");
      if (!channel.is_whole && !channel.pixels.is_finite()) fail("returned NaN or infinity");
    });
  };
  if (image.channels == 1 || accepts_color(step)) return filter_checked(image);

  const Image input = image;
  for (Index k = 0; k < input.channels; ++k) {
    Image channel = input.get_channel(k);
    filter_checked(channel);
    if (k > 0 && (channel.white != image.white || channel.is_whole != image.is_whole))
      fail("{}: gave different ranges for the channels of an image", step.type);
    image.pixels.submat(0, k * input.height(), arma::size(channel.pixels)) = channel.pixels;
    image.white = channel.white;
    image.is_whole = channel.is_whole;
  }
}

}  // namespace facelab
