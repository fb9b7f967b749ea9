// Symmetric eigenproblems. LAPACK is called in place, since Armadillo would keep a copy of the
// largest matrix of a run, and cannot compute a subset of the eigenvectors.

#include "facelab/error.h"
#include "facelab/linalg.h"
#include "facelab/parallel.h"

// NOLINTBEGIN(readability-identifier-naming): Fortran's names, with string lengths last.
extern "C" {
void dsytrd_(const char* triangle, const int* order, double* a, const int* stride, double* diagonal,
             double* off_diagonal, double* scales, double* work, const int* work_size, int* status,
             std::size_t);
void dsterf_(const int* order, double* diagonal, double* off_diagonal, int* status);
void dstemr_(const char* job, const char* range, const int* order, double* diagonal,
             double* off_diagonal, const double* low, const double* high, const int* first,
             const int* last, int* found, double* values, double* vectors, const int* stride,
             const int* column_count, int* support, int* try_relative_accuracy, double* work,
             const int* work_size, int* integer_work, const int* integer_work_size, int* status,
             std::size_t, std::size_t);
void dormtr_(const char* side, const char* triangle, const char* transposed, const int* rows,
             const int* columns, const double* a, const int* stride, const double* scales,
             double* c, const int* c_stride, double* work, const int* work_size, int* status,
             std::size_t, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace facelab {
namespace {

constexpr int kLapackBlock = 64;

void check_converged(int status) {
  if (status != 0)
    decline("the values are too large for an eigenproblem in double precision; rescale them");
}

/// All eigenpairs of a tridiagonal matrix, by divide and conquer.
Eigen solve_by_divide_and_conquer(arma::vec diagonal, arma::vec off_diagonal) {
  const Index size = diagonal.n_elem;
  arma::mat vectors = allocate_matrix(size, size);
  arma::mat work = allocate_matrix(size + 5, size);
  std::vector<int> integer_work(3 + 5 * size);
  char job = 'I';
  auto order = static_cast<int>(size);
  auto work_size = static_cast<int>(work.n_elem);
  auto integer_work_size = static_cast<int>(integer_work.size());
  int status = 0;
  arma::lapack::stedc(&job, &order, diagonal.memptr(), off_diagonal.memptr(), vectors.memptr(),
                      &order, work.memptr(), &work_size, integer_work.data(), &integer_work_size,
                      &status);
  check_converged(status);
  for (Index j = 0; j < size / 2; ++j) vectors.swap_cols(j, size - 1 - j);
  return {arma::reverse(diagonal), std::move(vectors)};
}

/// The `count` leading eigenvectors of a tridiagonal matrix, by multiple relatively robust
/// representations. Empty if that fails, as it rarely does on tight clusters of eigenvalues.
arma::mat solve_by_mrrr(arma::vec diagonal, arma::vec off_diagonal, Index count) {
  const auto order = static_cast<int>(diagonal.n_elem);
  const auto column_count = static_cast<int>(count);
  const int first = order - column_count + 1;
  const int work_size = 18 * order;
  const int integer_work_size = 10 * order;
  const double unused_bound = 0;
  arma::vec values(order);
  arma::mat vectors(order, count);
  arma::vec work(work_size);
  std::vector<int> support(2 * count);
  std::vector<int> integer_work(integer_work_size);
  int found = 0;
  int try_relative_accuracy = 0;
  int status = 0;
  dstemr_("V", "I", &order, diagonal.memptr(), off_diagonal.memptr(), &unused_bound, &unused_bound,
          &first, &order, &found, values.memptr(), vectors.memptr(), &order, &column_count,
          support.data(), &try_relative_accuracy, work.memptr(), &work_size, integer_work.data(),
          &integer_work_size, &status, 1, 1);
  return status == 0 && found == column_count ? arma::mat(arma::fliplr(vectors)) : arma::mat();
}

}  // namespace

void check_eigen_order(double order) {
  constexpr double kMaxOrder = 32'000;  // LAPACK counts its workspace in 32 bits.
  if (order > kMaxOrder)
    decline("an eigenproblem of order {} is past the limit of {}", order, kMaxOrder);
}

Tridiagonal::Tridiagonal(arma::mat symmetric)
    : householder_vectors_(std::move(symmetric)),
      householder_scales_(householder_vectors_.n_rows),
      diagonal_(householder_vectors_.n_rows),
      off_diagonal_(householder_vectors_.n_rows) {
  if (!householder_vectors_.is_square()) fail("an eigenproblem needs a square matrix");
  check_eigen_order(static_cast<double>(householder_vectors_.n_rows));
  check_converged(householder_vectors_.is_finite() ? 0 : 1);
  const auto order = static_cast<int>(householder_vectors_.n_rows);
  // The workspace size decides LAPACK's block size. Narrow blocks are faster while the matrix fits
  // in the cache.
  const int work_size = (order < 2000 ? 12 : kLapackBlock) * order;
  arma::vec work(work_size, arma::fill::none);
  int status = 0;
  dsytrd_("L", &order, householder_vectors_.memptr(), &order, diagonal_.memptr(),
          off_diagonal_.memptr(), householder_scales_.memptr(), work.memptr(), &work_size, &status,
          1);
  check_converged(diagonal_.is_finite() && off_diagonal_.is_finite() ? status : 1);
}

arma::vec Tridiagonal::values() const {
  arma::vec ascending = diagonal_;
  arma::vec off_diagonal = off_diagonal_;
  const auto order = static_cast<int>(ascending.n_elem);
  int status = 0;
  dsterf_(&order, ascending.memptr(), off_diagonal.memptr(), &status);
  check_converged(status);
  return arma::reverse(ascending);
}

arma::mat Tridiagonal::leading_vectors(Index count) const {
  // Divide and conquer is faster unless only a small fraction of the vectors is needed.
  arma::mat vectors;
  if (count > 0 && 4 * count < diagonal_.n_elem)
    vectors = solve_by_mrrr(diagonal_, off_diagonal_, count);
  if (vectors.empty()) {
    vectors = solve_by_divide_and_conquer(diagonal_, off_diagonal_).vectors;
    vectors.resize(vectors.n_rows, count);
  }
  return back_transform(std::move(vectors));
}

Eigen Tridiagonal::all() const {
  Eigen pairs = solve_by_divide_and_conquer(diagonal_, off_diagonal_);
  return {std::move(pairs.values), back_transform(std::move(pairs.vectors))};
}

arma::mat Tridiagonal::back_transform(arma::mat vectors) const {
  constexpr Index kMaxBlockSize = 384;
  const auto order = static_cast<int>(vectors.n_rows);
  const Index block_count = (vectors.n_cols + kMaxBlockSize - 1) / kMaxBlockSize;
  parallel_for(block_count, [&](Index block) {
    const Index first = block * vectors.n_cols / block_count;
    const auto count = static_cast<int>((block + 1) * vectors.n_cols / block_count - first);
    // This workspace selects LAPACK's blocked code. For a small order it uses the unblocked code,
    // which temporarily writes to the Householder vectors.
    const arma::mat copy = order <= 2 * kLapackBlock ? householder_vectors_ : arma::mat();
    const int work_size = kLapackBlock * (count + 2 * kLapackBlock);
    arma::vec work(work_size, arma::fill::none);
    int status = 0;
    dormtr_("L", "L", "N", &order, &count, (copy.empty() ? householder_vectors_ : copy).memptr(),
            &order, householder_scales_.memptr(), vectors.colptr(first), &order, work.memptr(),
            &work_size, &status, 1, 1, 1);
  });
  fix_signs(vectors);
  return vectors;
}

Eigen eigen(arma::mat symmetric) {
  return symmetric.empty() ? Eigen() : Tridiagonal(std::move(symmetric)).all();
}

}  // namespace facelab
