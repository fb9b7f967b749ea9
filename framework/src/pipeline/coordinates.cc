#include "pipeline/coordinates.h"

namespace facelab {

Coordinates::Coordinates(CoordinateKind kind, Batch samples,
                         std::function<Batch()> get_cached_samples, arma::uvec labels,
                         std::vector<std::string> class_names)
    : samples_(std::move(samples)) {
  using enum CoordinateKind;
  bool has_fast_gram = kind == kAnySpan ? has_accurate_gram(samples_) : samples_.is_plain_bytes();
  // For images far from the origin, explicit span axes would cost a classifier more than they save.
  if (kind == kAnySpan && !has_fast_gram && samples_.format().suits_inner_products())
    kind = kFeatures;

  make_map_ = [this, kind, get_cached_samples = std::move(get_cached_samples)] {
    return kind == kFeatures ? make_feature_map(samples_)
                             : make_span_map(get_cached_samples(), kind == kPrincipalSpan);
  };
  if (kind == kPrincipalSpan) has_fast_gram = map().preserves_gram(labels);

  TrainingSet::Source source{.load_storage = [this] { return map().storage(); },
                             .class_names = std::move(class_names)};
  if (kind == kFeatures) source.compute_gram = [this] { return samples_.compute_gram(samples_); };
  if (has_fast_gram)
    source.compute_squared_norms = [this] { return samples_.compute_squared_norms(); };
  training_ =
      std::make_unique<TrainingSet>(std::move(source), std::move(labels), samples_.format());
}

const arma::mat& ProjectedProbes::matrix() const {
  return matrix_.get([this] { return coordinates_.map().transform(probes_, *this); });
}

const arma::mat& ProjectedProbes::gram() const {
  return gram_.get([this] { return coordinates_.samples().compute_gram(probes_); });
}

arma::mat ProjectedProbes::compute_gram_block(Index first, Index count) const {
  return count == size() ? alias_columns(gram(), 0, count)
                         : coordinates_.samples().compute_gram(probes_.slice(first, count));
}

const arma::rowvec& ProjectedProbes::squared_norms() const {
  return squared_norms_.get([this] { return probes_.compute_squared_norms(); });
}

const arma::mat& MatrixProbes::gram() const {
  return gram_.get([this] { return compute_gram_block(0, size()); });
}

arma::mat MatrixProbes::compute_gram_block(Index first, Index count) const {
  return inner_products(training_.samples(), alias_columns(matrix_, first, count));
}

const arma::rowvec& MatrixProbes::squared_norms() const {
  return squared_norms_.get([this] { return facelab::squared_norms(matrix_); });
}

}  // namespace facelab
