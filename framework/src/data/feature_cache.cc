#include "data/feature_cache.h"

#include <fstream>
#include <mutex>

#include "common/domain/cache_revision.h"
#include "common/matrix_conversions.h"
#include "common/store/encoding.h"
#include "common/support/console.h"
#include "common/support/machine.h"
#include "common/support/tolerance.h"
#include "data/call_plugin.h"
#include "facelab/text.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

std::atomic<std::size_t>* inference_counter = nullptr;

const fs::path& get_cache_directory() {
  static const fs::path directory =
      fs::path(get_environment_variable("XDG_CACHE_HOME")
                   .value_or(get_environment_variable("HOME").value_or(".") + "/.cache")) /
      "facelab/features";
  return directory;
}

double get_cache_size_limit() {
  static const double limit = [] {
    const std::string text = get_environment_variable("FACELAB_CACHE_SIZE").value_or("1G");
    return text == "0" ? 0 : parse_bytes(text, "FACELAB_CACHE_SIZE");
  }();
  return limit;
}

fs::path get_cache_file_path(const Key& key) {
  return get_cache_directory() / key.hex().substr(0, 2) / key.hex();
}

double round_up_to_disk_block(std::uintmax_t bytes) {
  return 4096 * std::ceil(static_cast<double>(bytes) / 4096);
}

/// Removes the least recently used files until the others occupy at most `max_bytes`.
void evict_cache_files(double max_bytes) {
  std::vector<std::tuple<fs::file_time_type, double, fs::path>> files;
  double total_bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(get_cache_directory())) {
    std::error_code error;  // Another process may be evicting files concurrently.
    const std::uintmax_t size = entry.file_size(error);
    if (!error)
      total_bytes += std::get<1>(files.emplace_back(entry.last_write_time(error),
                                                    round_up_to_disk_block(size), entry.path()));
  }
  std::ranges::sort(files);
  for (const auto& [time, size, path] : files) {
    if (total_bytes <= max_bytes) break;
    fs::remove(path);
    total_bytes -= size;
  }
}

/// Reserves `bytes` of the cache. The directory is scanned on first use, and again whenever this
/// process has added a tenth of the size limit.
void reserve_cache_space(double bytes) {
  static std::mutex mutex;
  static double available_bytes = -1;
  const std::lock_guard lock(mutex);
  if (available_bytes < bytes) {
    fs::create_directories(get_cache_directory());
    fs::permissions(get_cache_directory(), fs::perms::owner_all);  // Features can reveal faces.
    evict_cache_files(0.9 * get_cache_size_limit());
    available_bytes = 0.1 * get_cache_size_limit();
  }
  available_bytes -= bytes;
}

/// Returns the payload for `key`, or nullopt on a miss. A file contains the payload, followed by a
/// checksum of the payload and the key.
std::optional<std::string> read_cache_entry(const Key& key) {
  std::error_code ignored_error;
  if (get_cache_size_limit() == 0) return std::nullopt;
  fs::last_write_time(get_cache_file_path(key), fs::file_time_type::clock::now(), ignored_error);
  std::ifstream file(get_cache_file_path(key), std::ios::binary | std::ios::ate);
  const std::streamoff size = file.tellg() - std::streamoff{sizeof(Key)};
  if (!file || size < std::streamoff{sizeof(double)}) return std::nullopt;
  std::string bytes(size, '\0');
  Key checksum;
  file.seekg(0).read(bytes.data(), size).read(reinterpret_cast<char*>(&checksum), sizeof checksum);
  if (checksum != key.with(bytes)) return std::nullopt;
  return bytes;
}

void write_cache_entry(const Key& key, std::string_view bytes) {
  const Key checksum = key.with(bytes);
  const std::size_t size = bytes.size();
  if (round_up_to_disk_block(size + sizeof checksum) > get_cache_size_limit() / 10) return;
  try {
    reserve_cache_space(round_up_to_disk_block(size + sizeof checksum));
    fs::create_directories(get_cache_file_path(key).parent_path());
    std::ofstream(get_cache_file_path(key), std::ios::binary)
        .write(bytes.data(), static_cast<std::streamsize>(bytes.size()))
        .write(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  } catch (const fs::filesystem_error& error) {
    static std::once_flag warned;
    std::call_once(warned, [&] {
      warn(fmt::format("features cannot be cached in {}: {}", get_cache_directory().string(),
                       error.code().message()));
    });
  }
}

Key compute_sample_key(const Key& salt, const arma::mat& samples, Index column) {
  return salt.with(std::span(samples.colptr(column), samples.n_rows));
}

struct Extraction {
  arma::mat features;
  double seconds_per_sample;
};

Extraction extract_timed(const Mapping& mapping, const arma::mat& samples) {
  const Stopwatch stopwatch;
  arma::mat features = mapping(samples);
  const double seconds = stopwatch.own_seconds() / static_cast<double>(samples.n_cols);
  check_output(features, std::max<Index>(features.n_rows, 1), samples.n_cols, "features");
  return {std::move(features), seconds};
}

void cache_features(const Key& salt, const arma::mat& samples, const Extraction& extraction) {
  for (Index i = 0; i < samples.n_cols; ++i) {
    add_to_cache(compute_sample_key(salt, samples, i),
                 {extraction.features.col(i), extraction.seconds_per_sample});
  }
}

/// Returns the stored revision if its files are unchanged and its outputs are reproduced, and
/// otherwise a new one. A new salt is a hash of the outputs and the files, so that concurrent
/// shards compute the same one.
CacheRevision verify_revision(const Key& step, const Key& plugin, const Mapping& mapping,
                              const arma::mat& samples) {
  const std::optional<std::string> bytes = read_cache_entry(step);
  CacheRevision stored = bytes ? decode<CacheRevision>(*bytes) : CacheRevision();
  const arma::mat inputs = bytes ? to_matrix(stored.inputs) : samples;
  const Extraction extraction = extract_timed(mapping, inputs);
  CacheRevision current{
      {}, rehash_files(stored.data_files), to_array("", inputs), to_array("", extraction.features)};
  merge_file_hashes(current.data_files, get_data_files(plugin));
  if (bytes && find_changed_files(stored.data_files, current.data_files).empty() &&
      are_close(current.outputs.values, stored.outputs.values, kRecomputeTolerance)) {
    return stored;
  }
  current.salt = step.with(current.outputs.values);
  for (const auto& [path, hash] : current.data_files) current.salt = current.salt.with(hash);
  write_cache_entry(step, encode(current));
  cache_features(current.salt, inputs, extraction);
  return current;
}

}  // namespace

// The payload is the features, followed by the compute time in seconds.
std::optional<CachedFeatures> find_cached_features(const Key& key) {
  const std::optional<std::string> bytes = read_cache_entry(key);
  if (!bytes) return std::nullopt;
  arma::vec numbers(bytes->size() / sizeof(double), arma::fill::none);
  bytes->copy(reinterpret_cast<char*>(numbers.memptr()), numbers.n_elem * sizeof(double));
  return CachedFeatures{numbers.head(numbers.n_elem - 1), numbers.back()};
}

void add_to_cache(const Key& key, const CachedFeatures& features) {
  const arma::vec numbers = arma::join_cols(features.values, arma::vec{features.seconds});
  write_cache_entry(
      key, {reinterpret_cast<const char*>(numbers.memptr()), numbers.n_elem * sizeof(double)});
}

void set_inference_counter(std::atomic<std::size_t>& counter) { inference_counter = &counter; }

struct StepCache::State {
  std::mutex mutex;
  std::optional<CacheRevision> revision;
};

StepCache::State& StepCache::get_state(const Key& step) {
  static std::mutex mutex;
  static std::map<Key, State> states;
  const std::lock_guard lock(mutex);
  return states[step];
}

StepCache::StepCache(const Key& step, const Key& plugin, Mapping mapping,
                     const arma::mat& check_samples)
    : step_(step), plugin_(plugin), mapping_(std::move(mapping)), state_(get_state(step)) {
  salt_ = step;
  if (get_cache_size_limit() == 0 || check_samples.empty()) return;
  const Stopwatch excluded_time;
  const std::lock_guard lock(state_.mutex);
  std::optional<CacheRevision>& revision = state_.revision;
  if (!revision) revision = verify_revision(step, plugin, mapping_, check_samples);
  salt_ = revision->salt;
}

void StepCache::save_data_files() const {
  const std::lock_guard lock(state_.mutex);
  if (state_.revision && merge_file_hashes(state_.revision->data_files, get_data_files(plugin_)))
    write_cache_entry(step_, encode(*state_.revision));
}

std::optional<CachedFeatures> StepCache::find_batch(const Key& input_hash) const {
  return find_cached_features(salt_.with("batch", input_hash));
}

void StepCache::add_batch(const Key& input_hash, const arma::mat& features, double seconds) const {
  if (inference_counter != nullptr) *inference_counter += features.n_cols;
  if (get_cache_size_limit() == 0) return;
  save_data_files();
  add_to_cache(salt_.with("batch", input_hash), {features.as_col(), seconds});
}

arma::mat StepCache::extract_features(const arma::mat& samples,
                                      std::atomic<double>& seconds) const {
  std::vector<arma::vec> columns(samples.n_cols);
  std::vector<Index> missing;
  for (Index i = 0; i < samples.n_cols; ++i) {
    if (auto found = find_cached_features(compute_sample_key(salt_, samples, i))) {
      columns[i] = std::move(found->values);
      seconds += found->seconds;
    } else {
      missing.push_back(i);
    }
  }
  if (!missing.empty()) {
    const arma::mat inputs = samples.cols(arma::uvec(missing));
    const Extraction extraction = extract_timed(mapping_, inputs);
    seconds += extraction.seconds_per_sample * static_cast<double>(missing.size());
    if (inference_counter != nullptr) *inference_counter += missing.size();
    save_data_files();
    cache_features(salt_, inputs, extraction);
    for (Index j = 0; j < missing.size(); ++j) columns[missing[j]] = extraction.features.col(j);
  }
  arma::mat features(columns[0].n_elem, samples.n_cols, arma::fill::none);
  for (Index i = 0; i < samples.n_cols; ++i) {
    check_output(columns[i], features.n_rows, 1, "features");
    features.col(i) = columns[i];
  }
  return features;
}

}  // namespace facelab
