// A Gabor kernel with an isotropic envelope is separable. Its response on the sampling grid is
// therefore Aᵀ I B, for the image I and two small complex matrices A and B.

#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kScales =
    Integer("scales", "The number of scales. Each has √2 times the wavelength of the previous one.")
        .between(1, 8)
        .by_default(5);
constexpr auto kDirections =
    Integer("directions", "The number of orientations, evenly spaced over 180°.")
        .between(1, 16)
        .by_default(8);
constexpr auto kWavelength = Real("wavelength", "The wavelength of the finest scale, in pixels.")
                                 .between(2, 64)
                                 .by_default(4);
constexpr auto kStride =
    Integer("stride", "The spacing of the sampling grid, in pixels.").between(1, 256).by_default(8);
constexpr auto kNormalize =
    Flag("normalize", "Standardizes each filter's magnitudes to zero mean and unit variance.")
        .by_default(true);

/// Returns the one-dimensional filter weights (length × (2 · point_count)) for the sampling points
/// along an axis of `length` pixels: the real parts, followed by the imaginary parts. `sigma` is in
/// pixels, and `frequency` in radians per pixel. The image is reflected about its border pixels.
arma::fmat compute_filter_weights(Index length, Index stride, double sigma, double frequency) {
  const arma::uvec centers =
      arma::regspace<arma::uvec>((length - 1) % stride / 2, stride, length - 1);
  const long radius = std::lround(std::ceil(3 * sigma - 1e-9));
  const long period = std::max(2 * static_cast<long>(length) - 2, 1L);
  arma::mat weights(length, 2 * centers.n_elem);
  for (long offset = -radius; offset <= radius; ++offset) {
    const auto t = static_cast<double>(offset);
    const std::complex<double> weight = std::polar(arma::normpdf(t, 0.0, sigma), frequency * t);
    for (Index j = 0; j < centers.n_elem; ++j) {
      const long index = std::abs(static_cast<long>(centers[j]) + offset) % period;
      weights(std::min(index, period - index), j) += weight.real();
      weights(std::min(index, period - index), centers.n_elem + j) += weight.imag();
    }
  }
  return arma::conv_to<arma::fmat>::from(weights);
}

/// Writes the response magnitudes to `output`. The quadrants of `products` are the four real
/// products that make up Aᵀ I B. The horizontally mirrored orientation has the conjugate of A, so
/// `sign` = −1 gives its magnitudes from the same products.
void write_magnitudes(const arma::fmat& products, float sign, double* output) {
  const Index width = products.n_rows / 2;
  const Index height = products.n_cols / 2;
  for (Index y = 0; y < height; ++y) {
    const float* real_column = products.colptr(y);
    const float* imaginary_column = products.colptr(height + y);
    for (Index x = 0; x < width; ++x) {
      const float real = real_column[x] - sign * imaginary_column[width + x];
      const float imaginary = imaginary_column[x] + sign * real_column[width + x];
      *output++ = std::sqrt(real * real + imaginary * imaginary);
    }
  }
}

class GaborBank {
 public:
  GaborBank(const Format& format, const Settings& settings)
      : format_(format),
        orientation_count_(settings[kDirections]),
        normalizes_(settings[kNormalize]) {
    for (Index scale = 0; scale < settings[kScales]; ++scale) {
      const double wavelength = settings[kWavelength] * std::exp2(static_cast<double>(scale) / 2);
      const double frequency = 2 * arma::datum::pi / wavelength;
      for (Index k = 0; k < base_orientation_count(); ++k) {
        const double angle =
            arma::datum::pi * static_cast<double>(k) / static_cast<double>(orientation_count_);
        horizontal_weights_.emplace_back(compute_filter_weights(format.width, settings[kStride],
                                                                wavelength,
                                                                frequency * std::cos(angle))
                                             .t());
        vertical_weights_ = arma::join_rows(
            vertical_weights_, compute_filter_weights(format.height, settings[kStride], wavelength,
                                                      frequency * std::sin(angle)));
      }
    }
  }

  arma::mat operator()(const arma::mat& samples) const {
    const Index filter_count =
        horizontal_weights_.size() / base_orientation_count() * orientation_count_;
    const Index columns_per_filter = vertical_weights_.n_cols / horizontal_weights_.size();
    const Index point_count = horizontal_weights_[0].n_rows * columns_per_filter / 4;
    arma::mat features(filter_count * point_count, samples.n_cols, arma::fill::none);
    for (Index i = 0; i < samples.n_cols; ++i) {
      arma::fmat image = arma::conv_to<arma::fmat>::from(samples.col(i));
      image.reshape(format_.width, format_.height);
      const arma::fmat filtered = image * vertical_weights_;
      arma::mat responses(features.colptr(i), point_count, filter_count, false, true);
      for (Index base_filter = 0; base_filter < horizontal_weights_.size(); ++base_filter) {
        const arma::fmat products = horizontal_weights_[base_filter] *
                                    filtered.cols(base_filter * columns_per_filter,
                                                  (base_filter + 1) * columns_per_filter - 1);
        const Index scale_offset = base_filter / base_orientation_count() * orientation_count_;
        const Index k = base_filter % base_orientation_count();
        write_magnitudes(products, 1, responses.colptr(scale_offset + k));
        if (k > 0 && 2 * k < orientation_count_)
          write_magnitudes(products, -1, responses.colptr(scale_offset + orientation_count_ - k));
      }
      if (normalizes_) standardize_responses(responses, 1e-6 * arma::abs(image).max());
    }
    return features;
  }

 private:
  /// The number of orientations from 0° to 90°. The others are their mirror images.
  Index base_orientation_count() const { return orientation_count_ / 2 + 1; }

  /// Standardizes each column of `responses`. The divisor is at least `min_deviation`, so that the
  /// rounding error in the response to a constant image is not amplified.
  static void standardize_responses(arma::mat& responses, double min_deviation) {
    responses.each_row() -= arma::mean(responses);
    const arma::rowvec standard_deviations =
        arma::sqrt(squared_norms(responses) / static_cast<double>(responses.n_rows));
    responses.each_row() %=
        1 / arma::clamp(standard_deviations, min_deviation + 1e-300, arma::datum::inf);
  }

  Format format_;
  Index orientation_count_;
  bool normalizes_;
  std::vector<arma::fmat> horizontal_weights_;  // Aᵀ of each filter.
  arma::fmat vertical_weights_;                 // B of all filters, concatenated.
};

Mapping extract(const Format& format, const Settings& settings) {
  if (settings[kNormalize] && std::max(format.width, format.height) <= settings[kStride]) {
    decline("images of {}x{} have only one point at stride={}, which cannot be normalized",
            format.width, format.height, settings[kStride]);
  }
  return GaborBank(format, settings);
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  const auto count_points = [&](Index length) {
    return (length + settings[kStride] - 1) / settings[kStride];
  };
  const Index feature_count = settings[kScales] * settings[kDirections] *
                              count_points(size.format.width) * count_points(size.format.height);
  return {.working = JobSize::matrix(static_cast<double>(feature_count), 4),
          .features = static_cast<double>(feature_count)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "gabor",
      .summary = "The magnitudes of a bank of Gabor filters, downsampled",
      .manual =
          "Follows Liu and Wechsler (2002). Each filter has an isotropic Gaussian envelope whose σ "
          "equals its wavelength, truncated at 3σ. Borders are reflected, as in scikit-image's "
          "`gabor` with `mode='mirror'`. The sampling grid is centered in the image. Features are "
          "ordered by scale, orientation, row and column, and are computed in single precision.",
      .parameters = {kScales, kDirections, kWavelength, kStride, kNormalize},
      .role = Preprocessor{.extract = extract,
                           .needs_images = true,
                           .has_one_scale = true,
                           .needs = estimate_memory},
      .title = "Gabor"};
}
