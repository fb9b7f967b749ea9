// Collaborative representation (Zhang, Yang and Feng 2011): ridge regression of a probe y on all
// the training samples X. With D = diag(1 / ‖x_j‖) and the unit-norm atoms A = X D, the code is
//
//   a = argmin ‖y − A a‖² + λ ‖a‖² = (Aᵀ A + λI)⁻¹ Aᵀ y = Aᵀ (A Aᵀ + λI)⁻¹ y,
//
// and the score of class i is −‖y − A_i a_i‖ / ‖a_i‖.

#include <facelab/parallel.h>
#include <facelab/plugin.h>
#include <facelab/span.h>

// NOLINTNEXTLINE(readability-identifier-naming): Fortran's name, with string lengths last.
extern "C" void dtrmm_(const char* side, const char* triangle, const char* transposed,
                       const char* unit_diagonal, const int* rows, const int* columns,
                       const double* factor, const double* a, const int* a_stride, double* b,
                       const int* b_stride, std::size_t, std::size_t, std::size_t, std::size_t);

using namespace facelab;

namespace {

constexpr auto kRidge = Real("regularization", "The ridge λ, for samples of unit norm.")
                            .at_least(1e-9)
                            .by_default(0.01);

constexpr Index kBlockSize = 384;  // Of probes, and of samples while A Aᵀ is summed.

/// Returns R · `columns`, or Rᵀ · `columns` if `is_transposed`, for an `upper` triangular R.
arma::mat multiply_triangular(const arma::mat& upper, bool is_transposed, arma::mat columns) {
  const auto order = static_cast<int>(upper.n_rows);
  const auto count = static_cast<int>(columns.n_cols);
  const double one = 1;
  dtrmm_("L", "U", is_transposed ? "T" : "N", "N", &order, &count, &one, upper.memptr(), &order,
         columns.memptr(), &order, 1, 1, 1, 1);
  return columns;
}

/// The ridge solution, by the smaller of the two inverses.
class RidgeRegression {
 public:
  RidgeRegression(const TrainingSet& training, double ridge)
      : training_(training),
        is_dual_(training.size() < training.coordinates()),
        scales_(1 / arma::sqrt(training.squared_norms().t())) {
    scales_.replace(arma::datum::inf, 0);
    inverse_ = is_dual_ ? inner_products(get_atoms(0, training.size())) : sum_outer_products();
    inverse_.diag() += ridge;
    inverse_ = arma::inv_sympd(inverse_);
    if (is_dual_) inverse_ %= scales_ * scales_.t();
  }

  bool is_dual() const { return is_dual_; }

  /// Returns u = (A Aᵀ + λI)⁻¹ y for each probe y, from which a = Aᵀ u. Empty if is_dual().
  arma::mat whiten(const arma::mat& probes) const {
    return is_dual_ ? arma::mat() : arma::mat(inverse_ * probes);
  }

  /// Returns wᵀ for w = D a, the coefficients of the samples themselves: probe_count ×
  /// sample_count. If is_dual(), it reads `products`, which is yᵀ X, and otherwise `whitened`.
  arma::mat solve(const arma::mat& whitened, const arma::mat& products) const {
    if (is_dual_) return products * inverse_;
    arma::mat weights = allocate_matrix(whitened.n_cols, training_.size());
    parallel_for_blocks(training_.size(), kBlockSize, [&](Index first, Index count) {
      arma::mat block = alias_columns(weights, first, count);
      block = whitened.t() * training_.samples_at(make_index_range(first, count));
      for (Index j = 0; j < count; ++j)
        block.unsafe_col(j) *= scales_[first + j] * scales_[first + j];
    });
    return weights;
  }

 private:
  arma::mat get_atoms(Index first, Index count) const {
    arma::mat atoms = training_.samples_at(make_index_range(first, count));
    for (Index j = 0; j < count; ++j) atoms.unsafe_col(j) *= scales_[first + j];
    return atoms;
  }

  /// A Aᵀ, in two partial sums for two threads, and without all of A in memory.
  arma::mat sum_outer_products() const {
    const Index step = std::max(kBlockSize, training_.coordinates());
    std::array<arma::mat, 2> sums;
    parallel_for(sums.size(), [&](Index i) {
      sums[i].zeros(training_.coordinates(), training_.coordinates());
      for (Index first = i * step; first < training_.size(); first += sums.size() * step) {
        const arma::mat atoms = get_atoms(first, std::min(step, training_.size() - first));
        sums[i] += atoms * atoms.t();
      }
    });
    return sums[0] + sums[1];
  }

  const TrainingSet& training_;
  bool is_dual_;
  arma::vec scales_;   // The diagonal of D.
  arma::mat inverse_;  // D (Aᵀ A + λI)⁻¹ D if `is_dual_`; otherwise (A Aᵀ + λI)⁻¹.
};

/// The samples X_i of one class. A probe's squared residual is
/// ‖y‖² − 2 w_iᵀ X_iᵀ y + w_iᵀ X_iᵀ X_i w_i, which needs no pass over the features.
class ClassResidual {
 public:
  ClassResidual() = default;
  ClassResidual(const TrainingSet& training, Index label)
      : training_(&training),
        members_(training.members(label)),
        squared_norms_(training.squared_norms()(members_)) {
    const arma::mat samples = training.samples_at(members_);
    if (members_.n_elem <= training.coordinates()) {
      gram_ = inner_products(samples);
      return;
    }
    arma::mat unused;
    arma::qr_econ(unused, factor_, arma::normalise(samples).t());
  }

  bool has_gram() const { return !gram_.empty(); }

  /// Fills `scores` for up to kBlockSize probes, from their squared `norms` and their rows of yᵀ X
  /// and of wᵀ. Requires has_gram(). A score is NaN if cancellation has cost it its precision.
  FACELAB_VECTORIZED void score_by_gram(const arma::rowvec& norms, const arma::mat& products,
                                        const arma::mat& weights, double* scores) const {
    constexpr double kMinRelativeResidual = 1e-6;
    const Index count = norms.n_elem;
    std::array<double, kBlockSize> residuals;
    std::array<double, kBlockSize> code_norms;
    std::array<double, kBlockSize> terms;
    for (Index j = 0; j < count; ++j) {
      residuals[j] = norms[j];
      code_norms[j] = kMinCodeNorm * norms[j];
    }
    for (Index a = 0; a < members_.n_elem; ++a) {
      std::copy_n(products.colptr(members_[a]), count, terms.begin());
      for (Index b = 0; b < a; ++b) {
        const double* other = weights.colptr(members_[b]);
        for (Index j = 0; j < count; ++j) terms[j] -= gram_.at(b, a) * other[j];
      }
      const double* weight = weights.colptr(members_[a]);
      for (Index j = 0; j < count; ++j) {
        const double square = squared_norms_[a] * weight[j] * weight[j];
        residuals[j] += square - 2 * weight[j] * terms[j];
        code_norms[j] += square;
      }
    }
    for (Index j = 0; j < count; ++j) {
      const double score = -std::sqrt(residuals[j] / code_norms[j]);
      scores[j] = residuals[j] > kMinRelativeResidual * (norms[j] + code_norms[j])
                      ? score
                      : std::numeric_limits<double>::quiet_NaN();
    }
  }

  /// The scores of the columns `indices` of `probes`, from their explicit residuals.
  arma::rowvec score_directly(const arma::mat& probes, const arma::mat& weights,
                              const arma::uvec& indices) const {
    const arma::mat y = probes.cols(indices);
    const arma::mat w = weights(indices, members_).t();
    return compute_scores(y, training_->samples_at(members_) * w,
                          squared_norms_.t() * arma::square(w));
  }

  /// The scores of `probes` for a class without has_gram(). Since A_i A_iᵀ = Rᵀ R, the code has
  /// ‖a_i‖ = ‖R u‖ and A_i a_i = Rᵀ R u, for the columns u of `whitened`.
  arma::rowvec score_by_factor(const arma::mat& probes, const arma::mat& whitened) const {
    const arma::mat codes = multiply_triangular(factor_, false, whitened);
    return compute_scores(probes, multiply_triangular(factor_, true, codes), squared_norms(codes));
  }

 private:
  static constexpr double kMinCodeNorm = 1e-30;  // Added to ‖a_i‖², for a probe of unit norm.

  static arma::rowvec compute_scores(const arma::mat& probes, const arma::mat& reconstructions,
                                     const arma::rowvec& code_norms) {
    return -arma::sqrt(squared_norms(probes - reconstructions) /
                       (code_norms + kMinCodeNorm * squared_norms(probes).replace(0, 1)));
  }

  const TrainingSet* training_ = nullptr;
  arma::uvec members_;
  arma::vec squared_norms_;
  arma::mat gram_;    // X_iᵀ X_i. Empty if that is larger than X_i.
  arma::mat factor_;  // Otherwise R, from the QR decomposition of A_iᵀ.
};

/// Fills `scores`, class_count × probe_count. See RidgeRegression::solve() for the other matrices.
/// `products` and `weights` are read only for classes with ClassResidual::has_gram().
void score_classes(const std::vector<ClassResidual>& classes, const arma::mat& probes,
                   const arma::mat& whitened, const arma::mat& products, const arma::mat& weights,
                   arma::mat& scores) {
  constexpr Index kClassesPerTask = 64;
  const arma::rowvec norms = squared_norms(probes);
  parallel_for_blocks(classes.size(), kClassesPerTask, [&](Index first, Index count) {
    arma::mat by_class(probes.n_cols, count, arma::fill::none);
    for (Index i = 0; i < count; ++i) {
      const ClassResidual& residual = classes[first + i];
      if (!residual.has_gram()) {
        by_class.col(i) = residual.score_by_factor(probes, whitened).t();
        continue;
      }
      residual.score_by_gram(norms, products, weights, by_class.colptr(i));
      if (!by_class.unsafe_col(i).has_nan()) continue;
      const arma::uvec indices = arma::find_nonfinite(by_class.col(i));
      by_class(indices, arma::uvec{i}) = residual.score_directly(probes, weights, indices).t();
    }
    scores.rows(first, first + count - 1) = by_class.t();
  });
}

/// Scores differ between classes by the square of the samples' relative spread, which rounding
/// hides below about 1e-16.
void check_relative_variance(const TrainingSet& training) {
  constexpr double kMinRelativeVariance = 1e-15;
  const double variance = arma::accu(arma::square(training.standard_deviations()));
  const double squared_mean = arma::accu(arma::square(training.mean()));
  if (variance > 0 && variance < kMinRelativeVariance * squared_mean) {
    decline(
        "the samples vary by only {:.1g} of their mean's norm, so rounding would decide; subtract "
        "the offset, or add the step 'z-score'",
        std::sqrt(variance / squared_mean));
  }
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  check_short_samples(training);
  if (!training.format().is_whole) check_relative_variance(training);
  const auto regression = std::make_shared<const RidgeRegression>(training, settings[kRidge]);
  const auto classes = std::make_shared<std::vector<ClassResidual>>(training.classes());
  parallel_for_chunked(classes->size(),
                       [&](Index label) { (*classes)[label] = {training, label}; });

  const bool needs_gram =
      regression->is_dual() || std::ranges::any_of(*classes, &ClassResidual::has_gram);
  // Span coordinates are fewer than the features, so there the product with them is cheaper.
  const bool reads_gram =
      training.has_fast_gram() && training.coordinates() == training.format().features();

  return {Scorer{[=, &training](const ProbeBatch& probes) {
    const arma::mat& all_probes = probes.matrix();
    arma::mat scores = allocate_matrix(classes->size(), probes.size());
    parallel_for_blocks(probes.size(), kBlockSize, [&](Index first, Index count) {
      const arma::mat y = alias_columns(all_probes, first, count);
      const arma::mat products = !needs_gram ? arma::mat()
                                 : reads_gram
                                     ? arma::mat(probes.compute_gram_block(first, count).t())
                                     : arma::mat(y.t() * training.samples());
      const arma::mat whitened = regression->whiten(y);
      const arma::mat weights = needs_gram ? regression->solve(whitened, products) : arma::mat();
      arma::mat block = alias_columns(scores, first, count);
      score_classes(*classes, y, whitened, products, weights, block);
    });
    return Scores{std::move(scores)};
  }}};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  const double block_size = std::min<double>(size.probes, kBlockSize);
  const double class_gram_order = std::min(size.largest_class, size.coordinates);
  const double fitting =
      5 * size.of_square() + (size.samples < size.coordinates ? size.of_samples() : 0) +
      JobSize::matrix(2 * size.coordinates, std::max({double{kBlockSize}, size.rank(),
                                                      2 * size.threads * size.largest_class}));
  const double scoring =
      JobSize::matrix(2 * (size.samples + size.largest_class) + 4 * size.coordinates, block_size) +
      JobSize::matrix(size.coordinates, size.largest_class + kBlockSize);
  return {.asks = MemoryNeeds::Asks::kMeans,
          .kept = size.of_square() + JobSize::matrix(size.samples, class_gram_order),
          .working = std::max(fitting, size.threads * scoring)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "crc",
          .summary = "Collaborative representation: ridge regression on all training samples",
          .manual =
              "The class with the smallest ‖y − X_i a_i‖ / ‖a_i‖ wins (Zhang, Yang and Feng 2011).",
          .parameters = {kRidge},
          .role = Method{.fit = fit,
                         .output = Method::Output::kScores,
                         .invariant = always,
                         .needs = estimate_memory},
          .title = "CRC"};
}
