#include "facelab/linalg.h"

#include <bit>

#include <numeric>

#include "facelab/error.h"
#include "facelab/huge_pages.h"
#include "facelab/parallel.h"
#include "facelab/reductions.h"

namespace facelab {
namespace {

constexpr Index kBlockColumns = 512;

FACELAB_VECTORIZED double compute_squared_norm(const double* values, Index count) {
  double sum = 0;
  std::array<double, 16> lanes{};  // A fixed summation order rounds alike on every processor.
  Index i = 0;
  for (; i + lanes.size() <= count; i += lanes.size()) {
    for (Index j = 0; j < lanes.size(); ++j) lanes[j] += values[i + j] * values[i + j];
  }
  for (; i < count; ++i) sum += values[i] * values[i];
  for (const double lane : lanes) sum += lane;
  return sum;
}

/// Compares bit patterns, which order nonnegative doubles as their values do, and vectorize.
FACELAB_VECTORIZED double find_max_magnitude(const double* values, Index count) {
  std::int64_t largest = 0;
  for (Index i = 0; i < count; ++i)
    largest = std::max(largest, std::bit_cast<std::int64_t>(std::abs(values[i])));
  return std::bit_cast<double>(largest);
}

/// Adds Aᵀ A to the upper triangle of `sum`, or sets that if `sum` is empty.
void add_inner_products(const arma::mat& a, arma::mat& sum) {
  const double one = 1;
  const double old_weight = sum.empty() ? 0 : 1;
  if (sum.empty()) sum = allocate_matrix(a.n_cols, a.n_cols);
  const auto depth = static_cast<int>(a.n_rows);
  const auto order = static_cast<int>(a.n_cols);
  const Index panel_count = (a.n_cols + kBlockColumns - 1) / kBlockColumns;
  // Each panel of columns has two tasks: its rows above the diagonal block, and that block. The
  // longest tasks come first.
  parallel_for(2 * panel_count, [&](Index task) {
    const Index first = (panel_count - 1 - task % panel_count) * kBlockColumns;
    const auto height = static_cast<int>(first);
    const auto width = static_cast<int>(std::min(kBlockColumns, a.n_cols - first));
    if (task >= panel_count) {
      arma::blas::syrk<double>("U", "T", &width, &depth, &one, a.colptr(first), &depth, &old_weight,
                               &sum.at(first, first), &order);
    } else if (height > 0) {
      arma::blas::gemm<double>("T", "N", &height, &width, &depth, &one, a.memptr(), &depth,
                               a.colptr(first), &depth, &old_weight, sum.colptr(first), &order);
    }
  });
}

void mirror_upper_triangle(arma::mat& matrix) {
  constexpr Index kTileSize = 64;
  parallel_for_blocks(matrix.n_cols, kTileSize, [&](Index left, Index width) {
    for (Index top = left; top < matrix.n_rows; top += kTileSize) {
      const Index bottom = std::min(top + kTileSize, matrix.n_rows);
      for (Index j = left; j < left + width; ++j) {
        for (Index i = std::max(top, j + 1); i < bottom; ++i) matrix.at(i, j) = matrix.at(j, i);
      }
    }
  });
}

}  // namespace

Eigen eigen_of_outer(const arma::mat& a, double scale) {
  const bool is_tall = a.n_rows > a.n_cols;
  Eigen result = eigen(is_tall ? inner_products(a) : arma::mat(a * a.t()));
  const Index rank = rank_of(result.values, scale);
  if (rank == 0) return {{}, arma::mat(a.n_rows, 0)};
  result = result.leading(rank);
  if (is_tall) {
    result.vectors.each_row() /= arma::sqrt(result.values).t();
    result.vectors = a * result.vectors;
    fix_signs(result.vectors);
  }
  return result;
}

Index rank_of(const arma::vec& eigenvalues, double scale) {
  if (eigenvalues.empty()) return 0;
  return arma::accu(eigenvalues > kRankTolerance * std::max(eigenvalues[0], scale));
}

bool is_tied(const arma::vec& eigenvalues, Index index) {
  constexpr double kTieTolerance = 1e-8;
  if (index == 0 || index >= eigenvalues.n_elem) return false;
  return std::abs(eigenvalues[index - 1] - eigenvalues[index]) <=
         kTieTolerance * std::abs(eigenvalues[index - 1]);
}

arma::rowvec fix_signs(arma::mat& vectors) {
  arma::rowvec signs(vectors.n_cols, arma::fill::ones);
  if (vectors.empty()) return signs;
  for (Index j = 0; j < vectors.n_cols; ++j) {
    // The largest entry itself will not do: symmetric data has two, and rounding would decide.
    const double half = 0.499 * find_max_magnitude(vectors.colptr(j), vectors.n_rows);
    const double* first = std::find_if(vectors.begin_col(j), vectors.end_col(j) - 1,
                                       [half](double entry) { return std::abs(entry) >= half; });
    if (*first < 0) {
      signs[j] = -1;
      vectors.unsafe_col(j) *= -1;
    }
  }
  return signs;
}

Index count_for_fraction(const arma::vec& eigenvalues, double fraction) {
  if (fraction >= 1 || eigenvalues.empty()) return eigenvalues.n_elem;
  const arma::vec sums = arma::cumsum(eigenvalues);
  return fraction > 0 ? arma::accu(sums < fraction * sums.back()) + 1 : 0;
}

arma::mat orthonormalize(const arma::mat& columns) {
  arma::mat q;
  arma::mat r;
  if (!arma::qr_econ(q, r, columns)) fail("a QR decomposition met a value that is not finite");
  for (Index j = 0; j < q.n_cols; ++j) {
    if (r(j, j) < 0) q.col(j) *= -1;
  }
  return q;
}

arma::mat allocate_matrix(Index row_count, Index column_count) {
  arma::mat matrix(row_count, column_count, arma::fill::none);
  prefer_huge_pages(matrix.memptr(), sizeof(double) * matrix.n_elem);
  return matrix;
}

arma::uvec make_index_range(Index first, Index count) {
  arma::uvec indices(count, arma::fill::none);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

arma::mat alias_columns(const arma::mat& matrix, Index first, Index count) {
  return {const_cast<double*>(matrix.colptr(first)), matrix.n_rows, count, false, true};
}

void parallel_for_blocks(Index total, Index block_size,
                         const std::function<void(Index, Index)>& body) {
  parallel_for((total + block_size - 1) / block_size, [&](Index block) {
    body(block * block_size, std::min(block_size, total - block * block_size));
  });
}

arma::mat map_blocks(const arma::mat& columns, Index block_size, Index row_count,
                     const Mapping& mapping) {
  if (columns.n_cols <= block_size) return mapping(columns);
  arma::mat result = allocate_matrix(row_count, columns.n_cols);
  parallel_for_blocks(columns.n_cols, block_size, [&](Index first, Index count) {
    alias_columns(result, first, count) = mapping(alias_columns(columns, first, count));
  });
  return result;
}

arma::rowvec squared_norms(const arma::mat& columns) {
  arma::rowvec norms(columns.n_cols, arma::fill::none);
  for (Index j = 0; j < columns.n_cols; ++j) {
    norms[j] = compute_squared_norm(columns.colptr(j), columns.n_rows);
  }
  return norms;
}

arma::mat squared_distances(const arma::mat& a, const arma::mat& b) {
  arma::mat distances = inner_products(a, b);
  const arma::rowvec a_norms = squared_norms(a);
  const arma::rowvec b_norms = squared_norms(b);
  for (Index j = 0; j < b.n_cols; ++j) {
    convert_to_squared_distances({distances.colptr(j), a.n_cols}, a_norms.memptr(), b_norms[j]);
  }
  return distances;
}

arma::mat inner_products(const arma::mat& a, const arma::mat& b) {
  // BLAS copies A for each block, which costs little if A is narrow.
  const Index block_size = a.n_cols <= kBlockColumns / 8 ? kBlockColumns / 2 : kBlockColumns;
  if (b.n_cols <= block_size || a.empty()) return a.t() * b;
  arma::mat products = allocate_matrix(a.n_cols, b.n_cols);
  parallel_for_blocks(b.n_cols, block_size, [&](Index first, Index count) {
    arma::mat block = alias_columns(products, first, count);
    block = a.t() * alias_columns(b, first, count);
  });
  return products;
}

arma::mat inner_products(const arma::mat& a) {
  if (a.n_cols <= kBlockColumns || a.empty()) return a.t() * a;
  arma::mat products;
  add_inner_products(a, products);
  mirror_upper_triangle(products);
  return products;
}

arma::mat sum_inner_products(Index row_count,
                             const std::function<arma::mat(Index, Index)>& get_rows) {
  constexpr Index kChunkSize = 1536;
  arma::mat sum;
  for (Index first = 0; first < row_count; first += kChunkSize)
    add_inner_products(get_rows(first, std::min(kChunkSize, row_count - first)), sum);
  mirror_upper_triangle(sum);
  return sum;
}

}  // namespace facelab
