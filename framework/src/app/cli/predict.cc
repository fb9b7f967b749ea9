#include "app/cli/common_options.h"
#include "common/store/model_file.h"
#include "common/support/console.h"
#include "common/support/csv.h"
#include "data/face_detection.h"
#include "data/prediction_table.h"
#include "data/selection.h"
#include "facelab/files.h"
#include "facelab/text.h"
#include "pipeline/recognizer.h"

namespace facelab {
namespace {

/// Expands each directory in `operands` to the image files under it, recursively.
std::vector<std::string> list_image_files(std::span<const std::string> operands) {
  std::vector<std::string> files;
  for (const std::string& operand : operands) {
    if (!std::filesystem::is_directory(operand)) {
      files.push_back(operand);
      continue;
    }
    const FileTree tree(operand);
    const std::size_t previous_count = files.size();
    std::vector<std::string> skipped_names;
    for (const std::string& name : tree.names()) {
      if (!is_system_file(name) && tree.is_image(name)) {
        files.push_back(tree.get_full_path(name));
      } else {
        skipped_names.push_back(name);
      }
    }
    if (!skipped_names.empty()) {
      warn(fmt::format("{}: skipped {} not in a supported image format: {}", operand,
                       pluralize(skipped_names.size(), "file"), join_truncated(skipped_names, 3)));
    }
    if (files.size() == previous_count) refuse("{}: the directory contains no images.", operand);
  }
  return files;
}

/// The scores of the probes, and the leading CSV cells that identify each probe.
struct Predictions {
  CsvRow header;
  std::vector<CsvRow> samples{};
  TopClasses top_classes{};
  std::vector<std::string> files_without_face{};
};

Predictions classify_images(const Recognizer& recognizer, std::span<const std::string> operands,
                            Index top_count) {
  std::vector<Collection::Sample> files;
  for (const std::string& file : list_image_files(operands)) files.push_back({file, {}});
  Predictions predictions{{"file"}};
  const FaceSearch search(
      recognizer.detector(), recognizer.normalizer(), files,
      [&](Index i, ColorMode mode) { return read_image(files[i].name, mode); }, files.size());
  for (const std::string& warning : search.warnings) warn(warning);
  keep_indices(files, search.kept_indices);
  if (!recognizer.normalizer().crops_without_face())
    predictions.files_without_face = search.no_face_names;
  predictions.top_classes = recognizer.rank_classes(files, top_count);
  for (const Collection::Sample& file : files) predictions.samples.push_back({file.name});
  return predictions;
}

Predictions classify_tables(const Recognizer& recognizer, std::span<const std::string> files,
                            Index top_count) {
  Predictions predictions{{"file", "sample", "name"}};
  arma::mat values;
  for (const std::string& file : files) {
    const PredictionTable rows = read_prediction_table(file, recognizer.feature_names());
    values = arma::join_rows(values, rows.values);
    for (std::size_t i = 0; i < rows.names.size(); ++i)
      predictions.samples.push_back({file, std::to_string(i + 1), rows.names[i]});
  }
  predictions.top_classes = recognizer.rank_classes(values, top_count);
  return predictions;
}

void print_csv_row(CsvRow row, const CsvRow& trailing_cells) {
  row.append_range(trailing_cells);
  print_output("{}", format_csv_line(row));
}

int execute_predict_command(const Arguments& arguments) {
  const auto max_distance = arguments.get_number(Real("max-distance", "").at_least(0));
  const auto min_score = arguments.get_number(Real("threshold", ""));
  const auto top_count =
      static_cast<Index>(arguments.get_number(Integer("top", "").at_least(1)).value_or(1));
  const PlanOptions options = parse_plan_options(arguments);
  open_data_directory(options);
  Registry registry(list_plugin_directories(options));
  const Recognizer recognizer(load_model(arguments.operands[0]), registry,
                              arguments.get_string("eyes"));
  const double threshold = max_distance || min_score || arguments.has("no-threshold")
                               ? std::max(min_score.value_or(-arma::datum::inf),
                                          -max_distance.value_or(arma::datum::inf))
                               : recognizer.threshold();
  if (threshold == recognizer.threshold() && recognizer.has_uncorrected_threshold()) {
    warn(
        fmt::format("{}: its threshold is from facelab 0.2.0, and accepts nearly every impostor if "
                    "the scores are votes, as an SVM's are. Train it again with --false-accepts.",
                    arguments.operands[0]));
  }
  const Predictions predictions = (recognizer.is_for_images() ? classify_images : classify_tables)(
      recognizer, std::span(arguments.operands).subspan(1), top_count);
  const auto& [rows, scores, unconverged, max_score] = predictions.top_classes;
  for (const Index i : unconverged)
    warn("the method did not converge on " + join(predictions.samples[i], " "));
  if (max_distance && (!recognizer.gives_distances() || max_score > kTiedDistance)) {
    refuse("the scores of {} are not distances, so --max-distance has no meaning. Use --threshold.",
           arguments.operands[0]);
  }
  print_csv_row(predictions.header, {"class", "score", "rank"});
  for (Index i = 0; i < predictions.samples.size(); ++i) {
    for (Index rank = 0; rank < rows.n_rows; ++rank) {
      const double score = scores(rank, i);
      print_csv_row(
          predictions.samples[i],
          {score < threshold ? "unknown" : recognizer.class_name(rows(rank, i)),
           fmt::format("{}", std::abs(score) < 1e-300 ? 0 : score), std::to_string(rank + 1)});
    }
  }
  for (const std::string& file : predictions.files_without_face)
    print_csv_row({file}, {"no face", "", ""});
  return kExitSuccess;
}

}  // namespace

Command make_predict_command() {
  return {"predict",
          "MODEL FILE...",
          "Classify images, image directories or tables with a saved model, as CSV",
          "facelab predict staff.model door",
          {{"threshold", "SCORE",
            "Output 'unknown' below this score. Higher scores are better. Default: the model's, if "
            "it was trained with --false-accepts."},
           {"no-threshold", "", "Predict a class for every image, ignoring the model's threshold."},
           {"max-distance", "D", "The same as --threshold -D, where scores are negated distances."},
           {"top", "N", "Output the top N classes for each image."},
           {"eyes", "FILE", "The images' eye positions, or `detect`, for a model that aligns."},
           kThreadsOption,
           kDataDirOption,
           kPluginDirOption},
          execute_predict_command};
}

}  // namespace facelab
