#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "common/domain/record.h"

struct sqlite3;
struct sqlite3_stmt;

namespace facelab {

/// One SQLite file of records and artifacts by key, and the manifests of the runs that wrote them.
/// No result is ever deleted. Changes are durable after commit(). Not thread-safe, except as noted.
class Store {
 public:
  enum class Access { kRead, kWrite };
  enum class State { kAbsent, kFailed, kDone };

  /// Refuses a file that is not a store, or is from a newer facelab.
  Store(const std::filesystem::path& file, Access access);

  State get_state(const Key& key) const;
  /// May be called concurrently with itself, but not with any other method.
  std::optional<Record> find_record(const Key& key) const;
  std::optional<Artifacts> find_artifacts(const Key& key) const;
  /// Returns the first of Manifest::list_artifacts_keys() that is complete, or else the first.
  Key find_artifacts_key(const Manifest& manifest, const ResultId& id) const;

  /// Bytes that belong to a whole run, by name, such as its date. Formats 1 and 2 have none.
  std::optional<std::string> find_run_value(const Key& run_key, std::string_view name) const;
  void set_run_value(const Key& run_key, std::string_view name, std::string_view bytes);

  /// Returns the manifest of the latest run, if there is one.
  std::optional<Manifest> find_latest_manifest() const;
  /// Visits the manifest of every run, latest first.
  void for_each_manifest(const std::function<void(Manifest)>& visit) const;

  /// Inserts an `encoded` record or artifacts. An existing value is replaced only if it had failed.
  void put(const Key& key, bool failed, std::string_view encoded);
  void put(const Manifest& manifest);
  /// Overwrites the latest run's manifest, if there is one.
  void replace_manifest(const Manifest& manifest);
  /// Copies result `id` from `other`, mapping its keys under `source` to its keys under `target`.
  void copy_result(const Store& other, const Manifest& source, const Manifest& target,
                   const ResultId& id);
  void copy_all(const Store& other);

  /// Returns the hash of each report file that facelab wrote, and may thus replace or remove.
  std::map<std::string, std::string> get_written_files() const;
  void set_written_files(const std::map<std::string, std::string>& files);

  /// Begins a transaction, unless one is open. Its reads see one snapshot, and are much faster.
  void begin_transaction() const;
  void commit();

 private:
  class Query;

  std::optional<std::string> find_body(const Key& key) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  mutable std::map<const char*, std::shared_ptr<sqlite3_stmt>> statements_;
  mutable std::mutex read_mutex_;
};

}  // namespace facelab
