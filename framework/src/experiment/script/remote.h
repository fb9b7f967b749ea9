#pragma once

#include "common/support/dependencies.h"
#include "experiment/script/interpreter.h"

namespace facelab {

/// A proxy for a script that runs in interpreter processes. A thread uses the same interpreter for
/// as long as that holds a model that the thread fitted. Scripts in the same directory share
/// interpreters, except that a script with `single_process` has exactly one of its own.
/// Thread-safe.
class RemoteScript {
 public:
  /// Reads the declarations in a new interpreter, so that other scripts' imports are not counted as
  /// dependencies.
  RemoteScript(const std::filesystem::path& file, std::string kind);

  const Json& declarations() const { return declarations_; }
  const Key& content_hash() const { return content_hash_; }
  /// Returns the source files and library versions. get_data_files(content_hash()) returns the data
  /// files.
  Dependencies list_dependencies() const;

  /// Returns the calling thread's interpreter, with the script loaded.
  std::shared_ptr<Interpreter> get_interpreter() const;

  Reply call(Interpreter& interpreter, Json request,
             const std::vector<RequestArray>& arrays = {}) const;

  /// Sends the `extract` request for `samples`, and returns one column of features for each. With
  /// `single_process`, the wait for other threads' calls does not count toward the cell's time.
  arma::mat extract_features(Json request, RequestArray samples) const;

  /// Sends `request` to a new interpreter, which exits after the call.
  Reply call_in_new_interpreter(Json request) const;

 private:
  bool is_single_process() const { return declarations_.value("single_process", false); }

  /// Starts `count` interpreters that load the script, and sets `declarations_`.
  std::vector<std::unique_ptr<Interpreter>> describe_script(std::size_t count,
                                                            bool is_multithreaded);
  Key compute_content_hash() const;
  void record_file_access(const Json& reply) const;
  void load_into(Interpreter& interpreter) const;

  std::filesystem::path file_;
  std::string kind_;
  Language language_;
  Json declarations_;
  Key content_hash_;
};

/// A proxy for a model that a script has fitted. If its interpreter dies while running another
/// cell, the model is refitted.
class RemoteModel {
 public:
  /// Fits the model. `samples` is `feature_count × sample_count`, and `labels` has `sample_count`
  /// class indices. Both must outlive the model.
  RemoteModel(const RemoteScript& remote, Json request, const arma::mat& samples,
              const arma::uvec& labels);
  ~RemoteModel();
  RemoteModel(const RemoteModel&) = delete;
  RemoteModel& operator=(const RemoteModel&) = delete;

  /// The `feature_count × dimension_count` projection basis; empty if the script returned a
  /// function.
  const arma::mat& basis() const { return basis_; }

  /// Returns one column of features or scores for each column of `probes`.
  arma::mat apply(const arma::mat& probes);

 private:
  void fit();

  const RemoteScript& remote_;
  Json request_;
  const arma::mat& samples_;
  const arma::uvec& labels_;
  std::uint64_t id_;
  arma::mat basis_;
  std::mutex mutex_;
  std::shared_ptr<Interpreter> interpreter_;
};

}  // namespace facelab
