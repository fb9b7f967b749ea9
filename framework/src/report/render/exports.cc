#include "report/render/exports.h"

#include <fmt/format.h>
#include <algorithm>

#include "common/support/console.h"
#include "common/support/npy.h"
#include "report/render/pair_files.h"

namespace facelab {
namespace {

using std::to_string;

/// Transposes `array`, because NumPy's convention is one row per sample or basis vector.
std::string encode_npy(const Array& array) {
  return format_npy_header("<f8", {array.values.size() / array.row_count, array.row_count})
      .append(reinterpret_cast<const char*>(array.values.data()),
              array.values.size() * sizeof(double));
}

/// Returns the distinct attribute names of all datasets, sorted.
std::vector<std::string> list_attribute_names(const Manifest& manifest) {
  std::set<std::string> names;
  for (const SplitSet& split_set : manifest.split_sets) {
    for (const Attribute& attribute : manifest.datasets[split_set.dataset].attributes)
      names.insert(attribute.name);
  }
  return {names.begin(), names.end()};
}

/// Returns one row per probe: the predicted class, the rank of the true class, the scores of both,
/// and whether the probe is enrolled.
std::vector<CsvRow> format_prediction_rows(const Record& record, const DatasetInfo& dataset) {
  std::vector<CsvRow> rows;
  const auto predicted = record.arrays.get(record_arrays::kPredictedClasses);
  const auto ranks = record.arrays.get(record_arrays::kRanks);
  const auto scores = record.arrays.get(record_arrays::kPredictedScores);
  auto missed_score = record.arrays.get(record_arrays::kMissedScores).begin();
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    const std::uint32_t rank = ranks[i];
    const double score = scores.empty() ? NAN : scores[i];
    const double true_class_score = rank == 0                     ? NAN
                                    : rank == 1 || scores.empty() ? score
                                                                  : *missed_score++;
    rows.push_back({dataset.classes[predicted[i]], rank > 0 ? to_string(rank) : "",
                    format_csv_number(score), format_csv_number(true_class_score),
                    rank > 0 ? "true" : "false"});
  }
  const auto unenrolled_predicted = record.arrays.get(record_arrays::kUnenrolledPredictedClasses);
  const auto unenrolled_scores = record.arrays.get(record_arrays::kUnenrolledScores);
  for (std::size_t i = 0; i < unenrolled_predicted.size(); ++i) {
    rows.push_back({dataset.classes[unenrolled_predicted[i]], "",
                    format_csv_number(unenrolled_scores[i]), "", "false"});
  }
  return rows;
}

void write_predictions(const Results& results, ReportDirectory& directory) {
  const std::vector<std::string> attributes = list_attribute_names(results.manifest());
  CsvRow header = Results::make_header({"repeat", "fold", "index", "name", "class", "predicted",
                                        "rank", "score", "class_score", "enrolled", "converged"});
  const bool has_members = std::ranges::contains(
      results.manifest().pipelines, std::string("cascade"), &PipelineInfo::fusion_rule);
  if (has_members) header.emplace_back("member");
  for (const std::string& name : attributes)
    header.push_back(std::ranges::contains(header, name) ? "attribute_" + name : name);
  ReportDirectory::CsvWriter file(directory, "predictions.csv", header);
  results.for_each_cell([&](Cell cell, const std::vector<Repeat>& repeats) {
    const DatasetInfo& dataset = results.get_dataset(cell.split_set);
    for (const Repeat& repeat : repeats) {
      for (const auto& [split, record, is_correct, decisions] : repeat.folds) {
        const IndexList probes = split->list_probes();
        const auto unconverged = record.arrays.get(record_arrays::kUnconvergedProbes);
        const auto members = record.arrays.get(record_arrays::kDecidingMembers);
        auto sample = probes.begin();
        for (const CsvRow& prediction : format_prediction_rows(record, dataset)) {
          CsvRow row = results.make_row(
              cell, {to_string(split->repeat + 1), to_string(split->fold + 1), to_string(*sample),
                     dataset.sample_names[*sample], dataset.classes[dataset.labels[*sample]]});
          row.append_range(prediction);
          row.emplace_back(
              std::ranges::binary_search(unconverged, sample - probes.begin()) ? "false" : "true");
          if (has_members)
            row.push_back(members.empty() ? "" : to_string(members[sample - probes.begin()]));
          for (const std::string& name : attributes) {
            const auto found = std::ranges::find(dataset.attributes, name, &Attribute::name);
            row.push_back(found != dataset.attributes.end() ? found->get_value(*sample) : "");
          }
          file.add(row);
          ++sample;
        }
      }
    }
  });
  file.finish(true);
}

void write_splits(const Manifest& manifest, ReportDirectory& directory) {
  ReportDirectory::CsvWriter file(
      directory, "splits.csv",
      {"dataset", "dataset_settings", "protocol", "protocol_settings", "train_per_class", "repeat",
       "fold", "index", "name", "class", "role", "group_by"});
  for (const SplitSet& split_set : manifest.split_sets) {
    if (split_set.has_pairs()) continue;
    const DatasetInfo& dataset = manifest.datasets[split_set.dataset];
    std::vector<const Split*> splits;
    for (const auto* list : {&split_set.splits, &split_set.unscored_splits}) {
      for (const Split& split : *list) splits.push_back(&split);
    }
    std::ranges::sort(splits, {},
                      [](const Split* split) { return std::pair(split->repeat, split->fold); });
    for (const Split* split_pointer : splits) {
      const Split& split = *split_pointer;
      for (const auto& [role, samples] :
           {std::pair("train", split_set.training_dataset != 0
                                   ? IndexList()
                                   : split.list_training_samples(dataset.labels.size())),
            std::pair("gallery", split.gallery), std::pair("test", split.list_probes()),
            std::pair("copy", split.unscored_duplicates)}) {
        for (const std::uint32_t sample : samples) {
          file.add({dataset.label.name, dataset.label.settings, split_set.protocol.name,
                    split_set.protocol.settings, split_set.train_per_class,
                    to_string(split.repeat + 1), to_string(split.fold + 1), to_string(sample),
                    dataset.sample_names[sample], dataset.classes[dataset.labels[sample]], role,
                    split_set.group_by});
        }
      }
    }
  }
  file.finish(true);
}

/// Names the columns of the score matrices.
void write_score_classes(const Manifest& manifest, ReportDirectory& directory) {
  ReportDirectory::CsvWriter file(directory, "classes.csv",
                                  {"dataset", "dataset_settings", "column", "class"});
  for (std::size_t i = 0; i < manifest.split_sets.size(); ++i) {
    const DatasetInfo& dataset = manifest.datasets[manifest.split_sets[i].dataset];
    for (std::size_t k = 0; manifest.is_first_of_dataset(i) && k < dataset.classes.size(); ++k)
      file.add({dataset.label.name, dataset.label.settings, to_string(k), dataset.classes[k]});
  }
  file.finish();
}

/// Returns the error messages of the failed exports.
std::set<std::string> write_arrays(const Results& results, ReportDirectory& directory) {
  std::set<std::string> errors;
  std::map<std::string, std::set<std::string>> arrays_by_method;
  ReportDirectory::CsvWriter index_file(directory, "arrays.csv",
                                        Results::make_header({"repeat", "fold", "array", "file"}));
  results.for_each_cell([&](Cell cell, const std::vector<Repeat>& repeats) {
    const std::string& method = results.manifest().pipelines[cell.pipeline].method.name;
    if (std::ranges::any_of(repeats, &Repeat::is_ok)) arrays_by_method.try_emplace(method);
    const std::vector<Split>& splits = results.manifest().split_sets[cell.split_set].splits;
    for (std::uint32_t i = 0; i < splits.size(); ++i) {
      const Artifacts artifacts = results.load_artifacts(cell, i);
      if (!artifacts.export_error.empty()) errors.insert(method + ": " + artifacts.export_error);
      for (const Array& array : artifacts.exports) {
        const bool is_scores =
            array.name == kScoresExport || array.name == kVerificationScoresExport;
        if (is_scores && !results.manifest().report.includes_export("scores")) continue;
        arrays_by_method[method].insert(array.name);
        const std::string repeat = to_string(splits[i].repeat + 1);
        const std::string fold = to_string(splits[i].fold + 1);
        const std::string name =
            fmt::format("arrays/cell{}-{}-repeat{}-fold{}-{}.npy", results.get_cell_index(cell) + 1,
                        slugify(method), repeat, fold, slugify(array.name));
        directory.write(name, encode_npy(array));
        index_file.add(results.make_row(cell, {repeat, fold, array.name, name}));
      }
    }
  });
  index_file.finish(true);
  const ReportOptions& options = results.manifest().report;
  for (const auto& [method, arrays] : arrays_by_method) {
    if (options.includes_export("bases") && !arrays.contains("basis")) {
      warn(method + " has no basis to export: it is not a linear projection");
    }
    if (options.includes_export("features") && !arrays.contains("test_features") &&
        errors.empty()) {
      warn(method + " has no features to export: it scores the classes itself");
    }
  }
  return errors;
}

}  // namespace

std::set<std::string> write_exports(const Results& results, const ReportOptions& options,
                                    ReportDirectory& directory) {
  const bool has_only_pairs =
      std::ranges::all_of(results.manifest().split_sets, &SplitSet::has_pairs);
  const bool has_scores = options.includes_export("scores");
  if (has_scores) write_score_classes(results.manifest(), directory);
  if (options.includes_export("predictions") || has_scores) {
    if (!has_only_pairs) write_predictions(results, directory);
    write_pair_scores(results, directory);
  }
  if (options.includes_export("splits")) {
    if (!has_only_pairs) write_splits(results.manifest(), directory);
    write_pair_lists(results.manifest(), directory);
  }
  const bool has_arrays =
      has_scores || options.includes_export("bases") || options.includes_export("features");
  return has_arrays ? write_arrays(results, directory) : std::set<std::string>();
}

}  // namespace facelab
