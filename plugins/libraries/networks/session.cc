#include "networks/session.h"

#include <facelab/files.h>
#include <facelab/text.h>

#include <set>

namespace networks {
namespace {

namespace fs = std::filesystem;

TensorInfo read_tensor_info(const Ort::AllocatedStringPtr& name, const Ort::TypeInfo& type) {
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) return {name.get()};
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  return {name.get(), tensor.GetShape(),
          tensor.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT};
}

/// A tensor names its file in a protobuf entry {1: "location", 2: path}. Searching for that entry's
/// encoding finds it at any depth: in initializers, constants, subgraphs and functions.
std::set<std::string> find_external_locations(std::string_view model) {
  constexpr std::string_view kEntryPrefix = "\x0a\x08location\x12";
  std::set<std::string> locations;
  for (std::size_t found = 0; (found = model.find(kEntryPrefix)) != std::string_view::npos;) {
    model.remove_prefix(found + kEntryPrefix.size());
    if (model.size() < 2) break;
    // The path's length is a varint, of at most two bytes for any valid path.
    const auto low = static_cast<unsigned char>(model[0]);
    const auto high = static_cast<unsigned char>(model[1]);
    locations.emplace(low < 128 ? model.substr(1, low) : model.substr(2, low - 128 + 128 * high));
  }
  return locations;
}

}  // namespace

std::string TensorInfo::describe() const {
  std::vector<std::string> lengths;
  for (const std::int64_t length : shape)
    lengths.push_back(length < 0 ? "?" : std::to_string(length));
  return fmt::format("'{}' of shape [{}]", name, facelab::join(lengths));
}

std::shared_ptr<const Session> Session::load(const fs::path& file) {
  static std::mutex mutex;
  static std::map<fs::path, std::weak_ptr<const Session>> sessions;
  static std::shared_ptr<const Session> latest;
  const std::lock_guard lock(mutex);
  latest = sessions[file].lock();
  if (!latest) sessions[file] = latest = std::make_shared<const Session>(file);
  return latest;
}

// Errors arrive as exceptions, so the log would only repeat them.
Session::Session(const fs::path& file) : environment_(ORT_LOGGING_LEVEL_FATAL) {
  if (!fs::is_regular_file(file)) facelab::refuse("{}: there is no such file", file.string());
  environment_.DisableTelemetryEvents();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
  try {
    session_ = Ort::Session(environment_, file.c_str(), options);
  } catch (const Ort::Exception& error) {
    facelab::refuse("{}: ONNX Runtime {} cannot load it: {}", file.string(),
                    Ort::GetVersionString(), facelab::trim(error.what()));
  }
  const Ort::AllocatorWithDefaultOptions allocator;
  for (std::size_t i = 0; i < session_.GetInputCount(); ++i) {
    inputs_.push_back(read_tensor_info(session_.GetInputNameAllocated(i, allocator),
                                       session_.GetInputTypeInfo(i)));
  }
  for (std::size_t i = 0; i < session_.GetOutputCount(); ++i) {
    outputs_.push_back(read_tensor_info(session_.GetOutputNameAllocated(i, allocator),
                                        session_.GetOutputTypeInfo(i)));
  }
}

std::vector<arma::fvec> Session::run(arma::fmat& values, const std::array<Index, 4>& shape,
                                     const std::vector<std::string>& output_names) const {
  const std::vector<std::int64_t> lengths(shape.begin(), shape.end());
  const Ort::Value input =
      Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                               values.memptr(), values.n_elem, lengths.data(), lengths.size());
  const char* input_name = inputs_.at(0).name.c_str();
  std::vector<const char*> names;
  std::ranges::transform(output_names, std::back_inserter(names), &std::string::c_str);
  std::vector<arma::fvec> results;
  try {
    for (const Ort::Value& output :
         session_.Run(Ort::RunOptions(), &input_name, &input, 1, names.data(), names.size())) {
      results.emplace_back(output.GetTensorData<float>(),
                           output.GetTensorTypeAndShapeInfo().GetElementCount());
    }
  } catch (const Ort::Exception& error) {
    facelab::refuse("the model fails on its input {}: {}",
                    TensorInfo{input_name, lengths}.describe(), facelab::trim(error.what()));
  }
  return results;
}

fs::path require_fetched_model(const char* name, const char* download_name) {
  fs::path file = facelab::get_default_data_directory() / name;
  if (!fs::exists(file)) {
    facelab::decline("{} does not exist. Download it with 'facelab fetch {}'", file.string(),
                     download_name);
  }
  return file;
}

std::vector<fs::path> list_external_data(const fs::path& file) {
  static std::mutex mutex;
  static std::map<fs::path, std::vector<fs::path>> files_by_model;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = files_by_model.try_emplace(file);
  if (is_new && fs::is_regular_file(file)) {
    for (const std::string& location : find_external_locations(facelab::read_file(file))) {
      if (fs::path path = file.parent_path() / location; fs::is_regular_file(path))
        entry->second.push_back(std::move(path));
    }
  }
  return entry->second;
}

}  // namespace networks
