// Dense linear algebra, and the rules for rank, ties and signs that make results reproducible.

#pragma once

#include "facelab/matrix.h"

namespace facelab {

/// An eigenvalue of a Gram or scatter matrix counts as zero below this fraction of the largest.
inline constexpr double kRankTolerance = 1e-10;

/// Distances count as equal within this fraction of the vectors' norms.
inline constexpr double kTiedDistance = 1e-11;

/// Eigenpairs of a symmetric matrix.
struct Eigen {
  arma::vec values;   ///< Descending.
  arma::mat vectors;  ///< Orthonormal, a column for each value.

  /// The first `count` pairs.
  Eigen leading(Index count) const {
    return count == values.n_elem ? *this : Eigen{values.head(count), vectors.head_cols(count)};
  }
};

/// All eigenpairs of `symmetric`, with signs as fix_signs() sets them.
Eigen eigen(arma::mat symmetric);

/// The factorization Q T Qᵀ of a symmetric matrix, with a tridiagonal T and an orthogonal Q. From
/// it the eigenvalues and a few eigenvectors cost little. Order and signs are as for eigen().
class Tridiagonal {
 public:
  explicit Tridiagonal(arma::mat symmetric);

  arma::vec values() const;

  /// The eigenvectors of the `count` largest eigenvalues.
  arma::mat leading_vectors(Index count) const;

  Eigen all() const;

 private:
  /// Returns Q · `vectors`, for eigenvectors of T.
  arma::mat back_transform(arma::mat vectors) const;

  arma::mat householder_vectors_;
  arma::vec householder_scales_;
  arma::vec diagonal_;
  arma::vec off_diagonal_;
};

/// Declines an eigenproblem whose `order` is too large for LAPACK's 32-bit workspace sizes.
void check_eigen_order(double order);

/// The nonzero eigenpairs of A Aᵀ, computed from Aᵀ A where that is smaller. See rank_of() for
/// `scale`.
Eigen eigen_of_outer(const arma::mat& a, double scale = 0);

/// The number of descending `eigenvalues` above kRankTolerance · max(eigenvalues[0], scale). Give
/// `scale`, the magnitude of a true eigenvalue, where all of them may be rounding error.
Index rank_of(const arma::vec& eigenvalues, double scale = 0);

/// Whether eigenvalues[index − 1] and eigenvalues[index] exist, and agree to a relative 10⁻⁸.
bool is_tied(const arma::vec& eigenvalues, Index index);

/// Negates columns of `vectors`, so that the first entry with at least half the column's largest
/// magnitude is positive. Returns the factor, 1 or −1, of each column.
arma::rowvec fix_signs(arma::mat& vectors);

/// The smallest number of leading `eigenvalues` whose sum reaches `fraction` of the total.
Index count_for_fraction(const arma::vec& eigenvalues, double fraction);

/// The Q of a QR decomposition of linearly independent `columns`, with a positive diagonal in R.
arma::mat orthonormalize(const arma::mat& columns);

/// An uninitialized matrix. A large one is put on huge pages.
arma::mat allocate_matrix(Index row_count, Index column_count);

/// The indices `first` to `first + count - 1`.
arma::uvec make_index_range(Index first, Index count);

/// Columns `first` to `first + count - 1` of `matrix`, sharing its memory.
arma::mat alias_columns(const arma::mat& matrix, Index first, Index count);

/// Calls body(first, count) for consecutive blocks of up to `block_size` of `total` items, on idle
/// threads.
void parallel_for_blocks(Index total, Index block_size,
                         const std::function<void(Index first, Index count)>& body);

/// Returns mapping(columns), which has `row_count` rows, computed for `block_size` columns at a
/// time on idle threads.
arma::mat map_blocks(const arma::mat& columns, Index block_size, Index row_count,
                     const Mapping& mapping);

/// The squared Euclidean norm of each column.
arma::rowvec squared_norms(const arma::mat& columns);

/// Entry (i, j) is the squared distance from column i of `a` to column j of `b`.
arma::mat squared_distances(const arma::mat& a, const arma::mat& b);

/// Aᵀ B. A large product runs on idle threads, in blocks that depend on its shape alone.
arma::mat inner_products(const arma::mat& a, const arma::mat& b);

/// The Gram matrix Aᵀ A, at half the cost.
arma::mat inner_products(const arma::mat& a);

/// The same for a matrix A of `row_count` rows that is never in memory as a whole.
/// get_rows(first, count) returns some of its rows.
arma::mat sum_inner_products(Index row_count,
                             const std::function<arma::mat(Index first, Index count)>& get_rows);

}  // namespace facelab
