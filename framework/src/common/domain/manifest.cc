#include "common/domain/manifest.h"

#include "facelab/text.h"

#include <algorithm>
#include <utility>

namespace facelab {

bool ReportOptions::includes_figure(std::string_view figure) const {
  return figures.empty() || std::ranges::contains(figures, figure);
}

bool ReportOptions::includes_export(std::string_view kind) const {
  return std::ranges::contains(exports, kind);
}

IndexList Manifest::get_script_indices(const ResultId& id) const {
  IndexList indices = noises[id.noise].scripts;
  indices.append_range(pipelines[id.pipeline].scripts);
  return indices;
}

Key Manifest::compute_record_key(const ResultId& id) const {
  Key key = split_sets[id.split_set].get_split(id.split).key.with(noises[id.noise].key,
                                                                  pipelines[id.pipeline].key);
  for (const std::uint32_t i : get_script_indices(id)) key = key.with(scripts.at(i).salt);
  return key;
}

bool Manifest::stores_scores() const {
  return report.includes_export("scores") ||
         std::ranges::any_of(measures, &MeasureInfo::needs_scores);
}

ArtifactRequest Manifest::get_artifact_request(const ResultId& id) const {
  const SplitSet& split_set = split_sets[id.split_set];
  if (id.split >= split_set.splits.size()) return {};
  const bool has_pictures = pipelines[id.pipeline].has_pictures;
  const bool is_pictured = id.split == 0 && is_first_of_dataset(id.split_set) && has_pictures;
  const bool are_pairs_pictured =
      has_pictures && split_set.splits[id.split].repeat == 0 &&
      (is_first_of_dataset(id.split_set) || !split_sets[id.split_set - 1].has_pairs());
  const std::uint32_t noise = noises[id.noise].canonical_index;
  return {.model = is_pictured && noise == 0,
          .probe = is_pictured && id.pipeline == 0,
          .explanation = is_pictured && pipelines[id.pipeline].classifier.name.empty(),
          .basis = report.includes_export("bases"),
          .features = report.includes_export("features"),
          .errors = (split_set.has_pairs() ? are_pairs_pictured : is_pictured) &&
                    datasets[split_set.dataset].is_image &&
                    std::ranges::contains(report.error_noises, noise),
          .scores = stores_scores() && !split_set.has_pairs()};
}

std::vector<Key> Manifest::list_artifacts_keys(const ResultId& id) const {
  const ArtifactRequest request = get_artifact_request(id);
  std::vector keys = {compute_record_key(id).with(request.model, request.probe, request.explanation,
                                                  request.basis, request.features)};
  for (const auto& [part, is_requested] :
       {std::pair("errors", request.errors), std::pair("scores", request.scores)}) {
    for (const Key& key : is_requested ? std::exchange(keys, {}) : std::vector(keys))
      keys.push_back(key.with(part));
  }
  return keys;
}

Key Manifest::compute_grid_key() const {
  Key key = Key().with(report.includes_export("bases"), report.includes_export("features"));
  for (const SplitSet& split_set : split_sets) {
    for (std::size_t i = 0; i < split_set.count_all_splits(); ++i)
      key = key.with(split_set.get_split(i).key);
  }
  if (stores_scores()) key = key.with("scores");
  if (!report.error_noises.empty()) key = key.with(report.error_noises);
  for (const NoiseInfo& noise : noises) key = key.with(noise.key);
  for (const PipelineInfo& pipeline : pipelines) key = key.with(pipeline.key);
  return key;
}

Key Manifest::compute_run_key() const {
  Key key = compute_grid_key().with(experiment);
  if (format == 1) return key;
  for (const ScriptRevision& script : scripts) key = key.with(script.salt);
  for (const MeasureInfo& measure : measures) key = key.with(measure.key);
  for (const DatasetInfo& dataset : datasets) {
    for (const auto* names : {&dataset.classes, &dataset.sample_names}) {
      for (const std::string& name : *names) key = key.with(name);
    }
    for (const Attribute& attribute : dataset.attributes) {
      key = key.with(attribute.name, attribute.value_indices, join(attribute.values));
    }
  }
  return key;
}

}  // namespace facelab
