#include "pipeline/plugin_traits.h"

#include <ranges>

#include "facelab/discriminant.h"
#include "facelab/text.h"

namespace facelab {
namespace {

bool needs_fitting(const PluginSpecPtr& step) {
  const auto* role = step->find_role<Preprocessor>();
  return role == nullptr || role->learn != nullptr || !step->tuned.empty();
}

/// Whether `count` components of samples that have span coordinates cost less than those do. With
/// far more features than samples, the passes over the features cost more than all components.
bool can_avoid_span(Index count, Index sample_count, const Format& format) {
  return prefers_truncation(count, sample_count) && format.features() < 16 * sample_count;
}

/// Whether `method` uses so few principal components that the others are not worth computing.
bool uses_few_components(const PluginInstance& method, Index sample_count, const Format& format) {
  const auto& role = method.spec->role<Method>();
  // A value that the method proposes is one of many, which share the full decomposition.
  const bool sets_pca_dimensions =
      method.spec->settings.has(kPcaDimensions) ||
      std::ranges::contains(method.spec->tuned | std::views::keys, kPcaDimensions.name);
  if (!role.is_cheaper_narrow && !sets_pca_dimensions) return false;
  const auto value =
      method.settings.scalars.find(role.is_cheaper_narrow ? role.nested : kPcaDimensions.name);
  const double count =
      value == method.settings.scalars.end() ? 0 : parse_number(value->second).value_or(0);
  return count >= 1 && count < static_cast<double>(sample_count) &&
         can_avoid_span(static_cast<Index>(count), sample_count, format);
}

/// Whether `method` scores from no more than moments and blocks of samples, and span coordinates
/// would cost a large decomposition to save few dimensions.
bool is_faster_on_features(const PluginInstance& method, Index sample_count, const Format& format) {
  const auto& role = method.spec->role<Method>();
  if (role.output != Method::Output::kScores || role.needs == nullptr || sample_count < 512 ||
      format.features() >= 4 * sample_count)
    return false;
  const JobSize size{.samples = static_cast<double>(sample_count),
                     .coordinates = static_cast<double>(format.features()),
                     .classes = 2,
                     .largest_class = 1,
                     .format = format};
  return role.needs(size, method.settings).asks == MemoryNeeds::Asks::kMeans;
}

}  // namespace

CoordinateKind select_coordinates(const PluginInstance& method, const PluginInstance& classifier,
                                  Index sample_count, const Format& format) {
  const auto& role = method.spec->role<Method>();
  if (!has_span(sample_count, format) || !role.invariant(method.settings) ||
      uses_few_components(method, sample_count, format) ||
      is_faster_on_features(method, sample_count, format))
    return CoordinateKind::kFeatures;
  if (role.output != Method::Output::kSamples) return CoordinateKind::kPrincipalSpan;
  return classifier.spec->role<Classifier>().invariant(classifier.settings)
             ? CoordinateKind::kAnySpan
             : CoordinateKind::kFeatures;
}

PluginInstance with_max_dimensions(const PluginInstance& method) {
  const std::string_view nested = method.spec->role<Method>().nested;
  const Settings& settings = method.settings;
  return {method.spec, settings.scalars.contains(nested) ? settings.with(nested, "all") : settings};
}

PluginInstance select_fit_settings(const PluginInstance& method, Index sample_count,
                                   const Format& format) {
  const auto& role = method.spec->role<Method>();
  const Settings& settings = method.settings;
  const std::optional<Index> requested =
      role.is_cheaper_narrow ? find_count(settings, Integer(role.nested, "")) : std::nullopt;
  if (!requested || *requested >= sample_count) return with_max_dimensions(method);
  const Index count = round_component_count(*requested);
  if (has_span(sample_count, format) ? !can_avoid_span(count, sample_count, format)
                                     : 2 * count > sample_count)
    return with_max_dimensions(method);
  return {method.spec, settings.with(role.nested, std::to_string(count)), true};
}

Format infer_filtered_shape(const PluginSpec& step, const Settings& settings, const Format& input) {
  const auto* role = step.find_role<Preprocessor>();
  return role != nullptr && role->get_output_format ? role->get_output_format(input, settings)
                                                    : input;
}

std::optional<std::string> find_reason_to_skip_pairs(const Pipeline& pipeline) {
  if (!pipeline.classifier)
    return pipeline.method->type + " only scores enrolled classes, so it cannot compare pairs";
  if (pipeline.classifier->role<Classifier>().make_pair_scorer) return std::nullopt;
  return fmt::format("the classifier {} cannot compare pairs; use nearest-neighbor",
                     pipeline.classifier->type);
}

bool is_fitted_for_pairs(const Pipeline& pipeline) {
  if (find_reason_to_skip_pairs(pipeline)) return false;
  const PluginSpec& classifier = *pipeline.classifier;
  return pipeline.is_tuned() || !get_fitted_steps(pipeline.preprocess).empty() ||
         pipeline.method->role<Method>().output != Method::Output::kSamples ||
         classifier.role<Classifier>().pairs_need_training(classifier.settings);
}

Format infer_output_format(const PluginInstance& step, const Format& input, Index feature_count) {
  const auto* role = step.spec->find_role<Preprocessor>();
  if (role != nullptr && (role->filter != nullptr || role->rescale != nullptr)) {
    const Format output = infer_filtered_shape(*step.spec, step.settings, input);
    return role->keeps_bytes ? output : output.without_range();
  }
  const bool keeps_shape =
      role != nullptr && role->learn != nullptr && feature_count == input.features();
  Format output = keeps_shape ? input.without_range() : Format{.width = feature_count};
  output.has_one_scale =
      role != nullptr ? role->has_one_scale : step.spec->role<Method>().has_one_scale;
  return output;
}

Chain get_fixed_steps(const Chain& preprocess) {
  return {preprocess.begin(), std::ranges::find_if(preprocess, needs_fitting)};
}

Key compute_fixed_steps_key(const Pipeline& pipeline) {
  return compute_chain_key(get_fixed_steps(pipeline.preprocess));
}

Chain get_fitted_steps(const Chain& preprocess) {
  return {std::ranges::find_if(preprocess, needs_fitting), preprocess.end()};
}

bool may_use_gram(const Chain& preprocess) {
  const Chain steps = get_fitted_steps(preprocess);
  return steps.empty() || steps[0]->plugin->kind() == Kind::kMethod;
}

bool should_stream_scores(const Pipeline& pipeline, double class_count, double probe_count) {
  // Without a classifier the probes are scored twice, so more memory is spent to avoid that.
  const double max_retained_count = pipeline.classifier ? 1 << 25 : 1 << 27;
  return class_count >= 256 && class_count * probe_count > max_retained_count;
}

Index get_probe_block_size(Index training_size, Index feature_count) {
  constexpr Index kMaxValueCount = 1 << 24;  // In the block's features, and in its Gram matrix.
  constexpr Index kGranularity = 512;  // Its multiples and halves divide evenly among threads.
  // A matrix product with fewer probes would spend much of its time on reading the gallery.
  const Index count =
      std::max(kMaxValueCount / training_size, std::min<Index>(feature_count / 2, 256));
  const Index rounded =
      count < kGranularity ? std::bit_ceil(count) : count / kGranularity * kGranularity;
  return std::clamp<Index>(std::min(rounded, kMaxValueCount / feature_count), 64, 2048);
}

}  // namespace facelab
