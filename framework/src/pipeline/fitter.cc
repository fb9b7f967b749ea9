#include "pipeline/fitter.h"

namespace facelab {
namespace {

/// The samples that the candidate's method is fitted to. Span coordinates preserve distances only
/// to their own samples, so a method that compares probes with the gallery is fitted to the
/// gallery.
const TrainingData& get_method_data(const Candidate& candidate, const Stage& stage) {
  const bool makes_features =
      candidate.method.spec->role<Method>().output == Method::Output::kFeatures;
  return makes_features ? *stage.train() : *stage.enrolled();
}

}  // namespace

std::vector<Key> compute_fit_key(const Candidate& candidate) {
  std::vector<Key> keys;
  std::ranges::transform(candidate.steps, std::back_inserter(keys), &PluginInstance::key);
  keys.push_back(with_max_dimensions(candidate.method).key());
  return keys;
}

Random make_fitting_stream(std::uint64_t seed, std::uint32_t repeat, std::uint32_t fold) {
  return Random(seed).branch(repeat).branch("fit").branch(fold);
}

Fitter::Fitter(TrainingDataPtr train, TrainingDataPtr gallery, Random random)
    : initial_stage_(std::make_shared<Stage>(std::move(train), std::move(gallery))),
      random_(random) {}

StagePtr Fitter::fit_steps(std::span<const PluginInstance> steps) {
  StagePtr stage = initial_stage_;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Key key = steps[i].key().with(steps[i].clamps_dimensions);
    while (stages_.size() > i && stages_[i].first != key) stages_.pop_back();
    if (stages_.size() == i) stages_.emplace_back().first = key;
    stage = stages_[i].second.get(
        [&] { return stage->fit_step(steps[i], random_.branch("step").branch(i)); });
  }
  return stage;
}

std::shared_ptr<const Coordinates> Fitter::get_coordinates(const Candidate& candidate) {
  const TrainingData& data = get_method_data(candidate, *fit_steps(candidate.steps));
  const Batch& samples = data.samples().batch;
  return data.get_coordinates(
      select_coordinates(candidate.method, candidate.classifier, samples.size(), samples.format()));
}

std::shared_ptr<const FittedMethod> Fitter::fit_method(const Candidate& candidate,
                                                       const Stage& stage) {
  std::erase_if(methods_, [](const auto& item) { return item.second.expired(); });
  const std::shared_ptr<const Coordinates> coordinates = get_coordinates(candidate);
  const PluginInstance method = select_fit_settings(
      candidate.method, coordinates->training().size(), coordinates->training().format());
  std::weak_ptr<const FittedMethod>& cached = methods_[{method.key(), coordinates.get()}];
  if (auto existing = cached.lock()) return existing;
  const bool has_separate_gallery = &get_method_data(candidate, stage) != stage.enrolled().get();
  latest_method_.reset();
  cached = latest_method_ = std::make_shared<FittedMethod>(
      method, coordinates, has_separate_gallery ? &stage.enrolled()->samples().batch : nullptr,
      random_.branch("method"));
  return latest_method_;
}

FittedPipeline Fitter::fit(const Candidate& candidate) {
  const Stopwatch stopwatch;
  FittedPipeline fitted;
  fitted.candidate = candidate;
  fitted.stage = fit_steps(candidate.steps);
  fitted.method = fit_method(candidate, *fitted.stage);
  const FittedMethod& method = *fitted.method;
  const Model& model = method.model;
  if (!model.chosen.empty()) fitted.chosen.push_back(model.chosen);
  if (!model.note.empty()) fitted.notes.push_back(model.note);

  if (method.output() != Method::Output::kFeatures) {
    fitted.enroll_samples(random_.branch("classifier"));
  } else {
    const Index count = method.count_dimensions(candidate.method);
    const LabeledSamples& enrolled = fitted.stage->enrolled()->samples();
    fitted.enroll_features(method.get_leading_features(count),
                           {enrolled.classes, enrolled.class_names}, random_.branch("classifier"));
    if (is_tied(model.spectrum, model.skipped_component_count + count)) {
      fitted.notes.emplace_back(
          "the cut lies inside tied eigenvalues, so the subspace is arbitrary");
    }
  }
  fitted.cost = method.cost;
  fitted.cost.add(stopwatch);
  return fitted;
}

}  // namespace facelab
