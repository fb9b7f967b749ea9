#include "plan/applicability.h"

#include <ranges>

#include "data/call_plugin.h"
#include "experiment/language.h"
#include "pipeline/plugin_traits.h"

namespace facelab {
namespace {

/// Noise is computed in single precision, which cannot represent small variations around a large
/// offset.
void check_precision(const Dataset& dataset, const PluginSpec& noise, const DatasetSource& source) {
  // The maximum ratio of offset to range. It keeps the rounding error below 1e-4 of the range.
  constexpr double kMaxOffsetRatio = 1e3;
  const arma::mat& values = dataset.samples->values();
  const arma::vec ranges = arma::range(values, 1);
  const arma::uvec offset_features =
      arma::find(ranges > 0 && arma::abs(values.col(0)) > kMaxOffsetRatio * ranges, 1);
  if (offset_features.empty()) return;
  refuse(
      "{}: {} works in single precision, but feature {} of '{}' varies by only {:.3g} around "
      "{:.3g}. "
      "Subtract that offset from the data.",
      noise.location, noise.type, offset_features[0] + 1, source.spec.name,
      ranges[offset_features[0]], values(offset_features[0], 0));
}

/// `format` is that of the images that `network`, an `extract` step, receives.
void check_network_input(const PluginInstance& network, const Format& format, Dataset& dataset,
                         const DatasetSource& source, bool is_gray_requested) {
  const PluginSpec& spec = *network.spec;
  const auto& get_input_format = spec.role<Preprocessor>().get_input_format;
  Format input = format;
  input.channels = 3;
  try {
    if (get_input_format) input = get_input_format(format, network.settings);
  } catch (const Declined&) {
    return;  // Its cells are skipped, with this reason.
  } catch (const std::exception& error) {
    refuse("{}: {}: {}.", spec.location, spec.type, error.what());
  }
  if (input.channels > format.channels && dataset.has_discarded_color && !is_gray_requested) {
    refuse(
        "{}: {} takes three channels, and '{}' has color images, which are converted to gray by "
        "default. Give the dataset 'color: rgb', or 'color: gray' if that is intended.",
        spec.location, spec.type, source.spec.name);
  }
  constexpr Index kArcfaceSide = 112;
  std::string warning;
  if (input.width != format.width || input.height != format.height) {
    warning = fmt::format("{} resizes the images from {}x{} to its input's {}x{}", spec.type,
                          format.width, format.height, input.width, input.height);
  } else if (input.width == kArcfaceSide && input.height == kArcfaceSide && dataset.is_aligned &&
             !source.settings.has(language::kTemplate)) {
    warning = spec.type + " receives faces that are aligned by the default 'template: eyes'";
  } else {
    return;
  }
  warning += fmt::format(
      ". A face network loses much of its accuracy without the alignment that it was trained on, "
      "usually {{align: {}x{}, template: arcface, eyes: detect}}",
      input.width, input.height);
  if (!std::ranges::contains(dataset.warnings, warning)) dataset.warnings.push_back(warning);
}

/// Checks the first step of `steps` that extracts features from color, with each of its candidates.
void check_color_step(const Chain& steps, Dataset& dataset, const DatasetSource& source) {
  Format format = dataset.samples->format();
  bool is_gray_requested = source.settings.has(language::kColor);
  for (const PluginSpecPtr& spec : steps) {
    const auto* role = spec->find_role<Preprocessor>();
    if (role == nullptr || !format.is_image) return;
    const std::vector<Settings> candidates = spec->list_candidates();
    if (role->extract != nullptr) {
      for (const Settings& settings : candidates) {
        if (role->accepts_color)
          check_network_input({spec.get(), settings}, format, dataset, source, is_gray_requested);
      }
      return;
    }
    Format color_format = format;
    color_format.channels = 3;
    is_gray_requested |= infer_filtered_shape(*spec, candidates[0], color_format).channels == 1;
    format = infer_filtered_shape(*spec, candidates[0], format);
  }
}

}  // namespace

void check_applicability(const Experiment& experiment, Dataset& dataset,
                         const DatasetSource& source) {
  const Format& format = dataset.samples->format();
  const auto check_is_image = [&](const PluginSpec& spec, const char* hint = "") {
    if (format.is_image) return;
    refuse("{}: {} requires images, so it does not apply to '{}', which is a table.{}",
           spec.location, spec.type, source.spec.name, hint);
  };
  const auto leaves = experiment.pipelines | std::views::transform(&Pipeline::list_leaves);
  std::vector<Chain> noises = experiment.noises;
  for (const Pipeline& pipeline : leaves | std::views::join) {
    std::ranges::transform(pipeline.augment, std::back_inserter(noises), &Augmentation::noise);
  }
  for (const Chain& noise : noises) {
    for (const PluginSpecPtr& step : noise) {
      const auto& role = step->role<Noise>();
      if (role.corrupt == nullptr || role.corrupt_row != nullptr) continue;
      if (role.needs_images) check_is_image(*step, " Noises for tables: gaussian, label-flip.");
      if (!format.is_image) check_precision(dataset, *step, source);
    }
  }
  for (const Pipeline& pipeline : leaves | std::views::join) {
    const PluginSpec* extractor = nullptr;
    for (const PluginSpecPtr& spec : pipeline.list_specs()) {
      if (spec == pipeline.classifier) continue;
      if (needs_images(*spec)) check_is_image(*spec);
      if (needs_images(*spec) && extractor != nullptr) {
        refuse("{}: {} requires images, but comes after {}, which outputs features.",
               spec->location, spec->type, extractor->type);
      }
      const auto* step = spec->find_role<Preprocessor>();
      if (step == nullptr || step->extract != nullptr) extractor = spec.get();
    }
    check_color_step(pipeline.preprocess, dataset, source);
  }
}

}  // namespace facelab
