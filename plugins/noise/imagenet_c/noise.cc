// Noise that is independent in each pixel and channel.

#include "planes.h"

namespace imagenet_c {
namespace {

/// The number of photons at white.
constexpr BySeverity<int> kPhotonCounts = {60, 25, 12, 5, 3};

/// Element k is 65535 · P(N ≤ k) for a Poisson count N, or 65535 where larger counts are clipped.
using PoissonThresholds = std::array<std::uint16_t, 64>;

/// Returns the thresholds for each of the 256 pixel values.
std::vector<PoissonThresholds> compute_poisson_thresholds(int photon_count) {
  std::vector<PoissonThresholds> table(256);
  for (int value = 0; value < 256; ++value) {
    const double mean = value * photon_count / 255.0;
    table[value].fill(65535);
    double probability = std::exp(-mean);
    double cumulative = 0;
    for (int k = 0; k < photon_count; ++k) {
      cumulative += probability;
      probability *= mean / (k + 1);
      table[value][k] = static_cast<std::uint16_t>(std::lround(65535 * cumulative));
    }
  }
  return table;
}

/// Replaces each value by `scale` times its Poisson count, by inverting the distribution.
FACELAB_VECTORIZED void sample_poisson(const PoissonThresholds* table, const std::uint16_t* uniform,
                                       float scale, float* values, Index count) {
  for (Index i = 0; i < count; ++i) {
    const PoissonThresholds& thresholds = table[static_cast<int>(values[i])];
    const std::uint16_t draw = uniform[i] | 1U;  // Always above a threshold of 0.
    std::uint16_t photon_count = 0;
#pragma GCC unroll 1
    for (const std::uint16_t threshold : thresholds) photon_count += draw > threshold ? 1 : 0;
    values[i] = scale * static_cast<float>(photon_count);
  }
}

FACELAB_VECTORIZED void replace_impulses(const std::uint16_t* uniform, int threshold, float* values,
                                         Index count) {
  for (Index i = 0; i < count; ++i) {
    const int draw = uniform[i];
    const auto impulse = static_cast<float>(255 * (draw & 1));
    values[i] = draw < threshold ? impulse : values[i];
  }
}

}  // namespace

void add_gaussian_noise(Image& image, Index level, Random& random) {
  constexpr BySeverity<float> kSigmas = {0.08, 0.12, 0.18, 0.26, 0.38};
  cv::Mat1f values = view_plane(image.pixels);
  values += sample_normal(values.size(), 0, 255 * kSigmas[level], random);
}

void add_speckle_noise(Image& image, Index level, Random& random) {
  constexpr BySeverity<float> kSigmas = {0.15, 0.2, 0.35, 0.45, 0.6};
  cv::Mat1f values = view_plane(image.pixels);
  cv::multiply(values, sample_normal(values.size(), 1, kSigmas[level], random), values);
}

void add_shot_noise(Image& image, Index level, Random& random) {
  static const auto tables = [] {
    BySeverity<std::vector<PoissonThresholds>> result;
    std::ranges::transform(kPhotonCounts, result.begin(), compute_poisson_thresholds);
    return result;
  }();
  sample_poisson(tables[level].data(), random.uniform_uint16(image.pixels.n_elem).memptr(),
                 255.0F / static_cast<float>(kPhotonCounts[level]), image.pixels.memptr(),
                 image.pixels.n_elem);
}

void add_impulse_noise(Image& image, Index level, Random& random) {
  constexpr BySeverity<double> kProbabilities = {0.03, 0.06, 0.09, 0.17, 0.27};
  const int threshold = random.sample_threshold(kProbabilities[level]);
  replace_impulses(random.uniform_uint16(image.pixels.n_elem).memptr(), threshold,
                   image.pixels.memptr(), image.pixels.n_elem);
}

}  // namespace imagenet_c
