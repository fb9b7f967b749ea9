#include "networks/embedding.h"

#include <facelab/text.h>

#include "networks/session.h"

namespace networks {
namespace {

using namespace facelab;

/// The tensors that a graph exchanges for images of one format.
struct TensorLayout {
  Format format;  ///< The images' format, with the graph's size and channel count.
  bool has_channels_last = false;
  /// A dynamic batch holds one image. On a CPU that is as fast as several, and an image's features
  /// then cannot depend on the others.
  Index batch_size = 1;
  std::string input_description;
  std::string output_name;
  Index feature_count = 0;

  std::array<Index, 4> get_shape() const {
    return has_channels_last ? std::array{batch_size, format.height, format.width, format.channels}
                             : std::array{batch_size, format.channels, format.height, format.width};
  }
};

std::string describe_tensors(const std::vector<TensorInfo>& tensors) {
  std::vector<std::string> descriptions;
  std::ranges::transform(tensors, std::back_inserter(descriptions), &TensorInfo::describe);
  return tensors.empty() ? "none" : join_truncated(descriptions);
}

TensorLayout read_input_layout(const Session& session, const std::string& model, Format format) {
  if (session.inputs().size() != 1) {
    refuse("{}: the model must have exactly one input; it has {}", model,
           describe_tensors(session.inputs()));
  }
  const TensorInfo& input = session.inputs()[0];
  const std::vector<std::int64_t>& shape = input.shape;
  const auto is_channel_axis = [&](std::size_t axis) {
    return shape[axis] == 1 || shape[axis] == 3;
  };
  if (shape.size() != 4 || !(is_channel_axis(1) || is_channel_axis(3)) ||
      std::ranges::contains(shape, 0)) {
    refuse(
        "{}: the input {} is not a batch of images. Expected [batch, channels, height, width] or "
        "[batch, height, width, channels], with 1 or 3 channels",
        model, input.describe());
  }
  if (!input.is_float) refuse("{}: the input {} must be float32", model, input.describe());
  const bool has_channels_last = !is_channel_axis(1);
  const auto get_length = [&](std::size_t axis, Index dynamic_length) {
    return shape[axis] < 0 ? dynamic_length : static_cast<Index>(shape[axis]);
  };
  format.channels = get_length(has_channels_last ? 3 : 1, 0);
  format.height = get_length(has_channels_last ? 1 : 2, format.height);
  format.width = get_length(has_channels_last ? 2 : 3, format.width);
  const Index batch_size = get_length(0, 1);
  if (JobSize::matrix(static_cast<double>(format.width), static_cast<double>(format.height)) *
          static_cast<double>(batch_size) >
      JobSize::matrix(kMaxPixels, 1)) {
    refuse("{}: the input {} exceeds the limit of {} pixels", model, input.describe(), kMaxPixels);
  }
  return {format, has_channels_last, batch_size, input.describe(), "", 0};
}

TensorLayout read_layout(const EmbeddingOptions& options, const Format& format) {
  const std::shared_ptr<const Session> session = Session::load(options.model);
  const std::string model = options.model.string();
  TensorLayout layout = read_input_layout(*session, model, format);
  const std::vector<TensorInfo>& outputs = session->outputs();
  const auto output = options.output.empty()
                          ? outputs.begin()
                          : std::ranges::find(outputs, options.output, &TensorInfo::name);
  if (output == outputs.end()) {
    refuse("{}: there is no output '{}'; it has {}", model, options.output,
           describe_tensors(outputs));
  }
  const std::vector<std::int64_t>& shape = output->shape;
  const bool has_batch_axis =
      !shape.empty() && (shape[0] < 0 || std::cmp_equal(shape[0], layout.batch_size));
  if (!output->is_float || (layout.batch_size > 1 && !shape.empty() && !has_batch_axis)) {
    refuse("{}: the output {} must be float32, with one row for each image of the input {}", model,
           output->describe(), layout.input_description);
  }
  layout.output_name = output->name;
  if (has_batch_axis &&
      std::ranges::count_if(shape, std::bind_back(std::less(), 0)) == (shape[0] < 0 ? 1 : 0)) {
    layout.feature_count =
        std::ranges::fold_left(std::span(shape).subspan(1), 1, std::multiplies());
  } else {
    arma::fmat black(layout.format.features(), layout.batch_size);
    layout.feature_count =
        session->run(black, layout.get_shape(), {output->name})[0].n_elem / layout.batch_size;
  }
  return layout;
}

/// read_layout(), cached so that planning loads each model once.
TensorLayout get_layout(const EmbeddingOptions& options, const Format& format) {
  static std::mutex mutex;
  static std::map<std::tuple<std::filesystem::path, std::string, Index, Index>, TensorLayout>
      layouts;
  const std::tuple key(options.model, options.output, format.width, format.height);
  const std::lock_guard lock(mutex);
  if (!layouts.contains(key)) layouts[key] = read_layout(options, format);
  const TensorLayout& layout = layouts.at(key);
  if (layout.format.channels < std::max(options.means.size(), options.deviations.size())) {
    refuse("'mean' and 'std' must each be one number for the input {}, which has one channel",
           layout.input_description);
  }
  if (layout.format.channels < format.channels) {
    decline("the input {} has one channel; add the step 'grayscale' before the network",
            layout.input_description);
  }
  return layout;
}

class Embedder {
 public:
  Embedder(EmbeddingOptions options, const Format& format, const Settings& settings)
      : options_(std::move(options)),
        format_(format),
        layout_(get_layout(options_, format)),
        session_(Session::load(options_.model)),
        adds_mirror_(settings[kFlip]),
        normalizes_(settings[kNormalize]) {}

  arma::mat operator()(const arma::mat& samples) const {
    arma::mat features = compute_features(samples, false);
    if (adds_mirror_) features += compute_features(samples, true);
    // Not normalise(), whose BLAS call could round differently from one column to the next.
    for (Index j = 0; normalizes_ && j < features.n_cols; ++j) {
      const double norm = std::sqrt(
          std::ranges::fold_left(features.unsafe_col(j), 0.0,
                                 [](double sum, double value) { return sum + value * value; }));
      if (norm > 0) features.col(j) /= norm;
    }
    return features;
  }

 private:
  /// Reduces by area averaging, and enlarges by bilinear interpolation.
  arma::fmat resample(const arma::fmat& pixels) const {
    const Index width = layout_.format.width;
    const Index height = layout_.format.height;
    if (arma::size(pixels) == arma::size(width, height)) return pixels;
    const double x_step = static_cast<double>(pixels.n_rows) / static_cast<double>(width);
    const double y_step = static_cast<double>(pixels.n_cols) / static_cast<double>(height);
    if (std::max(x_step, y_step) > 1) return resize(pixels, width, height);
    return warp(pixels, {x_step, 0, (x_step - 1) / 2, 0, y_step, (y_step - 1) / 2}, width, height);
  }

  /// Returns one image of the input tensor.
  arma::fmat convert_sample(const double* sample, bool is_mirrored) const {
    Image image = Image::allocate(format_);
    std::copy_n(sample, image.pixels.n_elem, image.pixels.memptr());
    image.pixels *= 255 / image.white;
    image.transform_channels([&](const arma::fmat& pixels) { return resample(pixels); });
    if (is_mirrored) image.pixels = arma::flipud(image.pixels);
    if (layout_.format.channels > 1) image.convert_to_rgb();
    arma::fmat planes = arma::reshape(image.pixels, image.width() * image.height(), image.channels);
    if (options_.is_bgr) planes = arma::fliplr(planes);
    for (Index k = 0; k < planes.n_cols; ++k) {
      planes.col(k) = (planes.col(k) - options_.means[k % options_.means.size()]) /
                      options_.deviations[k % options_.deviations.size()];
    }
    return layout_.has_channels_last ? planes.t() : planes;
  }

  arma::mat compute_features(const arma::mat& samples, bool is_mirrored) const {
    arma::mat features(layout_.feature_count, samples.n_cols);
    arma::fmat batch(layout_.format.features(), layout_.batch_size);
    for (Index first = 0; first < samples.n_cols; first += batch.n_cols) {
      const Index count = std::min(batch.n_cols, samples.n_cols - first);
      for (Index j = 0; j < count; ++j)
        batch.col(j) = convert_sample(samples.colptr(first + j), is_mirrored).as_col();
      const arma::fvec output = session_->run(batch, layout_.get_shape(), {layout_.output_name})[0];
      if (output.n_elem != batch.n_cols * features.n_rows) {
        fail("the output '{}' has {} values; expected {} for each of {}", layout_.output_name,
             output.n_elem, features.n_rows, pluralize(batch.n_cols, "image"));
      }
      if (!output.head(count * features.n_rows).is_finite())
        fail("the output '{}' has NaN or infinity", layout_.output_name);
      std::copy_n(output.begin(), count * features.n_rows, features.colptr(first));
    }
    return features;
  }

  EmbeddingOptions options_;
  Format format_;
  TensorLayout layout_;
  std::shared_ptr<const Session> session_;
  bool adds_mirror_;
  bool normalizes_;
};

MemoryNeeds estimate_embedding_memory(const EmbeddingOptions& options, const Format& format) {
  // Both are bounds for common convolutional networks, since a graph declares neither.
  constexpr double kBytesPerWeightByte = 3;  // While the weights are reordered for the kernels.
  constexpr double kActivationBytesPerInputValue = 1000;
  constexpr double kRuntimeBytes = 25e6;
  const TensorLayout layout = get_layout(options, format);
  std::uintmax_t weight_bytes = std::filesystem::file_size(options.model);
  for (const auto& file : list_external_data(options.model))
    weight_bytes += std::filesystem::file_size(file);
  return {.asks = MemoryNeeds::Asks::kMeans,
          .kept = kRuntimeBytes + kBytesPerWeightByte * static_cast<double>(weight_bytes),
          .working = kActivationBytesPerInputValue *
                     static_cast<double>(layout.batch_size * layout.format.features()),
          .features = layout.feature_count};
}

}  // namespace

Preprocessor make_embedding_step(EmbeddingOptions (*get_options)(const Settings&)) {
  return {.extract = [=](const Format& format, const Settings& settings) -> Mapping {
            if (format.white == 0) {
              decline(
                  "a network needs pixels with a known range; remove any earlier step that "
                  "rescales them, or give the dataset 'white'");
            }
            return Embedder(get_options(settings), format, settings);
          },
          .needs_images = true,
          .has_one_scale = true,
          .is_costly = true,
          .needs =
              [=](const JobSize& size, const Settings& settings) {
                return estimate_embedding_memory(get_options(settings), size.format);
              },
          .accepts_color = true,
          .get_input_format =
              [=](const Format& format, const Settings& settings) {
                return get_layout(get_options(settings), format).format;
              }};
}

}  // namespace networks
