// ONNX Runtime sessions, and the files that they read.

#pragma once

#include <facelab/plugin.h>
#include <onnxruntime_cxx_api.h>

namespace networks {

using facelab::Index;

/// The declaration of a graph's input or output.
struct TensorInfo {
  std::string name;
  std::vector<std::int64_t> shape{};  ///< −1 for a dynamic axis.
  bool is_float = false;              ///< Whether it is a tensor of float32.

  /// As in `'data' of shape [?, 3, 112, 112]`.
  std::string describe() const;
};

/// A loaded model. It starts no thread, so it survives a fork, and the host's threads are the only
/// ones that compute. They may call run() at once, and share one copy of the weights.
class Session {
 public:
  /// Returns the session of `file`. It stays loaded until another file is requested and its last
  /// user has released it. Throws InputError if the file is not a valid model.
  static std::shared_ptr<const Session> load(const std::filesystem::path& file);

  explicit Session(const std::filesystem::path& file);

  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }

  /// Feeds `values`, a row-major tensor of `shape`, to the only input. Returns the float outputs
  /// `output_names`, each flattened.
  std::vector<arma::fvec> run(arma::fmat& values, const std::array<Index, 4>& shape,
                              const std::vector<std::string>& output_names) const;

 private:
  Ort::Env environment_;
  mutable Ort::Session session_{nullptr};
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
};

/// Returns the path of `name`, which is relative to the data directory. Declines if it is missing,
/// with the advice to fetch `download_name`.
std::filesystem::path require_fetched_model(const char* name, const char* download_name);

/// Returns the files in which the model `file` keeps weights outside itself. Cached.
std::vector<std::filesystem::path> list_external_data(const std::filesystem::path& file);

}  // namespace networks
