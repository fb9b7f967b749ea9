#include "execution/training.h"

#include "common/matrix_conversions.h"
#include "execution/job_data.h"
#include "experiment/language.h"
#include "pipeline/fixed_steps.h"
#include "pipeline/fusion.h"
#include "pipeline/model_dependencies.h"
#include "pipeline/sample_packing.h"
#include "pipeline/threshold.h"

namespace facelab {
namespace {

SavedStep to_saved_step(const PluginInstance& step) {
  if (step.spec == nullptr) return {};
  PluginSpec chosen = *step.spec;
  chosen.settings = step.settings;
  chosen.tuned.clear();
  SavedStep saved{
      chosen.type, chosen.settings.scalars, chosen.settings.maps, {}, chosen.compute_files_key()};
  if (saved.files_key != Key())
    saved.base_directory = std::filesystem::absolute(chosen.settings.base_directory / ".");
  saved.is_method = chosen.plugin->kind() == Kind::kMethod;
  saved.dependencies = get_dependencies(*chosen.plugin);
  return saved;
}

/// Replaces the second half of each sample's features by those of the sample at the mirrored index.
/// Many classifiers give a training sample the same scores whatever its features are.
std::vector<std::uint8_t> cross_samples(std::vector<std::uint8_t> bytes, Index sample_count,
                                        Index feature_count) {
  const Index sample_size = bytes.size() / sample_count;
  const Index offset = sample_size / feature_count * (feature_count / 2);
  for (Index i = 0; i < sample_count / 2; ++i) {
    std::uint8_t* first = &bytes[i * sample_size];
    std::swap_ranges(first + offset, first + sample_size,
                     &bytes[(sample_count - 1 - i) * sample_size + offset]);
  }
  return bytes;
}

/// Fills in `check_samples` and `check_scores`.
void add_check_values(const JobData& data, const Pipeline& pipeline, const FittedPipeline& fitted,
                      SavedModel& model) {
  constexpr Index kCheckSampleCount = 8;
  const Batch originals =
      Batch(data.dataset().samples).subset(data.enrolled()).subsample(kCheckSampleCount);
  const Index count = originals.size();
  const auto score_samples = [&](std::vector<std::uint8_t> bytes) {
    Probes probes(apply_fixed_steps(unpack_samples(bytes, originals.format(), count),
                                    get_fixed_steps(pipeline.preprocess)));
    model.check_scores = to_array("", probes.score(fitted, true).identification);
    model.check_samples = std::move(bytes);
  };
  try {
    score_samples(cross_samples(pack_samples(originals), count, originals.format().features()));
  } catch (const std::exception&) {  // A plugin may accept only real samples.
    score_samples(pack_samples(originals));
  }
}

/// Returns a model with only what describes its input and its classes.
SavedModel start_saved_model(const Plan& plan, const JobData& data) {
  SavedModel model;
  model.seed = plan.experiment().seed;
  model.format = data.dataset().samples->format();
  model.feature_names = data.dataset().features;
  model.classes = data.population().class_names;
  using namespace language;
  for (const Parameter& parameter :
       std::initializer_list<Parameter>{kWhite, kAlign, kTemplate, kMultipleFaces, kNoFace,
                                        kEyeDistance, kEyeHeight, kCrop, kResize}) {
    const auto& settings = plan.experiment().sources[0].settings.scalars;
    if (const auto found = settings.find(parameter.name); found != settings.end())
      model.geometry_settings.insert(*found);
  }
  if (const PluginSpecPtr& detector = plan.experiment().sources[0].detector) {
    model.geometry_settings.insert(
        {{std::string(kEyes.name), "detect"}, {std::string(kDetector.name), detector->type}});
    model.detector = get_dependencies(*detector->plugin);
  }
  return model;
}

SavedModel to_saved_model(const Plan& plan, const JobData& data, const Pipeline& pipeline,
                          const FittedPipeline& fitted) {
  SavedModel model = start_saved_model(plan, data);
  // First, so that the steps' dependencies include the files that only scoring reads.
  if (!std::ranges::all_of(pipeline.list_specs(),
                           [](const PluginSpecPtr& spec) { return is_bundled(*spec->plugin); })) {
    add_check_values(data, pipeline, fitted, model);
    model.check_blas = plan.manifest().blas;
  }
  for (const PluginSpecPtr& step : get_fixed_steps(pipeline.preprocess)) {
    model.preprocess.push_back(to_saved_step({step.get(), step->settings}));
  }
  std::ranges::transform(fitted.candidate.steps, std::back_inserter(model.preprocess),
                         to_saved_step);
  model.method = to_saved_step(fitted.candidate.method);
  model.classifier = to_saved_step(fitted.candidate.classifier);
  model.gallery_labels = to_index_list(fitted.stage->enrolled()->samples().classes);

  const auto* projection = std::get_if<Projection>(&fitted.method->model.map);
  if (projection != nullptr && fitted.candidate.steps.empty()) {
    const CoordinateMap& map = fitted.method->coordinates->map();
    model.basis =
        to_array("basis", map.inverse_transform(projection->basis.head_cols(fitted.dimensions)));
    model.origin = to_array("origin", map.inverse_transform(fitted.method->training().mean()));
    model.features = to_array("features", fitted.gallery->samples());
    return model;
  }
  const LabeledSamples train = data.get_raw_training(data.train());
  model.train = pack_samples(train.batch);
  model.train_labels = to_index_list(train.classes);
  if (fitted.stage->has_gallery())
    model.gallery = pack_samples(data.get_raw_training(data.enrolled()).batch);
  return model;
}

/// A pipeline that is not a fusion, fitted to the first split of a plan.
struct TrainedLeaf {
  TrainedLeaf(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline)
      : data(plan, job, pipeline, CleanSamples(plan, job, pipeline)),
        fitter(data.make_fitter()),
        tuner(*fitter, [this] { return data.list_origins(); }),
        fitted(
            tuner.fit(tuner.select_candidates(pipeline, {data.make_validation(pipeline, 0)})[0])) {}

  JobData data;
  std::unique_ptr<Fitter> fitter;
  Tuner tuner;
  FittedPipeline fitted;
};

}  // namespace

TrainingResult train_model(const Plan& plan, std::optional<double> false_accepts) {
  const TrainingJob& job = plan.schedule().jobs()[0];
  const Pipeline& pipeline = plan.get_pipeline(job);
  std::deque<TrainedLeaf> leaves;
  std::vector<SavedModel> models;
  std::vector<MemberCalibration> calibrations;
  std::vector<ThresholdMember> members;
  for (const Pipeline& leaf : pipeline.list_leaves()) {
    auto& [data, fitter, tuner, fitted] = leaves.emplace_back(plan, job, leaf);
    if (pipeline.is_fusion())
      calibrations.push_back(
          calibrate_member(tuner.get_folds(leaf), fitted.candidate, data.make_clean_validation()));
    models.push_back(to_saved_model(plan, data, leaf, fitted));
    members.push_back(
        {*fitter, data.list_origins(), leaf.preprocess, fitted, data.make_clean_validation()});
  }
  TrainingResult training{pipeline.is_fusion() ? start_saved_model(plan, leaves[0].data)
                                               : std::move(models[0])};
  CombineScores combine = [](std::span<const Scores> scores) { return scores[0]; };
  if (pipeline.is_fusion()) {
    const FusionRule rule = pipeline.get_fusion_rule();
    training.model.members = std::move(models);
    training.model.calibrations = calibrations;
    training.model.fusion_rule = rule;
    combine = [&, rule](std::span<const Scores> scores) {
      return fuse_scores(rule, calibrations, scores).scores;
    };
  }
  if (false_accepts) {
    const Threshold threshold = find_threshold(members, combine, *false_accepts);
    training.model.threshold = threshold.score;
    training.model.false_accept_rate = *false_accepts;
    training.impostor_count = threshold.impostor_count;
  }
  return training;
}

}  // namespace facelab
