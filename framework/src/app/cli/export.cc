#include "app/cli/common_options.h"
#include "common/support/atomic_file.h"
#include "common/support/console.h"
#include "common/support/csv.h"
#include "common/support/npy.h"
#include "data/dataset.h"
#include "data/landmarks.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

/// Returns the memory of a `sample` with its channels last, as NumPy's images have them.
std::string interleave_channels(std::span<const std::byte> sample, const Format& format) {
  const auto* planes = reinterpret_cast<const char*>(sample.data());
  std::string bytes(planes, sample.size());
  const Index value_size = sample.size() / format.features();
  const Index pixel_count = format.width * format.height;
  for (Index i = 0; format.channels > 1 && i < format.features(); ++i) {
    std::copy_n(planes + i * value_size, value_size,
                &bytes[(i % pixel_count * format.channels + i / pixel_count) * value_size]);
  }
  return bytes;
}

void write_samples(const Samples& samples, const fs::path& path) {
  const Format& format = samples.format();
  std::vector<std::uint64_t> shape = {samples.size(), format.height, format.width};
  if (!format.is_image) shape.erase(shape.begin() + 1);
  if (format.channels > 1) shape.push_back(format.channels);
  AtomicFile file(path);
  file.write(format_npy_header(samples.is_bytes() ? "|u1" : "<f8", shape));
  for (Index i = 0; i < samples.size(); ++i)
    file.write(interleave_channels(samples.raw(i), format));
  file.commit();
}

void write_sample_metadata(const DatasetMetadata& metadata, const fs::path& path) {
  CsvRow header = {"sample"};
  for (const auto& [name, value] : metadata.sample_metadata[0].attributes)
    header.push_back(name == "sample" ? "attribute_sample" : name);
  std::string text = format_csv_line(header);
  for (const Collection::Sample& sample : metadata.sample_metadata) {
    CsvRow row = {sample.name};
    for (const auto& [name, value] : sample.attributes) row.push_back(value);
    text += format_csv_line(row);
  }
  write_file(path, text);
}

/// Writes a file for the `eyes` parameter. Images with no detected face get empty cells to fill in.
void write_eye_positions(const Dataset& dataset, const fs::path& path) {
  CsvRow header = {"file"};
  std::ranges::copy_if(kLandmarkColumns, std::back_inserter(header), [&](const char* column) {
    return dataset.sample_metadata[0].attributes.contains(column);
  });
  std::string text = format_csv_line(header);
  for (const Collection::Sample& sample : dataset.sample_metadata) {
    CsvRow row = {sample.name};
    for (const std::string& column : std::span(header).subspan(1))
      row.push_back(sample.attributes.at(column));
    text += format_csv_line(row);
  }
  for (const std::string& name : dataset.no_face_names) {
    CsvRow row(header.size());
    row[0] = name;
    if (!dataset.has_center_crops) text += format_csv_line(row);
  }
  write_file(path, text);
}

int execute_export_command(const Arguments& arguments) {
  const std::optional<std::string> out = arguments.get_string("out");
  if (!out) refuse("export requires --out DIR.");
  if (fs::exists(*out) && !fs::is_empty(*out))
    refuse("{} is not empty. Specify a new directory.", *out);
  Planner planner(parse_plan_options(arguments));
  const Experiment experiment = planner.load_experiment(arguments.operands[0]);
  if (experiment.sources.size() != 1) {
    refuse("{}: export requires exactly one dataset; got {}.", arguments.operands[0],
           experiment.sources.size());
  }
  const Dataset dataset = load_dataset(experiment.sources[0], planner.memory_bytes());
  for (const std::string& warning : dataset.warnings) warn(warning);
  write_samples(*dataset.samples, fs::path(*out) / "samples.npy");
  write_sample_metadata(dataset, fs::path(*out) / "samples.csv");
  if (experiment.sources[0].detector) write_eye_positions(dataset, fs::path(*out) / "eyes.csv");
  for (const std::string& setting : dataset.inferred_settings) inform("Inferred: " + setting);
  print_output("{}: {}.\n", *out, dataset.describe());
  return kExitSuccess;
}

}  // namespace

Command make_export_command() {
  return {"export",
          "FILE.yaml",
          "Write a dataset, aligned and filtered, as samples.npy, samples.csv and any eyes.csv",
          "facelab export staff.yaml --out arrays",
          {{"out", "DIR", "A new or empty directory."},
           kThreadsOption,
           kMemoryOption,
           kDataDirOption,
           kPluginDirOption},
          execute_export_command};
}

}  // namespace facelab
