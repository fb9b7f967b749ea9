#include "app/cli/common_options.h"
#include "common/support/atomic_file.h"
#include "common/support/process.h"
#include "common/support/progress.h"
#include "data/dataset.h"
#include "facelab/text.h"
#include "sdk/io/modules.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

/// The files that one name fetches for a plugin.
struct FileSet {
  std::string name;
  std::string credit;
  std::string base_url;
  std::vector<std::pair<std::string, std::string>> files;  ///< Each one's name and SHA-256.
  bool is_compressed = false;                              ///< They are served as NAME.bz2.
  std::string subdirectory = "models";                     ///< Of the data directory.
};

const std::vector<FileSet>& get_file_sets() {
  static const std::string zoo_url = "https://github.com/opencv/opencv_zoo/raw/main/models/";
  static const std::vector<FileSet> file_sets = {
      {"dlib-models",
       "dlib's landmark model and face network. Davis King; public domain.",
       "http://dlib.net/files",
       {{"shape_predictor_5_face_landmarks.dat",
         "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888"},
        {"dlib_face_recognition_resnet_model_v1.dat",
         "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"}},
       true},
      {"sface",
       "SFace. Zhong et al. 2021, from the OpenCV Zoo; Apache-2.0. Its training data are "
       "undisclosed.",
       zoo_url + "face_recognition_sface",
       {{"face_recognition_sface_2021dec.onnx",
         "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"}}},
      {"yunet",
       "YuNet. Wu, Peng and Yu 2023, from the OpenCV Zoo; MIT license.",
       zoo_url + "face_detection_yunet",
       {{"face_detection_yunet_2026may.onnx",
         "ebafce4e3c118d6554634be5c27ab333b4c047a9a8c3faf1d7cf93101c22f0f0"}}},
      {.name = "frost",
       .credit = "The frost photographs of imagecorruptions. Michaelis et al. 2019; Apache-2.0.",
       .base_url = "https://github.com/bethgelab/imagecorruptions/raw/"
                   "c959e659c9713837d2acd7ce785a81202d4be799/imagecorruptions/frost",
       .files = {{"frost1.png", "ff9f907860bd7a835d459e32f9d588062b7f61ee267343cc7222b56753a14755"},
                 {"frost2.png", "fe211a89b336999c207a852ce05818d4545d0b57c5beadd824b4cc9d9a9b6137"},
                 {"frost3.png", "2d0d50b4a9bb213f38b024ef7768731bb83cc08d2f26b5766bbc167cdfa0e504"},
                 {"frost4.jpg", "3f8b91ca1a9fa7167b09e773da53f5ae60d0a1fd88f02a783f6e328a72887f6e"},
                 {"frost5.jpg",
                  "5fc6a19df4a429ba68abdcc8f8a4278d4c9f81c9ccafd2c92ab0c8cf8992ebd2"}},
       .subdirectory = "frost"}};
  return file_sets;
}

std::string download_file(const std::string& url, const Arguments& arguments) {
  const double stall_seconds =
      arguments.get_number(Integer("timeout", "").between(1, 1e5)).value_or(30);
  inform("Fetching " + url);
  ProgressBar progress_bar("Downloading");
  const auto on_progress = [&](std::int64_t done, std::int64_t total) {
    progress_bar.show(total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0);
  };
  std::string bytes;
  FACELAB_FROM_MODULE("downloads", facelab_download)(url, std::lround(stall_seconds), on_progress,
                                                     bytes);
  return bytes;
}

bool has_sha256(const fs::path& file, std::string_view hash) {
  return fs::exists(file) &&
         run_program({"sha256sum", file.filename()}, file.parent_path()).output.starts_with(hash);
}

void fetch_files(const FileSet& file_set, const Arguments& arguments, const fs::path& directory) {
  constexpr std::size_t kMaxFileBytes = 32 << 20;
  print_output("{}\n", file_set.credit);
  std::string base_url = arguments.get_string("url").value_or(file_set.base_url);
  if (!base_url.ends_with('/')) base_url += '/';
  for (const auto& [name, hash] : file_set.files) {
    if (!has_sha256(directory / name, hash)) {
      const std::string url = base_url + name + (file_set.is_compressed ? ".bz2" : "");
      std::string bytes = download_file(url, arguments);
      fs::create_directories(directory);
      const TemporaryDirectory temporary(directory);
      try {
        if (file_set.is_compressed)
          FACELAB_FROM_MODULE("archives", facelab_bunzip)(std::exchange(bytes, {}), kMaxFileBytes,
                                                          bytes);
        write_file(temporary.path() / name, bytes);
        if (!has_sha256(temporary.path() / name, hash)) refuse("its SHA-256 is not {}", hash);
      } catch (const InputError& error) {
        refuse("{} is not the expected file, so it was discarded: {}.", url, error.what());
      }
      fs::rename(temporary.path() / name, directory / name);
    }
    print_output("{}: checked.\n", (directory / name).string());
  }
}

void fetch_dataset(const Card& card, const Arguments& arguments, const PlanOptions& options,
                   const DataDirectory& data) {
  print_output("{}\n", card.format_attribution());
  std::fflush(stdout);
  if (const auto location = data.find_dataset(card)) {
    print_output("It is already at {}.\n", location->string());
    return;
  }
  const std::string url = arguments.get_string("url").value_or(card.url);
  if (url.empty())
    refuse("the dataset has no public download. {}", data.format_not_found_message(card));
  if (card.fingerprint.empty()) {
    refuse("{} has no fingerprint to check a download against.", card.file.string());
  }
  const std::string bytes = download_file(url, arguments);

  // The file is moved to its final path only after its decoded pixels are verified.
  fs::create_directories(data.path());
  const TemporaryDirectory temporary(data.path());
  const std::string name = card.name + DataDirectory::get_download_suffix(url);
  write_file(temporary.path() / name, bytes);
  Registry registry(list_plugin_directories(options));
  try {
    const Dataset dataset = load_dataset(make_card_source(card, registry, temporary.path() / name),
                                         get_memory_budget(options));
    if (dataset.fingerprint.hex() != card.fingerprint) {
      refuse("it contains {} with the fingerprint {}, but the card has {}.", dataset.describe(),
             dataset.fingerprint.hex(), card.fingerprint);
    }
    fs::rename(temporary.path() / name, data.path() / name);
    print_output("{}: {}, checked.\n", (data.path() / name).string(), dataset.describe());
  } catch (const InputError& error) {
    refuse("{} is not the expected dataset, so it was discarded: {}", url, error.what());
  }
}

int execute_fetch_command(const Arguments& arguments) {
  const PlanOptions options = parse_plan_options(arguments);
  const DataDirectory data = open_data_directory(options);
  std::vector<std::string> names = data.list_card_names();
  std::ranges::transform(get_file_sets(), std::back_inserter(names), &FileSet::name);
  for (const std::string& name : arguments.operands) {
    if (!std::ranges::contains(names, name)) {
      refuse("there is no dataset or model named '{}'.{} Known: {}.", name,
             format_suggestion(name, names), join(names));
    }
  }
  for (const std::string& name : arguments.operands) {
    const auto file_set = std::ranges::find(get_file_sets(), name, &FileSet::name);
    file_set != get_file_sets().end()
        ? fetch_files(*file_set, arguments, data.path() / file_set->subdirectory)
        : fetch_dataset(data.load_card(name), arguments, options, data);
  }
  return kExitSuccess;
}

}  // namespace

Command make_fetch_command() {
  return {"fetch",
          "NAME...",
          "Download and verify public datasets, the models sface, yunet and dlib-models, or frost",
          "facelab fetch orl",
          {kDataDirOption,
           {"url", "URL",
            "The URL of a mirror's file or, for models and frost, directory. The download is still "
            "verified."},
           {"timeout", "SECONDS", "Abort if no data arrives for this long. Default: 30."},
           kPluginDirOption},
          execute_fetch_command};
}

}  // namespace facelab
