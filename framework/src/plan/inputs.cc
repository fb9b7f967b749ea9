#include "plan/inputs.h"

#include "common/matrix_conversions.h"
#include "experiment/language.h"
#include "facelab/text.h"
#include "pipeline/plugin_traits.h"
#include "plan/applicability.h"
#include "plan/grouping.h"
#include "plan/labels.h"
#include "plan/limits.h"
#include "plan/permutations.h"
#include "plan/probe_checks.h"

namespace facelab {
namespace {

void check_same_format(const Dataset& dataset, const Dataset& training_dataset) {
  const Format& format = dataset.samples->format();
  Format training_format = training_dataset.samples->format();
  training_format.has_one_scale = format.has_one_scale;  // It selects only how sums are computed.
  if (format == training_format) {
    const auto [name, training_name] =
        std::ranges::mismatch(dataset.features.names, training_dataset.features.names);
    if (name == dataset.features.names.end() ||
        dataset.features.unnamed_feature_count + training_dataset.features.unnamed_feature_count >
            0)
      return;
    refuse(
        "'learn_on' has the feature '{}' where this dataset has '{}'. They must have the same "
        "features, in the same order.",
        *training_name, *name);
  }
  const bool differ_in_size =
      format.width != training_format.width || format.height != training_format.height;
  refuse("'learn_on' has {}, but this dataset has {}. {}", training_dataset.describe(),
         dataset.describe(),
         !format.is_image || !training_format.is_image ? "They must have the same features."
         : differ_in_size ? fmt::format("Add 'resize: {}x{}' to it.", format.width, format.height)
                          : "Their images must have the same bit depth and 'white'.");
}

/// The index in `Inputs::datasets` of the protocol's `learn_on` dataset; 0 if it has none.
std::size_t get_learn_on_index(const Experiment& experiment, const ProtocolSpec& protocol) {
  return protocol.training_dataset ? experiment.sources.size() + *protocol.training_dataset : 0;
}

bool excludes_duplicates(const DatasetSource& source, const Dataset& dataset) {
  return source.settings.is(language::kCopies, "skip") ||
         (dataset.samples->format().is_image && !source.settings.is(language::kCopies, "keep"));
}

std::optional<std::filesystem::path> find_card_pair_file(const DatasetSource& source) {
  return source.card ? source.card->find_pair_file(source.settings[Path("path", "")])
                     : std::nullopt;
}

/// Splits dataset `index`, with at most `max_repeats` repeats if the protocol has that parameter.
/// `relabeled`, if not null, replaces its metadata.
std::vector<SplitSet> split_dataset(const Experiment& experiment, const Inputs& inputs,
                                    std::size_t index, const ProtocolSpec& protocol,
                                    const DefaultGrouping& grouping, Index max_repeats,
                                    const DatasetMetadata* relabeled = nullptr) {
  const DatasetSource& source = experiment.sources[index];
  const Dataset& dataset = inputs.datasets[index];
  const Dataset* training_dataset = protocol.training_dataset
                                        ? &inputs.datasets[get_learn_on_index(experiment, protocol)]
                                        : nullptr;
  try {
    if (training_dataset != nullptr) check_same_format(dataset, *training_dataset);
    Settings settings = grouping.resolve_settings(protocol);
    if (settings.find(kRepeats).value_or(0) > max_repeats)
      settings = settings.with(kRepeats.name, std::to_string(max_repeats));
    std::vector<SplitSet> split_sets = protocol.protocol->split(
        {relabeled != nullptr ? *relabeled : dataset, make_label(source.spec), settings,
         Random(experiment.seed), training_dataset, excludes_duplicates(source, dataset),
         find_card_pair_file(source),
         std::ranges::any_of(experiment.pipelines, is_fitted_for_pairs)});
    for (SplitSet& split_set : split_sets)
      split_set.groups = to_index_list(dataset.compute_group_indices(split_set.group_by));
    return split_sets;
  } catch (const InputError& error) {
    refuse("{}: on {}: {}", protocol.spec.location, source.spec.name, error.what());
  }
}

void permute_labels(const Experiment& experiment, const Inputs& inputs,
                    const ProtocolSpec& protocol, const DefaultGrouping& grouping,
                    const Dataset* training_dataset, SplitSet& split_set) {
  const Index count = protocol.spec.settings.find(kPermutations).value_or(0);
  if (count == 0 || split_set.splits.empty()) return;
  const Dataset& dataset = inputs.datasets[split_set.dataset];
  DatasetMetadata relabeled = static_cast<const DatasetMetadata&>(dataset);
  const Resplit resplit = [&](const arma::uvec& labels) {
    relabeled.labels = labels;
    return split_dataset(experiment, inputs, split_set.dataset, protocol, grouping,
                         std::numeric_limits<Index>::max(), &relabeled)[0]
        .splits;
  };
  const bool draws_splits = protocol.accepts_group_by();
  try {
    add_permutations(split_set, CombinedLabels(dataset, training_dataset), dataset.size(), count,
                     Random(experiment.seed).branch("permutations"),
                     draws_splits ? resplit : nullptr);
  } catch (const InputError& error) {
    refuse("{}: {}", protocol.spec.location, error.what());
  }
}

/// Appends the split sets of dataset `index` under `protocol` to `inputs`.
void add_split_sets(const Experiment& experiment, std::size_t index, const ProtocolSpec& protocol,
                    const DefaultGrouping& grouping, Inputs& inputs) {
  const DatasetSource& source = experiment.sources[index];
  Dataset& dataset = inputs.datasets[index];
  const std::size_t training_index = get_learn_on_index(experiment, protocol);
  const Dataset* training_dataset =
      protocol.training_dataset ? &inputs.datasets[training_index] : nullptr;
  std::vector<SplitSet> split_sets = split_dataset(experiment, inputs, index, protocol, grouping,
                                                   std::numeric_limits<Index>::max());
  for (SplitSet& split_set : split_sets) {
    const Label origin =
        std::exchange(split_set.protocol, make_label(protocol.spec, kTrainPerClass.name));
    if (split_sets.size() > 1) {
      const std::string text = origin.name + " " + origin.settings;
      split_set.protocol.settings += " from=" + text;
      split_set.protocol.swept.emplace_back("from", text + " " + split_set.train_per_class);
    }
    split_set.protocol.title = protocol.protocol->title;
    split_set.dataset = index;
    split_set.training_dataset = training_index;
    split_set.reuses_samples = protocol.protocol->reuses_samples;
    grouping.apply_to_split_set(protocol, split_set);
    split_set.excludes_duplicates = excludes_duplicates(source, dataset);
    if (!split_set.has_pairs()) {
      check_probes(split_set, CombinedLabels(dataset, training_dataset), dataset.warnings);
    } else if (!split_set.note.empty()) {
      dataset.warnings.push_back("under pairs, " + std::exchange(split_set.note, {}));
    }
    permute_labels(experiment, inputs, protocol, grouping, training_dataset, split_set);
    inputs.split_sets.push_back(std::move(split_set));
  }
}

/// Calls `task(i)` for each i in [0, count), then throws one InputError that lists their errors, if
/// any.
void run_collecting_errors(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::vector<std::string> errors;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (const InputError& error) {
      if (!std::ranges::contains(errors, error.what())) errors.emplace_back(error.what());
    }
  }
  if (!errors.empty()) throw InputError(join(errors, "\n"));
}

}  // namespace

Inputs load_inputs(const Experiment& experiment, double memory_limit) {
  const std::size_t source_count = experiment.sources.size();
  Inputs inputs{std::vector<Dataset>(source_count + experiment.training_sources.size()), {}};
  PlanLimits limits(experiment, memory_limit);
  const auto load_source = [&](const DatasetSource& source, Dataset& dataset) {
    limits.check_totals();
    dataset = load_dataset(source, memory_limit);
    limits.add_dataset(dataset);
    memory_limit -= dataset.compute_byte_count();
    check_applicability(experiment, dataset, source);
  };
  run_collecting_errors(experiment.training_sources.size(), [&](std::size_t i) {
    load_source(experiment.training_sources[i], inputs.datasets[source_count + i]);
  });
  run_collecting_errors(source_count, [&](std::size_t i) {
    load_source(experiment.sources[i], inputs.datasets[i]);
    const DefaultGrouping grouping(inputs.datasets[i]);
    // One repeat of each protocol determines the totals, so the limits are checked before the
    // remaining repeats use time and memory.
    for (const ProtocolSpec& protocol : experiment.protocols) {
      for (const SplitSet& split_set : split_dataset(experiment, inputs, i, protocol, grouping, 1))
        limits.add_split_set(split_set,
                             protocol.spec.settings.find(kRepeats).value_or(1) *
                                 (1 + protocol.spec.settings.find(kPermutations).value_or(0)));
      limits.check_totals();
    }
  });
  run_collecting_errors(source_count, [&](std::size_t i) {
    const DefaultGrouping grouping(inputs.datasets[i]);
    for (const ProtocolSpec& protocol : experiment.protocols)
      add_split_sets(experiment, i, protocol, grouping, inputs);
  });
  return inputs;
}

}  // namespace facelab
