#include "app/conformance/plugin_outputs.h"

#include "data/call_plugin.h"
#include "data/dataset.h"
#include "data/face_detection.h"
#include "pipeline/corruption.h"
#include "pipeline/fitter.h"
#include "pipeline/probes.h"

namespace facelab {
namespace {

void require_toy_images(bool is_required, const ToyData& toy) {
  if (is_required && !toy.probes.format().is_image) decline("it needs images");
}

/// For a method or a classifier.
OutputFunction fit_pipeline(const PluginSpec& spec, const ToyData& toy) {
  Fitter fitter(std::make_shared<TrainingData>(toy.train), nullptr, Random(1));
  const Candidate candidate = make_candidate(spec);
  const auto& role = candidate.method.spec->role<Method>();
  // A run also calls `propose` and `pictures`, and a plugin may fail in those alone.
  if (role.propose) role.propose(fitter.get_coordinates(candidate)->training(), spec.settings);

  if (spec.plugin->kind() == Kind::kMethod && role.output != Method::Output::kScores) {
    const auto method = std::make_shared<const FittedMethod>(
        candidate.method, fitter.get_coordinates(candidate), nullptr, Random(1));
    if (method->model.pictures) method->model.pictures();
    return [method](const ToyData& input) {
      const TrainingSet& training = method->training();
      return squared_distances(method->transform(MatrixProbes(training, training.samples())),
                               method->transform(input.probes));
    };
  }

  const FittedPipeline fitted = fitter.fit(candidate);
  if (fitted.method->model.pictures) fitted.method->model.pictures();
  // Row i is the score of training sample i's class, whatever label that class has.
  return [fitted](const ToyData& input) -> arma::mat {
    const Scores scores = Probes(input.probes).score(fitted, true);
    const arma::uvec& labels = fitted.gallery->labels();
    return arma::join_cols(scores.identification.rows(labels),
                           scores.get_verification().rows(labels));
  };
}

OutputFunction fit_preprocessor(const PluginSpecPtr& spec, const ToyData& toy) {
  const StagePtr stage = Stage(std::make_shared<TrainingData>(toy.train), nullptr)
                             .fit_step({spec.get(), spec->settings}, Random(1));
  return [stage](const ToyData& input) { return stage->transform(input.probes).matrix(); };
}

OutputFunction fit_noise(const PluginSpecPtr& spec) {
  return [noise = Corruption({spec}, Side::kTrain)](const ToyData& toy) {
    const arma::uvec& indices = toy.probe_indices;
    arma::rowvec labels(indices.n_elem);
    for (Index i = 0; i < indices.n_elem; ++i) {
      labels[i] =
          static_cast<double>(noise.relabel(0, toy.train.classes.max() + 1, Random(1), indices[i]));
    }
    const Batch corrupted =
        noise.apply(toy.probes, indices, Random(1), arma::ones(toy.probes.format().features()));
    return arma::mat(arma::join_cols(corrupted.matrix(), labels));
  };
}

OutputFunction fit_reader(const PluginSpec& spec) {
  return [&spec](const ToyData& /*toy*/) {
    const Dataset dataset = load_dataset({spec, nullptr, spec.settings}, 2e9);
    return arma::mat(arma::join_cols(Batch(dataset.samples).matrix(),
                                     arma::conv_to<arma::rowvec>::from(dataset.labels)));
  };
}

/// For each probe: the number of faces, and the sum of their columns in detect_faces().
OutputFunction fit_detector(const PluginSpec& spec) {
  return [spec](const ToyData& toy) {
    arma::mat output;
    for (Index j = 0; j < toy.probes.size(); ++j) {
      Image image = toy.probes.image(j);
      if (get_detector_color_mode(spec) == ColorMode::kRgb) image.convert_to_rgb();
      const arma::mat faces = detect_faces(spec, image);
      output.insert_cols(
          j, arma::join_cols(arma::vec{static_cast<double>(faces.n_cols)}, arma::sum(faces, 1)));
    }
    return output;
  };
}

}  // namespace

Candidate make_candidate(const PluginSpec& spec) {
  const auto fit_identity = [](const TrainingSet&, const Settings&, Random&) -> Model {
    return {Embedding{[](const arma::mat& samples) { return samples; }}};
  };
  static const LoadedPlugin method{
      {.role =
           Method{.fit = fit_identity, .output = Method::Output::kSamples, .invariant = always}},
      {},
      {}};
  static const LoadedPlugin classifier{{.role = Classifier{.invariant = always}}, {}, {}};
  const auto make_spec = [](const LoadedPlugin& plugin) {
    PluginSpec result;
    result.plugin = &plugin;
    return result;
  };
  static const PluginSpec method_spec = make_spec(method);
  static const PluginSpec classifier_spec = make_spec(classifier);

  const PluginInstance instance{&spec, spec.settings};
  if (spec.plugin->kind() == Kind::kClassifier) return {{}, {&method_spec}, instance};
  const bool is_scorer = spec.role<Method>().output == Method::Output::kScores;
  return {{}, instance, {is_scorer ? nullptr : &classifier_spec}};
}

arma::mat compute_output_on_features(const PluginSpec& spec, const ToyData& toy) {
  LoadedPlugin plugin = *spec.plugin;
  if (auto* method = std::get_if<Method>(&plugin.role)) method->invariant = never;
  if (auto* classifier = std::get_if<Classifier>(&plugin.role)) classifier->invariant = never;
  PluginSpec changed = spec;
  changed.plugin = &plugin;
  return fit_plugin(changed, toy)(toy);
}

OutputFunction fit_plugin(const PluginSpec& spec, const ToyData& toy) {
  switch (spec.plugin->kind()) {
    case Kind::kMethod:
      require_toy_images(spec.role<Method>().needs_images, toy);
      return fit_pipeline(spec, toy);
    case Kind::kClassifier:
      return fit_pipeline(spec, toy);
    case Kind::kNoise:
      require_toy_images(
          spec.role<Noise>().needs_images && spec.role<Noise>().corrupt_row == nullptr, toy);
      return fit_noise(std::make_shared<PluginSpec>(spec));
    case Kind::kPreprocessor:
      require_toy_images(needs_images(spec), toy);
      return fit_preprocessor(std::make_shared<PluginSpec>(spec), toy);
    case Kind::kDetector:
      require_toy_images(true, toy);
      return fit_detector(spec);
    default:
      return fit_reader(spec);
  }
}

}  // namespace facelab
