#include "common/store/store.h"

#include <fmt/format.h>

#include <sqlite3.h>

#include <algorithm>
#include <ranges>

#include "common/store/encoding.h"
#include "facelab/error.h"

namespace facelab {
namespace {

constexpr int kApplicationId = 0x46616365;  // "Face"

std::string_view to_blob(const Key& key) {
  return {reinterpret_cast<const char*>(key.words.data()), sizeof key.words};
}

}  // namespace

/// One use of a prepared statement. `sql` must outlive the store, since its address is the cache's
/// key.
class Store::Query {
 public:
  template <class... Values>
  Query(const Store& store, const char* sql, const Values&... values) : store_(store) {
    std::shared_ptr<sqlite3_stmt>& cached = store.statements_[sql];
    if (!cached) {
      check_result(sqlite3_prepare_v2(store.database_.get(), sql, -1, &statement_, nullptr));
      cached.reset(statement_, sqlite3_finalize);
    }
    statement_ = cached.get();
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
  }
  ~Query() { sqlite3_reset(statement_); }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  /// Advances to the next row, and returns whether there is one.
  bool step() const { return check_result(sqlite3_step(statement_)) == SQLITE_ROW; }
  int get_integer(int column) const { return sqlite3_column_int(statement_, column); }
  std::string get_bytes(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, data + sqlite3_column_bytes(statement_, column)};
  }

 private:
  void bind(int position, int number) const {
    check_result(sqlite3_bind_int(statement_, position, number));
  }
  void bind(int position, std::string_view blob) const {
    check_result(
        sqlite3_bind_blob64(statement_, position, blob.data(), blob.size(), SQLITE_TRANSIENT));
  }

  int check_result(int code) const {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return code;
    const std::string message =
        fmt::format("{}: {}", store_.file_.string(), sqlite3_errmsg(store_.database_.get()));
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT) {
      refuse("{}. The file is damaged or is not a facelab store. Move it, and run again.", message);
    }
    if (code == SQLITE_FULL || code == SQLITE_IOERR) {
      fail("{}. Committed results are intact: make room on the disk, and run again.", message);
    }
    throw std::runtime_error(message);
  }

  const Store& store_;
  sqlite3_stmt* statement_ = nullptr;
};

Store::Store(const std::filesystem::path& file, Access access)
    : file_(file), database_(nullptr, sqlite3_close_v2) {
  constexpr int kBusyTimeoutMilliseconds = 60'000;
  // Even a reader opens for writing if permitted, to roll back a killed run's transaction.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                    (access == Access::kWrite ? SQLITE_OPEN_CREATE : 0);
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &connection, flags, nullptr);
  database_.reset(connection);
  if (code != SQLITE_OK) refuse("{}: {}.", file.string(), sqlite3_errstr(code));
  sqlite3_busy_timeout(connection, kBusyTimeoutMilliseconds);

  const auto query_integer = [this](const char* sql) {
    const Query query(*this, sql);
    return query.step() ? query.get_integer(0) : 0;
  };
  if (query_integer("SELECT count(*) FROM sqlite_master") == 0) {
    // A reader of a file that has no schema yet gets empty temporary tables.
    if (access == Access::kWrite) begin_transaction();
    const std::string schema = fmt::format(
        "PRAGMA {0}.application_id = {1}; PRAGMA {0}.user_version = {2};"
        "CREATE TABLE {0}.records (key BLOB PRIMARY KEY, failed INTEGER, body BLOB);"
        "CREATE TABLE {0}.runs (id INTEGER PRIMARY KEY, manifest BLOB);"
        "CREATE TABLE {0}.written_files (name BLOB PRIMARY KEY, hash BLOB);",
        access == Access::kWrite ? "main" : "temp", kApplicationId, kStoreFormat);
    if (sqlite3_exec(connection, schema.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
      refuse("{}: {}.", file.string(), sqlite3_errmsg(connection));
    }
    return;
  }
  if (query_integer("PRAGMA application_id") != kApplicationId) {
    refuse("{}: this is not a facelab store.", file.string());
  }
  if (const int version = query_integer("PRAGMA user_version"); version > kStoreFormat) {
    refuse(
        "{}: the store has format {}, and is from a newer facelab. This version reads formats up "
        "to {}.",
        file.string(), version, kStoreFormat);
  }
}

void Store::begin_transaction() const {
  if (sqlite3_get_autocommit(database_.get()) != 0) Query(*this, "BEGIN").step();
}

void Store::commit() {
  if (sqlite3_get_autocommit(database_.get()) == 0) Query(*this, "COMMIT").step();
}

Store::State Store::get_state(const Key& key) const {
  const Query query(*this, "SELECT failed FROM records WHERE key = ?", to_blob(key));
  return !query.step() ? State::kAbsent : query.get_integer(0) != 0 ? State::kFailed : State::kDone;
}

std::optional<std::string> Store::find_body(const Key& key) const {
  const std::lock_guard lock(read_mutex_);
  const Query query(*this, "SELECT body FROM records WHERE key = ?", to_blob(key));
  return query.step() ? std::optional(query.get_bytes(0)) : std::nullopt;
}

std::optional<Record> Store::find_record(const Key& key) const {
  const auto bytes = find_body(key);
  return bytes ? std::optional(decode<Record>(*bytes)) : std::nullopt;
}

std::optional<Artifacts> Store::find_artifacts(const Key& key) const {
  const auto bytes = find_body(key);
  return bytes ? std::optional(decode<Artifacts>(*bytes)) : std::nullopt;
}

Key Store::find_artifacts_key(const Manifest& manifest, const ResultId& id) const {
  const std::vector<Key> keys = manifest.list_artifacts_keys(id);
  const std::lock_guard lock(read_mutex_);
  const auto found =
      std::ranges::find_if(keys, [&](const Key& key) { return get_state(key) == State::kDone; });
  return found != keys.end() ? *found : keys[0];
}

std::optional<std::string> Store::find_run_value(const Key& run_key, std::string_view name) const {
  return find_body(run_key.with(name));
}

void Store::set_run_value(const Key& run_key, std::string_view name, std::string_view bytes) {
  begin_transaction();
  Query(*this, "INSERT OR REPLACE INTO records VALUES (?, 0, ?)", to_blob(run_key.with(name)),
        bytes)
      .step();
}

std::optional<Manifest> Store::find_latest_manifest() const {
  const Query query(*this, "SELECT manifest FROM runs ORDER BY id DESC LIMIT 1");
  return query.step() ? std::optional(decode<Manifest>(query.get_bytes(0))) : std::nullopt;
}

void Store::for_each_manifest(const std::function<void(Manifest)>& visit) const {
  for (const Query query(*this, "SELECT manifest FROM runs ORDER BY id DESC"); query.step();) {
    visit(decode<Manifest>(query.get_bytes(0)));
  }
}

void Store::put(const Key& key, bool failed, std::string_view encoded) {
  begin_transaction();
  Query(*this,
        "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (key) "
        "DO UPDATE SET failed = excluded.failed, body = excluded.body WHERE failed",
        to_blob(key), int{failed}, encoded)
      .step();
}

void Store::put(const Manifest& manifest) {
  begin_transaction();
  static const std::string set_format_sql = fmt::format("PRAGMA user_version = {}", kStoreFormat);
  Query(*this, set_format_sql.c_str()).step();
  Query(*this,
        "INSERT INTO runs (manifest) SELECT ?1 "
        "WHERE ?1 IS NOT (SELECT manifest FROM runs ORDER BY id DESC LIMIT 1)",
        encode(manifest))
      .step();
}

void Store::replace_manifest(const Manifest& manifest) {
  begin_transaction();
  Query(*this, "UPDATE runs SET manifest = ? WHERE id = (SELECT max(id) FROM runs)",
        encode(manifest))
      .step();
}

void Store::copy_result(const Store& other, const Manifest& source, const Manifest& target,
                        const ResultId& id) {
  const auto list_keys = [&](const Manifest& manifest) {
    std::vector<Key> keys = manifest.list_artifacts_keys(id);
    keys.push_back(manifest.compute_record_key(id));
    return keys;
  };
  for (const auto& [key, target_key] : std::views::zip(list_keys(source), list_keys(target))) {
    if (const auto bytes = other.find_body(key))
      put(target_key, other.get_state(key) == State::kFailed, *bytes);
  }
}

void Store::copy_all(const Store& other) {
  for (const Query query(other, "SELECT key, failed, body FROM records"); query.step();) {
    Key key;
    query.get_bytes(0).copy(reinterpret_cast<char*>(key.words.data()), sizeof key.words);
    put(key, query.get_integer(1) != 0, query.get_bytes(2));
  }
}

std::map<std::string, std::string> Store::get_written_files() const {
  std::map<std::string, std::string> files;
  for (const Query query(*this, "SELECT name, hash FROM written_files"); query.step();) {
    files[query.get_bytes(0)] = query.get_bytes(1);
  }
  return files;
}

void Store::set_written_files(const std::map<std::string, std::string>& files) {
  begin_transaction();
  Query(*this, "DELETE FROM written_files").step();
  for (const auto& [name, hash] : files) {
    Query(*this, "INSERT INTO written_files VALUES (?, ?)", name, hash).step();
  }
}

}  // namespace facelab
