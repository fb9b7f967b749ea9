#include "pipeline/fitted_pipeline.h"

#include "data/call_plugin.h"
#include "data/samples/underflow.h"

namespace facelab {

Candidate Candidate::from_pipeline(const Pipeline& pipeline) {
  const auto instantiate = [](const PluginSpecPtr& spec) {
    return spec ? PluginInstance{spec.get(), spec->settings} : PluginInstance();
  };
  Candidate candidate{{}, instantiate(pipeline.method), instantiate(pipeline.classifier)};
  std::ranges::transform(get_fitted_steps(pipeline.preprocess), std::back_inserter(candidate.steps),
                         instantiate);
  return candidate;
}

Candidate Candidate::with_clamped_dimensions() const {
  Candidate candidate = *this;
  candidate.method.clamps_dimensions = true;
  for (PluginInstance& step : candidate.steps) step.clamps_dimensions = true;
  return candidate;
}

void FittedPipeline::enroll_features(arma::mat features, LabelEncoder encoder, Random random) {
  check_underflow(features);
  classes = std::move(encoder.classes);
  dimensions = features.n_rows;
  const auto* embedding = method ? std::get_if<Embedding>(&method->model.map) : nullptr;
  const bool is_matrix =
      embedding != nullptr && embedding->columns > 0 && dimensions % embedding->columns == 0;
  const Index width = is_matrix ? embedding->columns : dimensions;
  TrainingSet::Source source{
      .load_storage = [storage = make_dense_storage(std::move(features))] { return storage; },
      .class_names = std::move(encoder.names)};
  gallery = std::make_shared<TrainingSet>(std::move(source), std::move(encoder.labels),
                                          Format{width, dimensions / width});
  fit_classifier(random);
}

void FittedPipeline::enroll_samples(Random random) {
  gallery = {method->coordinates, &method->training()};
  const arma::uvec& sample_classes = stage->enrolled()->samples().classes;
  classes.set_size(gallery->classes());
  for (Index label = 0; label < classes.n_elem; ++label)
    classes[label] = sample_classes[gallery->members(label)[0]];
  if (const auto* method_scorer = std::get_if<Scorer>(&method->model.map)) {
    scorer = *method_scorer;
  } else {
    fit_classifier(random);
  }
}

void FittedPipeline::fit_classifier(Random& random) {
  const auto& [spec, settings, clamps_dimensions] = candidate.classifier;
  scorer =
      call_plugin(*spec, [&] { return spec->role<Classifier>().fit(*gallery, settings, random); });
}

Scores FittedPipeline::score(const ProbeBatch& probes, bool needs_verification) const {
  const PluginSpec* classifier = candidate.classifier.spec;
  return call_plugin(classifier != nullptr ? *classifier : method->spec, [&] {
    const Index class_count = classes.n_elem;
    Scores scores = scorer.score(probes);
    check_output(scores.identification, class_count + (scorer.reports_convergence ? 1 : 0),
                 probes.size(), "scores");
    if (scorer.reports_convergence) {
      scores.unconverged = arma::find(scores.identification.tail_rows(1) == 0);
      scores.identification.shed_row(class_count);
    }
    const bool calls_verify = needs_verification && scorer.verify;
    if (calls_verify) scores.verification = scorer.verify(probes.matrix());
    if (calls_verify || !scores.verification.empty())
      check_output(scores.verification, class_count, probes.size(), "scores");
    if (arma::any(scores.unconverged >= probes.size())) {
      fail("returned the index {} in Scores::unconverged, for {} probes", scores.unconverged.max(),
           probes.size());
    }
    scores.unconverged = arma::unique(scores.unconverged);
    return scores;
  });
}

Scores FittedPipeline::score_features(const arma::mat& features, bool needs_verification) const {
  if (dimensions == features.n_rows)
    return score(MatrixProbes(*gallery, features), needs_verification);
  return score(MatrixProbes(*gallery, features.head_rows(dimensions)), needs_verification);
}

}  // namespace facelab
