#pragma once

// The stored description of a run's grid. A report needs no input other than the store.

#include <algorithm>

#include "common/domain/attribute.h"
#include "common/domain/split.h"
#include "common/support/dependencies.h"
#include "facelab/parameter.h"

namespace facelab {

struct DatasetInfo {
  Label label;
  std::string description;
  std::string fingerprint;
  std::string credit;
  bool is_synthetic = false;
  std::vector<std::string> classes;
  std::vector<std::string> sample_names;
  IndexList labels;  ///< For each sample, an index into `classes`.
  std::vector<std::string> warnings;
  bool is_image = false;
  bool are_classes_people = false;         ///< Whether each class is a person.
  std::vector<Attribute> attributes;       ///< Excludes the class.
  std::vector<std::string> feature_names;  ///< Empty for images.
  std::uint32_t positive_class = 1;        ///< An index into `classes`, if there are two.
  std::uint32_t no_face_count = 0;         ///< Photographs in which no face was detected.
  bool has_center_crops = false;           ///< Whether those are cropped, and not excluded.
};

struct NoiseInfo {
  Label label;
  std::string level;
  std::string level_name;
  std::vector<std::string> step_levels;  ///< The name of each step's level, as `label` has it.
  Key key;
  /// The index of the first noise with this key. All noises that change nothing share one key.
  std::uint32_t canonical_index = 0;
  IndexList scripts{};            ///< Indices into Manifest::scripts.
  bool higher_is_milder = false;  ///< See Noise::higher_is_milder.

  bool is_identity() const { return key == Key().with(Key()); }
};

struct PipelineInfo {
  Label preprocess;
  Label method;
  Label classifier;
  Key key;
  bool has_pictures = false;         ///< Whether the report shows pictures of this pipeline.
  std::string tuned_on{};            ///< `clean` or `noisy`, if `tune` chooses anything.
  IndexList scripts{};               ///< Indices into Manifest::scripts.
  bool is_fitted_for_pairs = false;  ///< Whether each fold of pairs has its own model.
  std::string fusion_rule{};         ///< `sum` or `cascade`; empty unless it is a fusion.
};

/// One script with one combination of settings (a variant), at one state of the files
/// that it reads. See supervisor/script_revisions.h.
struct ScriptRevision {
  std::string name;
  Key plugin;  ///< LoadedPlugin::contents.
  Key variant;
  Key salt{};  ///< Part of the key of each record that uses the variant.
  FileHashes data_files{};
};

/// The declaration of a measure plugin. See Measure, in facelab/measure.h.
struct MeasureInfo {
  std::string name;
  std::string title;
  Key key{};  ///< The hash of its code; zero if it is bundled.
  bool higher_is_better = true;
  bool needs_scores = false;
  bool needs_every_class = false;
  bool uses_positive_class = false;
  double minimum = 0;
  double maximum = 1;
};

/// The experiment file's `report` section.
struct ReportOptions {
  std::string title;
  std::vector<std::string> figures;
  std::vector<std::string> measures;
  std::vector<std::string> exports;
  bool details_for_all_conditions = false;
  double alpha = 0;
  std::string reference;  ///< The pipeline that every other one is tested against, if any.

  // The overview's layout.
  std::vector<std::string> rows{};
  std::vector<std::string> columns{};
  std::vector<std::string> panels{};
  std::string x{};
  Fields where{};

  std::vector<std::string> order{};
  std::vector<std::string> by{};
  std::string best_over{};
  double column_width = 84;  ///< In millimeters.
  double page_width = 170;
  double font_size = 9;   ///< In points.
  std::string width{};    ///< Of the overview figure: `column`, `page`, or empty for automatic.
  double target_fmr = 0;  ///< 0 if the clean threshold of pairs is the most accurate one.
  std::string worst_over{};
  std::string label{};  ///< What the LaTeX labels start with; empty for the default.
  bool shows_tuned_values_in_cells = false;  ///< Otherwise they have a table of their own.

  /// The canonical noises under which errors are pictured. Empty in formats 1 and 2, which have the
  /// first noise's among the pictures of the model.
  IndexList error_noises{};

  bool includes_figure(std::string_view figure) const;
  bool includes_export(std::string_view kind) const;
};

/// The grid indices of one record: one cell on one split.
struct ResultId {
  std::uint32_t split_set = 0;
  std::uint32_t split = 0;
  std::uint32_t noise = 0;
  std::uint32_t pipeline = 0;
};

/// The pictures and arrays to store in addition to a result's record.
struct ArtifactRequest {
  bool model = false;        ///< Basis images and the first two dimensions.
  bool probe = false;        ///< The first probe, with its noise.
  bool explanation = false;  ///< The scorer's pictures of that probe.
  bool basis = false;
  bool features = false;
  bool errors = false;  ///< The worst misclassified probes, or the hardest pairs.
  bool scores = false;

  bool any() const {
    return model || probe || explanation || basis || features || errors || scores;
  }
};

/// The format of the stores that this facelab writes. docs/long-runs.md lists the earlier ones.
inline constexpr int kStoreFormat = 3;

struct Manifest {
  int format = 1;          ///< The store format with which this run was written.
  std::string experiment;  ///< The text of run.yaml.
  std::string blas;
  std::uint32_t shard_index = 0;  ///< 1-based; 0 for a run that is not sharded.
  std::uint32_t shard_count = 0;
  bool is_shard_finished = false;
  ReportOptions report;
  std::vector<DatasetInfo> datasets;  ///< Those used only by `learn_on` come last.
  std::vector<SplitSet> split_sets;
  std::vector<NoiseInfo> noises;
  std::vector<PipelineInfo> pipelines;
  std::vector<std::string> split_files;  ///< The absolute paths of the split files read.
  std::vector<ScriptRevision> scripts;   ///< Empty in formats 1 and 2.

  std::vector<MeasureInfo> measures;  ///< The plugins among ReportOptions::measures.

  std::size_t cell_count() const { return split_sets.size() * noises.size() * pipelines.size(); }
  bool has_noise() const { return !std::ranges::all_of(noises, &NoiseInfo::is_identity); }
  bool is_first_of_dataset(std::size_t split_set) const {
    return split_set == 0 || split_sets[split_set].dataset != split_sets[split_set - 1].dataset;
  }

  /// Returns the indices into `scripts` of the variants that result `id` uses.
  IndexList get_script_indices(const ResultId& id) const;

  /// Returns the hash of everything that determines the record of result `id`.
  Key compute_record_key(const ResultId& id) const;
  /// Whether `export` or a measure requires the score matrices.
  bool stores_scores() const;

  ArtifactRequest get_artifact_request(const ResultId& id) const;
  /// Returns the key of the requested artifacts, and then those of the same with `errors` or
  /// `scores`, which serve as well.
  std::vector<Key> list_artifacts_keys(const ResultId& id) const;
  Key compute_artifacts_key(const ResultId& id) const { return list_artifacts_keys(id)[0]; }

  /// Equal for the shards of one experiment. Excludes the scripts' salts.
  Key compute_grid_key() const;
  /// Equal for runs that give the same report.
  Key compute_run_key() const;
  /// Returns the first hexadecimal digits of the run key, by which users identify a run.
  std::string compute_run_id() const { return compute_run_key().hex().substr(0, 8); }
};

}  // namespace facelab
