#include "common/support/machine.h"

#include <dlfcn.h>
#include <sched.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <vector>

#include "facelab/text.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// Returns kUnlimited unless `text` is a positive number.
double parse_limit(const std::optional<std::string>& text) {
  const double value = parse_number(text.value_or("")).value_or(0);
  return value > 0 ? value : kUnlimited;
}

/// Parses the whitespace-separated token at `index`. `max`, -1 and a missing file give kUnlimited.
double read_limit(const fs::path& path, int index = 0) {
  std::ifstream file(path);
  std::string token;
  for (int i = 0; i <= index; ++i) file >> token;
  return parse_limit(token);
}

/// Returns the directories of this process's cgroups (v1 or v2) and of their ancestors.
std::vector<fs::path> list_cgroup_directories(const fs::path& root) {
  std::vector<fs::path> directories;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    // Each line is id:controllers:path, and the path may contain colons.
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    fs::path directory = root / "sys/fs/cgroup" / fields[1];
    directories.push_back(directory);
    for (const fs::path& part : fs::path(join(std::span(fields).subspan(2), ":")).relative_path()) {
      directories.push_back(directory /= part);
    }
  }
  return directories;
}

/// Without --cpus-per-task, the tasks of a step share the job's CPUs on this node.
double get_slurm_cpu_count() {
  if (const auto cpus_per_task = get_environment_variable("SLURM_CPUS_PER_TASK"))
    return parse_limit(cpus_per_task);
  const std::string tasks =
      get_environment_variable("SLURM_STEP_TASKS_PER_NODE").value_or("1");  // As in 4(x2),3.
  const double task_count = parse_number(tasks.substr(0, tasks.find_first_of("(,"))).value_or(1);
  return std::max(
      1.0, std::floor(parse_limit(get_environment_variable("SLURM_CPUS_ON_NODE")) / task_count));
}

}  // namespace

std::optional<std::string> get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::size_t get_available_thread_count(const fs::path& root) {
  cpu_set_t allowed;
  double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  count = std::min(count, get_slurm_cpu_count());
  const auto apply_quota = [&](double quota, double period) {
    if (period != kUnlimited) count = std::min(count, std::ceil(quota / period));
  };
  for (const fs::path& directory : list_cgroup_directories(root)) {
    apply_quota(read_limit(directory / "cpu.max"), read_limit(directory / "cpu.max", 1));
    apply_quota(read_limit(directory / "cpu.cfs_quota_us"),
                read_limit(directory / "cpu.cfs_period_us"));
  }
  return static_cast<std::size_t>(count);
}

double get_available_memory(const fs::path& root) {
  constexpr int kMemAvailableTokenIndex = 7;
  constexpr double kMebibyte = 1 << 20;
  double bytes = 1024 * read_limit(root / "proc/meminfo", kMemAvailableTokenIndex);
  for (const fs::path& directory : list_cgroup_directories(root)) {
    bytes = std::min({bytes, read_limit(directory / "memory.max"),
                      read_limit(directory / "memory.limit_in_bytes")});
  }
  return std::min({bytes, kMebibyte * parse_limit(get_environment_variable("SLURM_MEM_PER_NODE")),
                   kMebibyte * parse_limit(get_environment_variable("SLURM_MEM_PER_CPU")) *
                       parse_limit(get_environment_variable("SLURM_CPUS_ON_NODE"))});
}

std::string describe_blas() {
  void* get_config = dlsym(RTLD_DEFAULT, "openblas_get_config");
  return get_config != nullptr ? reinterpret_cast<const char* (*)()>(get_config)() : "not OpenBLAS";
}

}  // namespace facelab
