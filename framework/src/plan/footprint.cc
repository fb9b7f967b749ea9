#include "plan/footprint.h"

#include "data/call_plugin.h"
#include "pipeline/batch_extraction.h"
#include "pipeline/plugin_traits.h"

namespace facelab {
namespace {

/// The plugin's declared needs, or the default that NeedsFunction documents.
MemoryNeeds get_needs(const PluginInstance& plugin, const JobSize& size) {
  const PluginSpec& spec = *plugin.spec;
  const NeedsFunction& needs = spec.find_role<Method>() != nullptr ? spec.role<Method>().needs
                               : spec.find_role<Classifier>() != nullptr
                                   ? spec.role<Classifier>().needs
                                   : spec.role<Preprocessor>().needs;
  if (needs == nullptr) return {.working = 2 * size.of_samples() + size.of_probes()};
  return call_plugin(spec, [&] { return needs(size, plugin.settings); });
}

/// `count`, or the value of the method's `nested` parameter if that is smaller.
double limit_dimensions(const PluginInstance& method, double count) {
  const Integer nested(method.spec->role<Method>().nested, "");
  const Settings& settings = method.settings;
  return settings.has(nested) && !settings.is(nested, "all")
             ? std::min(count, static_cast<double>(settings[nested]))
             : count;
}

/// The samples that one plugin of a pipeline is fitted to.
struct FitInput {
  JobSize size;  ///< With the features as coordinates.
  bool is_bytes;
  bool has_gallery;
  Key key;  ///< Of the steps that made them.
};

/// Bounds one fit in `kind` coordinates: the plugin's needs, its training set and a block of its
/// probes. Adds them to `footprint`, and returns the number of features that the plugin makes.
double add_fit(const PluginInstance& plugin, const FitInput& input, CoordinateKind kind,
               Footprint& footprint) {
  using enum MemoryNeeds::Asks;
  const bool is_span = kind != CoordinateKind::kFeatures;
  const bool is_plain_bytes = input.is_bytes && Samples::fits_bytes(input.size.format);
  JobSize size = input.size;
  if (is_span) size.coordinates = size.samples + 1;
  size.has_fast_gram = kind == CoordinateKind::kAnySpan ? size.format.suits_inner_products()
                                                        : is_plain_bytes && !is_span;
  const MemoryNeeds needs = get_needs(plugin, size);

  double retained = 0;
  double transient = 0;
  if (needs.asks == kGram && size.has_fast_gram) {
    // Each thread gathers the samples that it multiplies, unless they are bytes.
    transient =
        needs.working +
        (input.is_bytes ? 0 : size.threads * input.size.of_samples() + input.size.of_probes());
  } else {
    const bool decomposes = is_span || needs.asks > kSamples;
    if (decomposes) check_eigen_order(size.rank());
    const bool is_tall = size.samples > size.coordinates;
    const bool stays_bytes =
        is_span ? input.is_bytes
                : is_plain_bytes && (needs.asks == kMeans || (needs.asks == kAxes && is_tall));
    // The features as doubles; then the Gram or scatter matrix, its eigenvectors and the scores.
    const double doubles = stays_bytes ? 0 : input.size.of_samples() + input.size.of_probes();
    retained = doubles + size.of_probes() + 2 * JobSize::matrix(size.coordinates, size.classes);
    if (decomposes) {
      retained += is_span ? 4 * size.of_square() + 2 * size.of_probes()
                          : 2 * size.of_square() + (stays_bytes ? 0 : size.of_samples());
      transient = 2 * size.of_square() + std::max(2 * doubles, size.of_samples() / sizeof(double));
    }
  }

  const auto* method = plugin.spec->find_role<Method>();
  double feature_count =
      needs.features.value_or(method != nullptr ? size.rank() : size.coordinates);
  double model = needs.kept;
  const bool is_on_gallery =
      input.has_gallery && (method != nullptr ? method->output != Method::Output::kFeatures
                                              : plugin.spec->find_role<Classifier>() != nullptr);
  const bool makes_features = method != nullptr && method->output == Method::Output::kFeatures;
  if (makes_features) {
    feature_count = limit_dimensions(plugin, feature_count);
    // The features of the gallery and of the probes, and a basis in its primal and dual forms.
    const double basis = method->nested.empty() ? 0 : (is_span ? 2 : 1) * size.coordinates;
    model += JobSize::matrix(feature_count, size.samples + size.probes + basis);
  }
  footprint.merge(
      {.data = {{input.key.with(std::to_underlying(kind), is_on_gallery), retained}},
       .models = {{input.key.with(plugin.spec->tuned.empty() ? plugin.key()
                                                             : plugin.spec->compute_key()),
                   model}},
       .transient = std::max(transient, needs.working),
       .has_proposals = method != nullptr && method->propose != nullptr && needs.proposes});
  return feature_count;
}

/// Adds a step, or a method, with its most expensive candidate of `tune`. Returns its output.
FitInput add_step(const PluginSpec& spec, const FitInput& input, Footprint& footprint) {
  const auto sample_count = static_cast<Index>(input.size.samples);
  const Format& format = input.size.format;
  const auto* preprocessor = spec.find_role<Preprocessor>();
  FitInput output{input.size, false, input.has_gallery, input.key.with(spec.compute_key())};
  output.size.coordinates = -1;
  for (const Settings& settings : spec.list_candidates()) {
    const PluginInstance step{&spec, settings};
    double count = input.size.coordinates;
    if (preprocessor == nullptr) {
      count = limit_dimensions(
          step, add_fit(select_fit_settings(step, sample_count, format), input,
                        select_coordinates(step, {}, sample_count, format), footprint));
    } else if (preprocessor->learn != nullptr || preprocessor->extract != nullptr) {
      // The host passes all the training samples, as doubles, through the step's mapping.
      count = add_fit(step, {input.size, false, input.has_gallery, input.key},
                      CoordinateKind::kFeatures, footprint);
    }
    const Format step_format = infer_output_format(step, format, static_cast<Index>(count));
    if (static_cast<double>(step_format.features()) <= output.size.coordinates) continue;
    output.size.coordinates = static_cast<double>(step_format.features());
    output.size.format = step_format;
  }
  return output;
}

/// Each of the five inner folds keeps its own data, for its training samples and its probes. The
/// folds share a Gram matrix, and score all their probes at once. `size` is that of the method's
/// input, and `feature_count` that of the fixed steps' output.
void add_inner_folds(const JobSize& size, double feature_count, double labeled_count,
                     double class_count, Footprint& footprint) {
  constexpr double kFoldCount = 5;
  Footprint folds;
  for (const auto& [key, bytes] : footprint.data)
    folds.data[key.with("folds")] = kFoldCount * bytes;
  folds.data[Key().with("folds")] =
      JobSize::matrix(2 * std::min(size.samples, feature_count), labeled_count);
  folds.transient = footprint.transient +
                    JobSize::matrix(2 * (class_count + size.rank()), size.samples / kFoldCount);
  footprint.merge(folds);
}

}  // namespace

void Footprint::merge(const Footprint& other) {
  for (const auto& [key, bytes] : other.data) data[key] = std::max(data[key], bytes);
  for (const auto& [key, bytes] : other.models) models[key] = std::max(models[key], bytes);
  transient = std::max(transient, other.transient);
  has_proposals |= other.has_proposals;
}

double Footprint::compute_total() const {
  double total = transient;
  for (const auto& [key, bytes] : data) total += bytes;
  for (const auto& [key, bytes] : models) total += bytes;
  return total;
}

PreprocessedSize estimate_fixed_steps(const Pipeline& pipeline, const Format& format,
                                      double sample_count, double thread_count) {
  PreprocessedSize result{format, Samples::fits_bytes(format)};
  double input_bytes = 0;
  for (const PluginSpecPtr& step : get_fixed_steps(pipeline.preprocess)) {
    const auto& role = step->role<Preprocessor>();
    const auto input_count = static_cast<double>(result.format.features());
    double feature_count = input_count;
    double working = 0;
    if (role.extract != nullptr) {
      const std::optional<BatchTraits>& traits = step->plugin->batch_traits;
      const double block_size =
          traits ? std::min<double>(traits->batch_size, sample_count) : kExtractionBlockSize;
      const MemoryNeeds needs =
          get_needs({step.get(), step->settings},
                    {block_size, input_count, 1, 1, block_size, 1, result.format});
      feature_count = needs.features.value_or(input_count);
      const bool takes_bytes =
          traits && traits->extract_from_bytes != nullptr && Samples::fits_bytes(result.format);
      const double block_bytes = block_size * input_count * (takes_bytes ? 1 : sizeof(double)) +
                                 JobSize::matrix(feature_count, block_size);
      working = traits && traits->is_single_process
                    ? needs.working + kPipelinedBatchCount * block_bytes
                    : thread_count * (needs.working + block_bytes);
      result.model_bytes += needs.kept;
    }
    result.format = infer_output_format({step.get(), step->settings}, result.format,
                                        static_cast<Index>(feature_count));
    if (result.is_bytes && role.rescale != nullptr) continue;
    result.is_bytes = Samples::fits_bytes(result.format);
    const double output_bytes = sample_count * Samples::bytes_per_sample(result.format);
    result.bytes = std::max(result.bytes, input_bytes + output_bytes + working);
    input_bytes = output_bytes;
  }
  return result;
}

Footprint estimate_footprint(const Pipeline& pipeline, const JobShape& shape, double thread_count) {
  const double block_size = std::min(
      shape.probe_count, static_cast<double>(get_probe_block_size(
                             static_cast<Index>(std::max(shape.train_count, shape.gallery_count)) /
                                 (1 + pipeline.count_copies()),
                             shape.format.features())));
  const bool has_pairs = shape.paired_count > 0;
  const bool is_fitted = !has_pairs || is_fitted_for_pairs(pipeline);
  const double labeled_count = is_fitted ? shape.train_count + shape.gallery_count : 0;

  const bool is_streamed =
      !has_pairs && should_stream_scores(pipeline, shape.class_count, shape.probe_count);

  // The samples that the job corrupts or augments, and so preprocesses, by itself.
  const double copy_count =
      (is_streamed ? shape.probe_count : std::max(block_size, shape.paired_count)) +
      (shape.corrupts_training ? labeled_count : 0) +
      (pipeline.count_copies() > 0 ? labeled_count : 0);
  const PreprocessedSize fixed =
      estimate_fixed_steps(pipeline, shape.format, copy_count, thread_count);
  const double copy_bytes = copy_count * Samples::bytes_per_sample(shape.format) + fixed.bytes;
  if (!is_fitted) {
    constexpr double kBlockBytes = 8e6;  // Of pairs, as doubles, and the scorer's temporaries.
    return {.data = {{Key().with("copies"), copy_bytes}}, .transient = thread_count * kBlockBytes};
  }

  const double sample_count = std::max(shape.train_count, shape.gallery_count);
  FitInput input{{sample_count, static_cast<double>(fixed.format.features()),
                  std::min(shape.class_count, sample_count),
                  std::ceil(shape.largest_class_fraction * sample_count), block_size, thread_count,
                  fixed.format},
                 fixed.is_bytes,
                 shape.gallery_count > 0,
                 Key()};
  Footprint footprint;
  for (const PluginSpecPtr& step : get_fitted_steps(pipeline.preprocess)) {
    input = add_step(*step, input, footprint);
    footprint.data[input.key.with("output")] =
        JobSize::matrix(input.size.coordinates, labeled_count + block_size);
  }
  // Steps are held for the whole job.
  footprint.data.merge(footprint.models);

  const PluginSpec& method = *pipeline.method;
  const bool is_identity = method.role<Method>().output == Method::Output::kSamples;
  const FitInput gallery = is_identity ? input : add_step(method, input, footprint);
  Key cell = method.compute_key();
  if (pipeline.classifier) {
    cell = cell.with(pipeline.classifier->compute_key());
    for (const Settings& settings : pipeline.classifier->list_candidates()) {
      const PluginInstance classifier{pipeline.classifier.get(), settings};
      const CoordinateKind kind =
          is_identity ? select_coordinates({&method, method.list_candidates()[0]}, classifier,
                                           static_cast<Index>(sample_count), input.size.format)
                      : CoordinateKind::kFeatures;
      Footprint fit;
      add_fit(classifier, gallery, kind, fit);
      // A method's features live only as long as the method.
      if (!is_identity) fit.models.merge(fit.data);
      footprint.merge(fit);
    }
  }

  footprint.data[Key().with("copies")] = copy_bytes;
  // Pairs have no class scores, and are tuned without inner folds.
  if (has_pairs) {
    const bool stays_bytes = is_identity && input.is_bytes;
    footprint.transient +=
        stays_bytes ? 0 : JobSize::matrix(gallery.size.coordinates, 2 * shape.paired_count);
    return footprint;
  }

  // Verification holds the scores of all blocks of probes until the last, unless it streams.
  const bool has_blocks = block_size < shape.probe_count && !is_streamed;
  footprint.models[cell] = has_blocks ? JobSize::matrix(shape.class_count, shape.probe_count) : 0;
  footprint.transient += JobSize::matrix(2 * shape.class_count, block_size) +
                         JobSize::matrix(2 * input.size.coordinates, shape.gallery_count);

  if (shape.stores_scores) {
    // Both kinds of scores, and their copies on the way to the store.
    const double matrices = JobSize::matrix(2 * shape.class_count, shape.probe_count);
    footprint.models[cell] += 2 * matrices;
    footprint.transient += 6 * matrices;
  }

  if (pipeline.is_tuned() || shape.is_fusion_member || footprint.has_proposals)
    add_inner_folds(input.size, static_cast<double>(fixed.format.features()), labeled_count,
                    shape.class_count, footprint);
  return footprint;
}

}  // namespace facelab
