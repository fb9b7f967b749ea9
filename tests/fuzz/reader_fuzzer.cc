// The libFuzzer entry point for the linked reader; see scripts/fuzz. An input is the data file,
// optionally followed by a line `===` and the label file.

#include <facelab/plugin.h>

#include <fstream>

extern "C" const facelab::PluginDescriptor facelab_plugin;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  constexpr std::string_view kSeparator = "\n===\n";
  static const facelab::Plugin plugin = facelab_plugin.describe();
  const std::string_view input(data, size);
  const std::size_t end = input.find(kSeparator);
  facelab::Settings settings = facelab::Settings().with("path", "input");
  std::ofstream("input", std::ios::binary) << input.substr(0, end);
  if (end != std::string_view::npos) {
    std::ofstream("labels", std::ios::binary) << input.substr(end + kSeparator.size());
    settings = settings.with("labels", "labels");
  }
  try {
    const facelab::Collection collection = std::get<facelab::Reader>(plugin.role).read(settings);
    if (collection.image && !collection.samples.empty())
      collection.image(collection.samples.size() - 1);
    if (!collection.image && collection.features.n_cols != collection.samples.size()) std::abort();
  } catch (const facelab::InputError&) {
    return 0;  // Rejecting invalid input is correct behavior.
  }
  return 0;
}
