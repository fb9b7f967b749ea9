#include "sdk/numerics/lanczos.h"

#include "facelab/parallel.h"
#include "facelab/random.h"

namespace facelab {
namespace {

constexpr Index kLanczosBlockSize = 8;

/// For the panel P of kLanczosBlockSize columns of `symmetric` from column `left`, above its
/// diagonal block: adds P X and Pᵀ X to Y. `x` and `y` hold Xᵀ and Yᵀ. BLAS would read and pack P
/// twice.
[[gnu::optimize("fp-contract=fast")]] FACELAB_VECTORIZED void multiply_panel(
    const arma::mat& symmetric, Index left, const double* x, double* __restrict y) {
  constexpr Index kSize = kLanczosBlockSize;
  const double* panel = symmetric.colptr(left);
  const Index stride = symmetric.n_rows;
  std::array<double, kSize * kSize> sums{};
  for (Index i = 0; i < left; ++i) {
#pragma GCC unroll 8
    for (Index j = 0; j < kSize; ++j) {
      const double entry = panel[j * stride + i];
#pragma GCC unroll 1
      for (Index k = 0; k < kSize; ++k) {
        sums[j * kSize + k] += entry * x[i * kSize + k];
        y[i * kSize + k] += entry * x[(left + j) * kSize + k];
      }
    }
  }
  for (Index k = 0; k < sums.size(); ++k) y[left * kSize + k] += sums[k];
}

/// Returns `symmetric` · `block`, and reads only about the upper triangle.
arma::mat multiply_symmetric(const arma::mat& symmetric, const arma::mat& block) {
  const Index order = symmetric.n_rows;
  const Index tail = order - order % kLanczosBlockSize;
  const arma::mat x = block.t();
  std::vector<arma::mat> sums(std::clamp<Index>(order / 2048 * 2, 2, 16));
  parallel_for(sums.size(), [&](Index task) {
    arma::mat& y = sums[task];
    y.zeros(arma::size(x));
    for (Index left = task * kLanczosBlockSize; left < tail;
         left += sums.size() * kLanczosBlockSize) {
      const arma::span panel(left, left + kLanczosBlockSize - 1);
      multiply_panel(symmetric, left, x.memptr(), y.memptr());
      y.cols(panel) += x.cols(panel) * symmetric(panel, panel);
    }
  });
  for (Index task = 1; task < sums.size(); ++task) sums[0] += sums[task];
  for (Index j = tail; j < order; ++j) {
    sums[0].head_cols(tail) += x.col(j) * symmetric.col(j).head(tail).t();
    sums[0].col(j) += x * symmetric.col(j);
  }
  return sums[0].t();
}

/// The relation A V = V H + Q R Eᵀ, where the columns of V and of the block Q are orthonormal, H is
/// symmetric, and E selects the last block of V.
class KrylovDecomposition {
 public:
  KrylovDecomposition(Index order, Index capacity)
      : basis_(allocate_matrix(order, capacity + kLanczosBlockSize)),
        projection_(capacity, capacity) {
    Random random(0);
    arma::mat start(order, kLanczosBlockSize, arma::fill::none);
    start.imbue([&] { return random.uniform() - 0.5; });
    basis_.head_cols(kLanczosBlockSize) = orthonormalize(start);
  }

  /// Appends blocks to V until it is full. Returns false if Q cannot be made orthogonal to V.
  bool expand(const Mapping& multiply) {
    // A Q lies in the span of the neighboring blocks, or after a restart, of all of V too.
    for (Index coupled = 0; size_ < projection_.n_cols;) {
      arma::mat block = multiply(alias_columns(basis_, size_, kLanczosBlockSize));
      const Index end = size_ + kLanczosBlockSize;
      projection_.submat(coupled, size_, end - 1, end - 1) =
          subtract_projection(coupled, end, block);
      coupled = std::exchange(size_, end);
      if (!append_orthonormal(block)) return false;
    }
    return true;
  }

  /// The eigenpairs (θ, y) of H. The Ritz pair (θ, V y) approximates an eigenpair of A.
  Eigen solve() const { return eigen(arma::symmatu(projection_)); }

  /// The largest norm of A V y − θ V y over the columns y of `vectors`.
  double compute_max_residual(const arma::mat& vectors) const {
    return std::sqrt(squared_norms(residual_ * vectors.tail_rows(kLanczosBlockSize)).max());
  }

  /// Returns V · `vectors`.
  arma::mat expand_vectors(const arma::mat& vectors) const {
    constexpr Index kRowBlockSize = 512;
    arma::mat result(basis_.n_rows, vectors.n_cols, arma::fill::none);
    parallel_for_blocks(result.n_rows, kRowBlockSize, [&](Index first, Index count) {
      result.rows(first, first + count - 1) =
          basis_.submat(first, 0, arma::size(count, size_)) * vectors;
    });
    return result;
  }

  /// Replaces V by the Ritz vectors of `pairs`.
  void restart(const Eigen& pairs) {
    const Index count = pairs.values.n_elem;
    basis_.head_cols(count) = expand_vectors(pairs.vectors);
    basis_.cols(count, count + kLanczosBlockSize - 1) = basis_.tail_cols(kLanczosBlockSize);
    projection_.zeros();
    projection_.submat(0, 0, count - 1, count - 1) = arma::diagmat(pairs.values);
    size_ = count;
  }

 private:
  /// Makes `block` orthogonal to the columns from `first` up to `end`, and returns the
  /// coefficients.
  arma::mat subtract_projection(Index first, Index end, arma::mat& block) const {
    const arma::mat columns = alias_columns(basis_, first, end - first);
    arma::mat coefficients = columns.t() * block;
    block -= columns * coefficients;
    return coefficients;
  }

  /// Sets Q R to the part of `block` that is orthogonal to V. A pass that cancels most of a column
  /// amplifies its rounding errors, so it is repeated.
  bool append_orthonormal(arma::mat& block) {
    constexpr int kMaxPassCount = 3;
    constexpr double kMinNormRatio = 0.01;
    residual_.eye(kLanczosBlockSize, kLanczosBlockSize);
    for (int pass = 0; pass < kMaxPassCount; ++pass) {
      const double norm = std::sqrt(squared_norms(block).max());
      subtract_projection(0, size_, block);
      arma::mat triangle;
      if (!block.is_finite() || !arma::qr_econ(block, triangle, arma::mat(block))) return false;
      residual_ = triangle * residual_;
      if (arma::abs(triangle.diag()).min() <= kMinNormRatio * norm) continue;
      basis_.cols(size_, size_ + kLanczosBlockSize - 1) = block;
      return true;
    }
    return false;
  }

  arma::mat basis_;       // V, then Q.
  arma::mat projection_;  // The upper triangle of H.
  arma::mat residual_;    // R.
  Index size_ = 0;        // The column count of V.
};

bool are_distinct_and_precise(const arma::vec& eigenvalues) {
  constexpr double kMinRelativeEigenvalue = 1e-7;
  for (Index i = 1; i < eigenvalues.n_elem; ++i) {
    if (is_tied(eigenvalues, i)) return false;
  }
  return eigenvalues.back() > kMinRelativeEigenvalue * eigenvalues[0];
}

}  // namespace

std::optional<Eigen> find_leading_eigenpairs(Index order, Index count, const Mapping& multiply) {
  constexpr double kRelativeResidual = 1e-15;
  const auto round_to_blocks = [](Index size) {
    return (size / kLanczosBlockSize + 1) * kLanczosBlockSize;
  };
  const Index kept_count = round_to_blocks(count + count / 4 + kLanczosBlockSize);
  const Index step = round_to_blocks(count / 3 + 6 * kLanczosBlockSize);
  if (kept_count + step + kLanczosBlockSize > order) return std::nullopt;

  // The norms of residuals are sums of squares, so A is scaled by a power of two to near 1.
  double scale = 0;
  const auto multiply_scaled = [&](const arma::mat& block) -> arma::mat {
    const arma::mat product = multiply(block);
    if (scale == 0) {
      int exponent = 0;
      std::frexp(arma::abs(product).max(), &exponent);
      scale = std::ldexp(1.0, -exponent);
    }
    return scale * product;
  };
  KrylovDecomposition krylov(order, kept_count + step);
  // After this many products, the dense solver would have been faster.
  for (Index product_count = 0; product_count < 4 * order; product_count += step) {
    if (!krylov.expand(multiply_scaled)) break;
    const Eigen ritz = krylov.solve();
    Eigen pairs = ritz.leading(count);
    if (krylov.compute_max_residual(pairs.vectors) > kRelativeResidual * pairs.values[0]) {
      krylov.restart(ritz.leading(kept_count));
      continue;
    }
    if (!are_distinct_and_precise(pairs.values)) break;
    pairs.values /= scale;
    pairs.vectors = krylov.expand_vectors(pairs.vectors);
    fix_signs(pairs.vectors);
    return pairs;
  }
  return std::nullopt;
}

std::optional<Eigen> find_leading_eigenpairs(const arma::mat& symmetric, Index count) {
  return find_leading_eigenpairs(symmetric.n_rows, count, [&](const arma::mat& block) {
    return multiply_symmetric(symmetric, block);
  });
}

}  // namespace facelab
