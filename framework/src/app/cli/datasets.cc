#include "app/cli/common_options.h"
#include "common/support/console.h"
#include "data/dataset.h"
#include "facelab/text.h"

namespace facelab {
namespace {

void print_dataset_list(const DataDirectory& data) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& name : data.list_card_names()) {
    try {
      const Card card = data.load_card(name);
      rows.push_back({name,
                      data.find_dataset(card) ? "on disk"
                      : card.url.empty()      ? "absent"
                                              : "absent; can be fetched",
                      card.title});
    } catch (const InputError& error) {
      warn(error.what());
    }
  }
  print_output("Data directory: {}\n", data.path().string());
  print_columns(rows);
}

std::vector<std::string> list_duplicate_samples(const Dataset& dataset) {
  std::vector<std::string> pairs;
  for (Index i = 0; i < dataset.size(); ++i) {
    const Index original_index = dataset.first_occurrences[i];
    if (original_index != i)
      pairs.push_back(dataset.sample_metadata[i].name + " = " +
                      dataset.sample_metadata[original_index].name);
  }
  return pairs;
}

void print_dataset(const Dataset& dataset, const Card& card) {
  const arma::uvec sizes = dataset.compute_class_sizes();
  const auto format_items = [](const std::vector<std::string>& items, std::size_t max_count) {
    return items.empty() ? "none"
                         : fmt::format("{}: {}", items.size(), join_truncated(items, max_count));
  };
  std::vector<std::vector<std::string>> rows = {
      {"Contents", dataset.describe()},
      {"Classes", join_truncated(dataset.classes)},
      {"Class sizes", sizes.min() == sizes.max()
                          ? std::to_string(sizes[0])
                          : fmt::format("{} to {}", sizes.min(), sizes.max())}};
  for (const auto& [attribute, value] : dataset.sample_metadata[0].attributes) {
    if (attribute == "class") continue;
    rows.push_back(
        {"Attribute " + attribute,
         join_truncated(extract_attribute(dataset.sample_metadata, attribute).values, 12)});
  }
  rows.push_back({"Duplicate samples", format_items(list_duplicate_samples(dataset), 3)});
  rows.push_back({"Skipped files", format_items(dataset.skipped_files, 4)});
  const std::string fingerprint = dataset.fingerprint.hex();
  rows.push_back(
      {"Fingerprint", fingerprint + (fingerprint == card.fingerprint ? " (as on the card)" : "")});
  print_columns(rows);
  for (const std::string& choice : dataset.inferred_settings) inform("Inferred: " + choice);
  for (const std::string& warning : dataset.warnings) warn(warning);
}

int execute_datasets_command(const Arguments& arguments) {
  const PlanOptions options = parse_plan_options(arguments);
  const DataDirectory data = open_data_directory(options);
  if (arguments.operands.empty()) {
    print_dataset_list(data);
    return kExitSuccess;
  }
  const std::string& name = arguments.operands[0];
  const Card card = name.ends_with(".yaml") ? read_card(name) : data.load_card(name);
  print_output("{}: {}\n", card.name, card.format_attribution());
  const auto location = data.find_dataset(card);
  if (!location) throw InputError(data.format_not_found_message(card));
  Registry registry(list_plugin_directories(options));
  DatasetSource source = make_card_source(card, registry, *location);
  resolve_source(source, registry);
  print_dataset(load_dataset(source, get_memory_budget(options)), card);
  return kExitSuccess;
}

}  // namespace

Command make_datasets_command() {
  return {"datasets",
          "[NAME]",
          "List the known datasets, or describe one as it is on disk",
          "facelab datasets orl",
          {kDataDirOption, kPluginDirOption},
          execute_datasets_command};
}

}  // namespace facelab
