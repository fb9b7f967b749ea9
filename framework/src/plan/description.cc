#include "plan/description.h"

#include <set>

#include "common/support/machine.h"
#include "experiment/language.h"
#include "experiment/measure_reader.h"
#include "facelab/text.h"
#include "pipeline/corruption.h"
#include "pipeline/plugin_traits.h"
#include "plan/labels.h"
#include "plan/limits.h"
#include "plan/provenance.h"
#include "plan/script_variants.h"

namespace facelab {
namespace {

DatasetInfo describe_dataset(const DatasetSource& source, const Dataset& dataset) {
  DatasetInfo info;
  info.label = make_label(source.spec);
  const bool has_custom_name =
      source.spec.name != (source.card ? source.card->name : source.spec.type);
  if (source.card && !source.card->label.empty() && !has_custom_name)
    info.label.title = source.card->label;
  const Path path("path", "");
  if (!source.card && !has_custom_name && source.settings.has(path) &&
      !source.settings.maps.contains(path.name) && source.spec.swept.empty()) {
    info.label.title = (source.settings[path] / "").parent_path().stem();
  }
  const Collection::Attributes& first_attributes = dataset.sample_metadata[0].attributes;
  info.is_image = dataset.samples->format().is_image;
  info.are_classes_people = first_attributes.contains("person") &&
                            first_attributes.at("person") == first_attributes.at("class");
  info.description = dataset.describe();
  if (!dataset.skipped_files.empty()) {
    info.description +=
        fmt::format("; {} skipped", pluralize(dataset.skipped_files.size(), "file"));
  }
  if (!dataset.inferred_settings.empty())
    info.description += "; " + join(dataset.inferred_settings);
  info.feature_names = dataset.features.names;
  info.fingerprint = dataset.fingerprint.hex();
  if (source.card) info.credit = source.card->format_attribution();
  info.is_synthetic = dataset.is_synthetic;
  info.classes = dataset.classes;
  info.positive_class = dataset.positive_class;
  info.no_face_count = dataset.no_face_names.size();
  info.has_center_crops = dataset.has_center_crops;
  info.sample_names.reserve(dataset.size());
  for (const Collection::Sample& sample : dataset.sample_metadata)
    info.sample_names.push_back(sample.name);
  info.labels.assign(dataset.labels.begin(), dataset.labels.end());
  info.warnings = dataset.warnings;
  for (const auto& [name, first_value] : dataset.sample_metadata[0].attributes) {
    if (name != "class")
      info.attributes.push_back(extract_attribute(dataset.sample_metadata, name));
  }
  return info;
}

/// Covers every pair that `split` scores, for a fitted pipeline or another.
Key compute_pairs_key(const SplitSet& split_set, const Split& split) {
  Key key;
  for (const IndexList& folds :
       {IndexList{split.fold}, split_set.list_validation_folds(split, true),
        split_set.list_validation_folds(split, false)}) {
    for (const std::uint32_t fold : folds) {
      const PairList& pairs = split_set.get_pairs(split.repeat, fold);
      key = key.with(pairs.references, pairs.probes, pairs.is_genuine);
    }
  }
  return key;
}

void assign_split_keys(SplitSet& split_set, const std::vector<Dataset>& datasets,
                       std::uint64_t seed) {
  // Plugins can read the names of the classes, as an estimator with `class_weight` does.
  const auto compute_key = [](const Dataset& dataset) {
    Key key = dataset.fingerprint;
    for (const std::string& name : dataset.classes) key = key.with(name);
    return key;
  };
  const Key training_key =
      split_set.training_dataset != 0 ? compute_key(datasets[split_set.training_dataset]) : Key();
  const Key common_key =
      engine_key().with(seed, compute_key(datasets[split_set.dataset]), training_key,
                        split_set.reuses_samples, split_set.groups, split_set.excludes_duplicates);
  const auto compute_split_key = [&](const Split& split) {
    return common_key.with(split.repeat, split.fold, split.train, split.gallery, split.test,
                           split.unenrolled, split.unscored_duplicates);
  };
  for (Split& split : split_set.splits) {
    split.key = compute_split_key(split);
    if (split_set.has_pairs()) split.key = split.key.with(compute_pairs_key(split_set, split));
  }
  for (Split& split : split_set.permuted_splits)
    split.key = compute_split_key(split).with(split_set.permuted_labels[split.permutation - 1]);
}

std::vector<NoiseInfo> describe_noises(const std::vector<Chain>& chains) {
  std::vector<NoiseInfo> noises;
  std::map<Key, std::uint32_t> first_indices;
  for (const Chain& chain : chains) {
    NoiseInfo& info = noises.emplace_back();
    info.label = make_label(chain, format_noise_settings(chain));
    if (chain.empty()) info.label.name = "none";
    info.level = get_noise_level(chain);
    info.level_name = get_noise_level_name(chain);
    info.higher_is_milder = is_higher_level_milder(chain);
    for (const PluginSpecPtr& step : chain) {
      info.step_levels.push_back(get_parameter_prefix(step, chain) +
                                 std::string(step->role<Noise>().level));
    }
    info.key = Corruption(chain, Side::kTrain).key().with(Corruption(chain, Side::kTest).key());
    info.canonical_index = first_indices.emplace(info.key, noises.size() - 1).first->second;
  }
  return noises;
}

PipelineInfo describe_pipeline(const Pipeline& pipeline) {
  const bool tunes_on_noise =
      std::ranges::any_of(pipeline.list_leaves(), &Pipeline::tunes_on_noise);
  return {
      .preprocess =
          make_label(pipeline.preprocess, format_preprocess_settings(pipeline.preprocess)),
      .method = make_method_label(pipeline),
      .classifier = pipeline.classifier ? make_label(*pipeline.classifier) : Label(),
      .key = pipeline.compute_key(),
      .tuned_on = tunes_on_noise        ? "noisy"
                  : pipeline.is_tuned() ? "clean"
                                        : "",
      .is_fitted_for_pairs = is_fitted_for_pairs(pipeline),
      .fusion_rule = pipeline.is_fusion() ? pipeline.method->settings[language::kFusionRule] : ""};
}

/// Returns ReportOptions::error_noises: for each noise name, its first setting at each of `levels`
/// or, if that is empty, at its hardest level.
IndexList select_error_noises(const std::vector<NoiseInfo>& noises,
                              const std::vector<std::string>& levels) {
  constexpr std::size_t kMaxDefaultCount = 4;
  std::vector<std::pair<std::string, std::vector<const NoiseInfo*>>> families;
  std::vector<std::string> valid_levels;
  for (const NoiseInfo& noise : noises) {
    auto family = std::ranges::find_if(
        families, [&](const auto& other) { return other.first == noise.label.name; });
    if (family == families.end()) family = families.insert(family, {noise.label.name, {}});
    family->second.push_back(&noise);
    const std::string level = noise.is_identity() ? "clean" : noise.level;
    if (!level.empty() && !std::ranges::contains(valid_levels, level))
      valid_levels.push_back(level);
  }
  std::set<std::uint32_t> selected;
  for (const std::string& level : levels) {
    const auto matches = [&](const NoiseInfo* noise) {
      return level == "clean"
                 ? noise->is_identity()
                 : level == noise->level ||
                       (parse_number(level) && parse_number(level) == parse_number(noise->level));
    };
    bool is_found = false;
    for (const auto& [name, members] : families) {
      const auto found = std::ranges::find_if(members, matches);
      if (found != members.end()) selected.insert((*found)->canonical_index);
      is_found |= found != members.end();
    }
    if (!is_found)
      refuse("'errors_at' names '{}', which is no noise's level. Expected one of: {}.", level,
             join_truncated(valid_levels, 20));
  }
  for (const auto& [name, members] : families) {
    const NoiseInfo* hardest = *std::ranges::max_element(members, {}, [](const NoiseInfo* noise) {
      return std::pair(!noise->is_identity(),
                       parse_number(noise->level).value_or(0) * (noise->higher_is_milder ? -1 : 1));
    });
    if (levels.empty() && !hardest->is_identity() && selected.size() < kMaxDefaultCount)
      selected.insert(hardest->canonical_index);
  }
  return selected.empty() ? IndexList{0} : IndexList(std::from_range, selected);
}

/// Selects the pipelines whose models are visualized: the first few of each method.
void select_visualized_pipelines(std::vector<PipelineInfo>& pipelines) {
  constexpr int kMaxVisualizedCount = 32;
  constexpr int kMaxVisualizedPerMethod = 4;
  int visualized_count = 0;
  std::map<std::string, int> counts_by_method;
  for (PipelineInfo& pipeline : pipelines) {
    pipeline.has_pictures = ++counts_by_method[pipeline.method.name] <= kMaxVisualizedPerMethod &&
                            ++visualized_count <= kMaxVisualizedCount;
  }
}

ReportOptions read_report_options(const Experiment& experiment) {
  const Settings& settings = experiment.report;
  return {settings.find(language::kTitle).value_or(get_experiment_name(experiment.file)),
          settings[language::kFigures],
          settings[language::kMeasures],
          settings[language::kExport],
          settings.is(language::kDetails, "all"),
          settings[language::kAlpha],
          settings.find(language::kReference).value_or(""),
          settings[language::kRows],
          settings[language::kColumns],
          settings[language::kPanels],
          settings.find(language::kX).value_or(""),
          settings[language::kOverviewFilter],
          settings[language::kOrder],
          settings[language::kBy],
          settings.find(language::kBestOver).value_or(""),
          settings[language::kColumnWidth],
          settings[language::kPageWidth],
          settings[language::kFontSize],
          settings.find(language::kOverviewWidth).value_or(""),
          settings.find(language::kTargetFmr).value_or(0),
          settings.find(language::kWorstOver).value_or(""),
          settings.find(language::kLabel).value_or(""),
          settings.is(language::kTunedValues, "cells")};
}

}  // namespace

Manifest build_manifest(const Experiment& experiment, const std::vector<Dataset>& datasets,
                        std::vector<SplitSet> split_sets) {
  Manifest manifest;
  manifest.format = kStoreFormat;
  for (const std::vector<DatasetSource>* sources :
       {&experiment.sources, &experiment.training_sources}) {
    for (const DatasetSource& source : *sources) {
      manifest.datasets.push_back(describe_dataset(source, datasets[manifest.datasets.size()]));
    }
  }
  for (SplitSet& split_set : split_sets) assign_split_keys(split_set, datasets, experiment.seed);
  manifest.split_sets = std::move(split_sets);
  manifest.noises = describe_noises(experiment.noises);
  std::ranges::transform(experiment.pipelines, std::back_inserter(manifest.pipelines),
                         describe_pipeline);
  select_visualized_pipelines(manifest.pipelines);
  add_script_variants(experiment, manifest);
  manifest.report = read_report_options(experiment);
  for (const PluginSpecPtr& measure : experiment.measures)
    manifest.measures.push_back(describe_measure(*measure->plugin));
  try {
    manifest.report.error_noises =
        select_error_noises(manifest.noises, experiment.report[language::kErrorsAt]);
    check_stored_scores(manifest);
  } catch (const InputError& error) {
    refuse("{}:{}: {}", experiment.file.string(), experiment.resolved_tree.find("report")->line,
           error.what());
  }
  manifest.blas = describe_blas();
  for (const auto& [spec, protocol, training_dataset] : experiment.protocols) {
    for (const Parameter& parameter : protocol->parameters) {
      if (parameter.type != Parameter::Type::kPath || !spec.settings.has(parameter)) continue;
      manifest.split_files.push_back(
          std::filesystem::canonical(spec.settings[Path(parameter.name, "")]));
    }
  }
  check_fingerprints(experiment, manifest);
  manifest.experiment = format_run_yaml(experiment, manifest);
  return manifest;
}

}  // namespace facelab
