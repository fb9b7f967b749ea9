#include "pipeline/fitted_method.h"

#include "data/call_plugin.h"

namespace facelab {

FittedMethod::FittedMethod(const PluginInstance& method,
                           std::shared_ptr<const Coordinates> training_coordinates,
                           const Batch* gallery, Random random)
    : spec(*method.spec), coordinates(std::move(training_coordinates)) {
  const Stopwatch stopwatch;
  require_images(spec, training().format());
  call_plugin(spec, [&] {
    model = fit_model(method, random);
    if (std::holds_alternative<Scorer>(model.map) != (output() == Method::Output::kScores))
      fail("must return a Scorer if it declares Method::Output::kScores, and only then");
    if (!model.spectrum.is_finite()) fail("returned a spectrum with NaN or infinity");
    const auto* projection = std::get_if<Projection>(&model.map);
    if (projection == nullptr) return;
    const arma::mat& basis = projection->basis;
    check_output(basis, training().coordinates(), std::max<Index>(basis.n_cols, 1), "a basis");
    projector_ = coordinates->map().make_projector(training(), basis);
  });
  if (output() == Method::Output::kFeatures) {
    gallery_features = gallery != nullptr ? transform(*gallery)
                       : projector_ ? projector_->project_training()
                                    : transform(MatrixProbes(training(), training().samples()));
  }
  cost.add(stopwatch);
}

Model FittedMethod::fit_model(const PluginInstance& method, Random& random) const {
  const auto& role = spec.role<Method>();
  try {
    return role.fit(training(), method.settings, random);
  } catch (const Declined&) {
    if (!method.clamps_dimensions) throw;
    return role.fit(training(), with_max_dimensions(method).settings, random);
  }
}

arma::mat FittedMethod::transform(const ProbeBatch& probes) const {
  if (projector_) return projector_->project_probes(probes);
  const arma::mat& samples = probes.matrix();
  return call_plugin(spec, [&] {
    arma::mat features = std::get<Embedding>(model.map).embed(samples);
    const Index feature_count =
        gallery_features.empty() ? std::max<Index>(features.n_rows, 1) : gallery_features.n_rows;
    check_output(features, feature_count, probes.size(), "features");
    return features;
  });
}

Index FittedMethod::count_dimensions(const PluginInstance& method) const {
  const Integer nested(spec.role<Method>().nested, "");
  const Settings& settings = method.settings;
  if (method.clamps_dimensions && settings.has(nested) && !settings.is(nested, "all"))
    return std::min(settings[nested], gallery_features.n_rows);
  return count_to_keep(settings, nested, gallery_features.n_rows);
}

arma::mat FittedMethod::get_leading_features(Index count) const {
  if (count == gallery_features.n_rows)
    return alias_columns(gallery_features, 0, gallery_features.n_cols);
  constexpr Index kBlockSize = 1024;
  return map_blocks(gallery_features, kBlockSize, count,
                    [&](const arma::mat& block) -> arma::mat { return block.head_rows(count); });
}

}  // namespace facelab
