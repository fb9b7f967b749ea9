#include "facelab/binary_patterns.h"

#include <algorithm>
#include <bit>

#include "facelab/error.h"
#include "facelab/parallel.h"

namespace facelab {
namespace {

/// Sets `bit` in `codes` for each of `count` pixels whose neighbor is at least as bright as
/// `centers`. The neighbor is interpolated between the rows `upper` and `lower`, at the fractional
/// offsets `u` (horizontal) and `v` (vertical).
FACELAB_VECTORIZED void set_neighbor_bit(const double* centers, const double* upper,
                                         const double* lower, double u, double v, int bit,
                                         int* __restrict codes, Index count) {
  constexpr double kTolerance = 1e-9;
  if (u == 0 && v == 0) {
    for (Index i = 0; i < count; ++i) codes[i] |= upper[i] - centers[i] >= -kTolerance ? bit : 0;
    return;
  }
  for (Index i = 0; i < count; ++i) {
    const double c = centers[i];
    const double difference = (1 - v) * ((1 - u) * (upper[i] - c) + u * (upper[i + 1] - c)) +
                              v * ((1 - u) * (lower[i] - c) + u * (lower[i + 1] - c));
    codes[i] |= difference >= -kTolerance ? bit : 0;
  }
}

struct LbpExtractor {
  Format format;
  Index radius;
  Index grid_size;
  std::vector<Index> bin_by_code;

  Index cell_width() const { return (format.width - 2 * radius) / grid_size; }
  Index cell_height() const { return (format.height - 2 * radius) / grid_size; }

  arma::Mat<int> compute_codes(const double* sample) const {
    arma::mat image(sample, format.width, format.height);
    // Interpolation reads one pixel past the right and bottom edges, with zero weight.
    image.resize(format.width + 1, format.height + 1);
    arma::Mat<int> codes(cell_width() * grid_size, cell_height() * grid_size);
    const auto r = static_cast<double>(radius);
    const int neighbor_count = std::countr_zero(bin_by_code.size());
    for (int n = 0; n < neighbor_count; ++n) {
      const double angle = 2 * arma::datum::pi * n / neighbor_count;
      const double x = std::round((r + r * std::cos(angle)) * 1e12) / 1e12;
      const double y = std::round((r - r * std::sin(angle)) * 1e12) / 1e12;
      const auto column = static_cast<Index>(x);
      const auto row = static_cast<Index>(y);
      for (Index j = 0; j < codes.n_cols; ++j) {
        set_neighbor_bit(&image(radius, j + radius), &image(column, j + row),
                         &image(column, j + row + 1), x - std::floor(x), y - std::floor(y), 1 << n,
                         codes.colptr(j), codes.n_rows);
      }
    }
    return codes;
  }

  arma::mat operator()(const arma::mat& samples) const {
    const Index bin_count = std::ranges::max(bin_by_code) + 1;
    const Index width = cell_width();
    arma::mat histograms(grid_size * grid_size * bin_count, samples.n_cols, arma::fill::none);
    parallel_for(samples.n_cols, [&](Index i) {
      const arma::Mat<int> codes = compute_codes(samples.colptr(i));
      histograms.col(i).zeros();
      for (Index y = 0; y < codes.n_cols; ++y) {
        for (Index cell = 0; cell < grid_size; ++cell) {
          double* counts = &histograms((y / cell_height() * grid_size + cell) * bin_count, i);
          for (Index x = cell * width; x < (cell + 1) * width; ++x)
            ++counts[bin_by_code[codes.at(x, y)]];
        }
      }
      histograms.col(i) /= static_cast<double>(width * cell_height());
    });
    return histograms;
  }
};

}  // namespace

Mapping make_lbp_extractor(const Format& format, Index radius, Index grid_size,
                           std::vector<Index> bin_by_code) {
  if (std::min(format.width, format.height) < 2 * radius + grid_size) {
    decline(
        "images of {}x{} are too small for grid={} and radius={}; each side must be at least {}",
        format.width, format.height, grid_size, radius, 2 * radius + grid_size);
  }
  return LbpExtractor{format, radius, grid_size, std::move(bin_by_code)};
}

}  // namespace facelab
