#pragma once

#include <algorithm>

#include "experiment/card.h"
#include "experiment/pipeline.h"
#include "experiment/protocol/protocol.h"

namespace facelab {

inline constexpr double kMaxCells = 1'000'000;

/// The specification of a dataset to load: its reader, and its card if the experiment names one.
struct DatasetSource {
  PluginSpec spec;  ///< The reader, with only the experiment's settings.
  std::shared_ptr<const Card> card;
  Settings settings;         ///< The card's settings, overridden by those of `spec`.
  PluginSpecPtr detector{};  ///< Null without `eyes: detect`.
  /// Values of the reader's own parameters that the host would take for its own, were they in
  /// `settings`.
  decltype(Settings::scalars) reader_only_settings{};
};

/// A protocol at one point of its sweeps.
struct ProtocolSpec {
  PluginSpec spec;
  const Protocol* protocol = nullptr;
  /// The `learn_on` dataset, as an index into Experiment::training_sources.
  std::optional<std::size_t> training_dataset{};

  bool accepts_group_by() const {
    return std::ranges::contains(protocol->parameters, kGroupBy.name, &Parameter::name);
  }
};

/// A validated experiment with its sweeps expanded. A cell of its grid is one combination of an
/// element of `sources`, `protocols`, `noises` and `pipelines`.
struct Experiment {
  std::filesystem::path file;
  std::uint64_t seed = 1;
  std::vector<DatasetSource> sources;
  std::vector<DatasetSource> training_sources;  ///< The `learn_on` datasets.
  std::vector<ProtocolSpec> protocols;
  std::vector<Chain> noises;  ///< An empty chain means no noise.
  std::vector<Pipeline> pipelines;
  Settings report;
  Chain measures;                      ///< The plugins among the report's measures.
  bool has_explicit_protocol = false;  ///< Whether the file has a `protocol` section.
  Node resolved_tree;                  ///< The YAML tree with all defaults filled in.
};

/// Returns the stem of `file`, or `experiment` for standard input.
std::string get_experiment_name(const std::filesystem::path& file);

/// Parses and validates `file` (`-` for standard input). Throws one InputError that lists all
/// errors.
Experiment read_experiment(const std::filesystem::path& file, Registry& registry,
                           const DataDirectory& data_directory);

/// Returns the source for the complete dataset of `card`. It is read from `location`, unless the
/// card specifies a path.
DatasetSource make_card_source(const Card& card, Registry& registry,
                               const std::filesystem::path& location);

/// Makes `source.settings` what the host is to apply, and sets `source.detector`.
void resolve_source(DatasetSource& source, Registry& registry);

/// Returns the eye detector that a dataset's `settings` select, or null without `eyes: detect`.
PluginSpecPtr make_detector_spec(const Settings& settings, Registry& registry);

}  // namespace facelab
