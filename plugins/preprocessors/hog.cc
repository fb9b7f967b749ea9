#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kOrientations = Integer("orientations", "The number of orientation bins over 180°.")
                                   .between(2, 36)
                                   .by_default(9);
constexpr auto kCell =
    Integer("cell", "The side length of a cell, in pixels.").between(2, 256).by_default(8);
constexpr auto kBlock = Integer("block", "The side length of a normalization block, in cells.")
                            .between(1, 8)
                            .by_default(2);

/// Writes the gradient's magnitude and orientation bin for each of the `width` pixels of `row`, by
/// central differences. `bin_edges` (2 × (bin_count − 1)) holds the cosine and sine of each
/// boundary between bins; a gradient's bin is the number of boundaries that its angle reaches.
/// `gradient_x` and `gradient_y` are scratch buffers.
FACELAB_VECTORIZED void compute_row_gradients(const double* row, const double* above,
                                              const double* below, const arma::mat& bin_edges,
                                              Index width, double* __restrict magnitudes,
                                              double* __restrict bins,
                                              double* __restrict gradient_x,
                                              double* __restrict gradient_y) {
  gradient_x[0] = gradient_x[width - 1] = 0;
  for (Index x = 1; x + 1 < width; ++x) gradient_x[x] = row[x + 1] - row[x - 1];
  for (Index x = 0; x < width; ++x) {
    const double dy = below[x] - above[x];
    const double dx = dy == 0 ? std::abs(gradient_x[x]) : gradient_x[x];
    gradient_x[x] = dy < 0 ? -dx : dx;
    gradient_y[x] = std::abs(dy);
    magnitudes[x] = std::sqrt(dx * dx + dy * dy);
    bins[x] = 0;
  }
  for (Index k = 0; k < bin_edges.n_cols; ++k) {
    const double cosine = bin_edges.at(0, k);
    const double sine = bin_edges.at(1, k);
    for (Index x = 0; x < width; ++x) {
      bins[x] += gradient_y[x] * cosine - gradient_x[x] * sine >= -1e-12 * magnitudes[x] ? 1 : 0;
    }
  }
}

/// L2-Hys: normalizes to unit L2 norm, clips at 0.2, and normalizes again.
void normalize_block(arma::vec& values) {
  const auto compute_norm = [&] { return std::sqrt(arma::dot(values, values) + 1e-10); };
  values = arma::clamp(values / compute_norm(), 0, 0.2);
  values /= compute_norm();
}

struct HogExtractor {
  Format format;
  Index bin_count;
  Index cell_size;
  Index block_size;

  Index cell_column_count() const { return format.width / cell_size; }
  Index cell_row_count() const { return format.height / cell_size; }

  /// Returns the cell histograms (bin_count × cell_count), with the cells in row-major order.
  arma::mat compute_cell_histograms(const double* image, const arma::mat& bin_edges) const {
    const Index width = format.width;
    arma::mat cells(bin_count, cell_column_count() * cell_row_count());
    arma::mat workspace(width, 4);
    for (Index y = 0; y < cell_row_count() * cell_size; ++y) {
      const double* row = image + y * width;
      const Index row_offset = y == 0 || y + 1 == format.height ? 0 : width;
      compute_row_gradients(row, row - row_offset, row + row_offset, bin_edges, width,
                            workspace.colptr(0), workspace.colptr(1), workspace.colptr(2),
                            workspace.colptr(3));
      for (Index column = 0; column < cell_column_count(); ++column) {
        double* bins = cells.colptr(y / cell_size * cell_column_count() + column);
        for (Index x = column * cell_size; x < (column + 1) * cell_size; ++x) {
          bins[static_cast<int>(workspace.at(x, 1))] += workspace.at(x, 0);
        }
      }
    }
    return cells / static_cast<double>(cell_size * cell_size);
  }

  arma::mat operator()(const arma::mat& samples) const {
    const arma::rowvec angles =
        arma::regspace<arma::rowvec>(1, static_cast<double>(bin_count - 1)) * arma::datum::pi /
        static_cast<double>(bin_count);
    const arma::mat bin_edges = arma::join_cols(arma::cos(angles), arma::sin(angles));
    const Index block_row_size = block_size * bin_count;
    arma::mat features((cell_row_count() - block_size + 1) *
                           (cell_column_count() - block_size + 1) * block_size * block_row_size,
                       samples.n_cols);
    double* output = features.memptr();
    arma::vec values(block_size * block_row_size);
    for (Index i = 0; i < samples.n_cols; ++i) {
      const arma::mat cells = compute_cell_histograms(samples.colptr(i), bin_edges);
      for (Index y = 0; y + block_size <= cell_row_count(); ++y) {
        for (Index x = 0; x + block_size <= cell_column_count(); ++x) {
          for (Index k = 0; k < block_size; ++k) {
            std::copy_n(cells.colptr((y + k) * cell_column_count() + x), block_row_size,
                        &values[k * block_row_size]);
          }
          normalize_block(values);
          output = std::copy(values.begin(), values.end(), output);
        }
      }
    }
    return features;
  }
};

Mapping extract(const Format& format, const Settings& settings) {
  const HogExtractor extractor{format, settings[kOrientations], settings[kCell], settings[kBlock]};
  if (std::min(extractor.cell_column_count(), extractor.cell_row_count()) < extractor.block_size) {
    decline("images of {}x{} are smaller than one block of {} pixels per side", format.width,
            format.height, extractor.block_size * extractor.cell_size);
  }
  return extractor;
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  const auto count_blocks = [&](Index length) {
    return std::max(length / settings[kCell], settings[kBlock]) - settings[kBlock] + 1;
  };
  const Index cell_count = count_blocks(size.format.width) * count_blocks(size.format.height) *
                           settings[kBlock] * settings[kBlock];
  return {.working = JobSize::matrix(size.coordinates, 4),
          .features = static_cast<double>(cell_count * settings[kOrientations])};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "hog",
          .summary = "Histograms of oriented gradients, in overlapping blocks",
          .manual =
              "Follows Dalal and Triggs (2005). The features and their order are those of "
              "scikit-image's `hog` with `block_norm='L2-Hys'`.",
          .parameters = {kOrientations, kCell, kBlock},
          .role = Preprocessor{.extract = extract,
                               .needs_images = true,
                               .has_one_scale = true,
                               .needs = estimate_memory},
          .title = "HOG"};
}
