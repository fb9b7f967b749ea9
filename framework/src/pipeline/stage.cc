#include "pipeline/stage.h"

#include "data/call_plugin.h"
#include "pipeline/fitted_method.h"
#include "pipeline/fixed_steps.h"

namespace facelab {
namespace {

/// A selection is applied in blocks, since its result may be far smaller than the samples.
arma::mat map_batch(const Mapping& mapping, const Batch& batch) {
  const auto* selection = mapping.target<KeptFeatures>();
  return selection != nullptr ? batch.map_blocks(selection->features.n_elem, mapping)
                              : mapping(batch.view_matrix());
}

}  // namespace

Stage::FittedStep Stage::fit_preprocessor(const PluginInstance& step) const {
  const auto spec = std::make_shared<PluginSpec>(*step.spec);
  spec->settings = step.settings;
  const Batch& samples = train_->samples().batch;
  const auto& role = spec->role<Preprocessor>();
  if (role.learn == nullptr) {
    const Transform apply = [spec](const Batch& batch) { return apply_fixed_steps(batch, {spec}); };
    return {apply, apply(samples)};
  }

  require_images(*spec, samples.format());
  const std::shared_ptr<const Coordinates> coordinates =
      train_->get_coordinates(CoordinateKind::kFeatures);
  const TrainingSet& training = coordinates->training();
  const Mapping mapping = call_plugin(*spec, [&] { return role.learn(training, spec->settings); });
  const auto* selection = mapping.target<KeptFeatures>();
  arma::mat train = call_plugin(*spec, [&] {
    return selection != nullptr ? map_batch(mapping, samples) : mapping(training.samples());
  });
  const Format format =
      infer_output_format(step, samples.format(), std::max<Index>(train.n_rows, 1));
  const auto to_checked_batch = [spec, format](arma::mat values, Index count) {
    call_plugin(*spec, [&] { check_output(values, format.features(), count, "samples"); });
    return Batch(format, std::move(values));
  };
  // The mapping may refer to the training set, which `coordinates` keeps alive.
  const Transform apply = [spec, coordinates, mapping, to_checked_batch](const Batch& batch) {
    return to_checked_batch(call_plugin(*spec, [&] { return map_batch(mapping, batch); }),
                            batch.size());
  };
  return {apply, to_checked_batch(std::move(train), samples.size()),
          selection != nullptr ? selection->features : arma::uvec()};
}

Stage::FittedStep Stage::fit_method(const PluginInstance& step, const Random& random) const {
  const Batch& samples = train_->samples().batch;
  const auto method = std::make_shared<const FittedMethod>(
      select_fit_settings(step, samples.size(), samples.format()),
      train_->get_coordinates(select_coordinates(step, {}, samples.size(), samples.format())),
      nullptr, random);
  Stopwatch::record_cost(method->cost.shared);
  Stopwatch::record_cost({make_shared_cost(method->cost.seconds)});
  const Format format = infer_output_format(step, samples.format(), method->count_dimensions(step));
  const auto truncate = [format](const arma::mat& features) {
    return Batch(format, features.head_rows(format.features()));
  };
  return {[method, truncate](const Batch& batch) { return truncate(method->transform(batch)); },
          truncate(method->gallery_features)};
}

StagePtr Stage::fit_step(const PluginInstance& step, const Random& random) const {
  const bool is_method = step.spec->plugin->kind() == Kind::kMethod;
  const auto [apply, train, selection] =
      is_method ? fit_method(step, random) : fit_preprocessor(step);
  const auto with_batch = [](const TrainingData& data, const Batch& batch) {
    return std::make_shared<const TrainingData>(data.samples().with_batch(batch));
  };
  auto next = std::make_shared<Stage>(
      with_batch(*train_, train),
      gallery_ ? with_batch(*gallery_, apply(gallery_->samples().batch)) : nullptr);
  next->transforms_ = transforms_;
  next->transforms_.push_back(apply);

  const bool is_reshaped = train.format().features() != train_->samples().batch.format().features();
  next->mixes_features_ = mixes_features_ || is_method || (is_reshaped && selection.empty());
  next->selected_features_ = selected_features_;
  if (!selection.empty() && !mixes_features_) {
    next->selected_features_ =
        selected_features_.empty() ? selection : selected_features_(selection);
  }
  return next;
}

Batch Stage::transform(Batch batch) const {
  for (const Transform& apply : transforms_) batch = apply(batch);
  return batch;
}

}  // namespace facelab
