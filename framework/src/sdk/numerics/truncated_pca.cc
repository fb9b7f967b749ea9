// A training set's leading principal components, without the others.

#include <bit>

#include "facelab/span.h"
#include "facelab/training_set.h"
#include "sdk/numerics/lanczos.h"

namespace facelab {

/// Solves the smaller of the two eigenproblems: that of the scatter matrix or of the centered Gram
/// matrix. Where forming either costs more than the iteration, it multiplies by the samples
/// instead.
class TruncatedPca {
 public:
  TruncatedPca(const TrainingSet& training, const SampleStorage& storage,
               std::function<arma::mat()> compute_gram)
      : training_(training), storage_(storage), compute_gram_(std::move(compute_gram)) {}

  /// `count` is from round_component_count().
  const std::optional<LeadingComponents>& get_components(Index count) const {
    return by_count_.at(std::bit_width(count)).get([&] { return compute_components(count + 1); });
  }

 private:
  Index order() const { return std::min(training_.size(), training_.coordinates()); }
  bool is_tall() const { return training_.size() > training_.coordinates(); }

  double compute_trace() const {
    return static_cast<double>(training_.size()) *
           arma::accu(arma::square(training_.standard_deviations()));
  }

  /// The matrix costs n p · order() operations, and a sixth as much from bytes. The iteration takes
  /// about 4 · `count` + 150 products, of 4 n p operations at less than half the speed.
  bool prefers_samples(Index count) const {
    return order() > (storage_.is_integer() ? 60 : 10) * (4 * count + 150);
  }

  const arma::mat& get_symmetric_matrix() const {
    return symmetric_.get([this] {
      const arma::vec& mean = training_.mean();
      if (is_tall()) return storage_.compute_scatter(mean);
      arma::mat gram = compute_gram_ ? compute_gram_() : inner_products(storage_.matrix());
      if (Span::compute_relative_variance(gram) < Span::kMinAccurateVariance)
        return inner_products(storage_.matrix().each_col() - mean);
      Span::center_gram(gram);
      return gram;
    });
  }

  /// Returns Σ (x − mean) wᵀ over all samples x. `get_weights` gives a row w for each sample of a
  /// block, and has `column_count` columns.
  arma::mat combine_samples(Index column_count,
                            const SampleStorage::BlockFunction& get_weights) const {
    return storage_.sum_blocks(
        [&](Index first, const arma::mat& block) -> arma::mat {
          const arma::mat weights = get_weights(first, block);
          return block * weights - training_.mean() * arma::sum(weights, 0);
        },
        column_count);
  }

  std::optional<Eigen> solve_from_samples(Index count) const {
    const auto multiply = [this](const arma::mat& vectors) {
      const arma::rowvec projected_mean = training_.mean().t() * vectors;
      return combine_samples(vectors.n_cols,
                             [&](Index /*first*/, const arma::mat& block) -> arma::mat {
                               return (block.t() * vectors).eval().each_row() - projected_mean;
                             });
    };
    std::optional<Eigen> pairs = find_leading_eigenpairs(training_.coordinates(), count, multiply);
    if (pairs && !is_tall()) {
      arma::mat scores = training_.project(pairs->vectors).t();
      pairs->vectors.each_row() %= fix_signs(scores);
    }
    return pairs;
  }

  std::optional<Eigen> solve_from_matrix(Index count) const {
    std::optional<Eigen> pairs = find_leading_eigenpairs(get_symmetric_matrix(), count);
    if (!pairs || is_tall()) return pairs;
    const arma::mat weights = pairs->vectors.each_row() / arma::sqrt(pairs->values).t();
    pairs->vectors = combine_samples(count, [&](Index first, const arma::mat& block) -> arma::mat {
      return weights.rows(first, first + block.n_cols - 1);
    });
    return pairs;
  }

  std::optional<LeadingComponents> compute_components(Index count) const {
    const bool uses_samples = prefers_samples(count);
    std::optional<Eigen> pairs =
        uses_samples ? solve_from_samples(count) : solve_from_matrix(count);
    if (!pairs) return std::nullopt;
    const double trace = uses_samples ? compute_trace() : arma::trace(get_symmetric_matrix());
    const double remainder = std::max(trace - arma::accu(pairs->values), 0.0);
    return LeadingComponents{std::move(pairs->values), std::move(pairs->vectors), remainder};
  }

  const TrainingSet& training_;
  const SampleStorage& storage_;
  std::function<arma::mat()> compute_gram_;
  Lazy<arma::mat> symmetric_;
  std::array<Lazy<std::optional<LeadingComponents>>, 32> by_count_;  // By its bit width.
};

Index round_component_count(Index count) { return std::bit_ceil(std::max<Index>(count, 16)); }

bool prefers_truncation(Index count, Index order) {
  return order >= 512 && count < order && 6 * round_component_count(count) <= order;
}

const LeadingComponents* TrainingSet::find_leading_components(Index count) const {
  if (!prefers_truncation(count, std::min(size(), coordinates())) ||
      !storage().get_principal_scatter().empty())
    return nullptr;
  const auto& pca = truncated_pca_.get([this] {
    return std::make_shared<const TruncatedPca>(*this, storage(), source_.compute_gram);
  });
  const std::optional<LeadingComponents>& leading =
      pca->get_components(round_component_count(count));
  return leading ? &*leading : nullptr;
}

}  // namespace facelab
