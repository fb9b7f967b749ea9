#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace facelab {

/// Returns the value of an environment variable, or nullopt if it is unset or empty.
std::optional<std::string> get_environment_variable(const char* name);

/// Returns the minimum of the CPU affinity count, the cgroup CPU quotas and the Slurm allocation.
/// `root` is the directory that contains /proc and /sys.
std::size_t get_available_thread_count(const std::filesystem::path& root = "/");

/// Returns the minimum of MemAvailable, the cgroup limits and the Slurm allocation, in bytes.
double get_available_memory(const std::filesystem::path& root = "/");

/// Returns the BLAS version and the kernel that it selected for this CPU.
std::string describe_blas();

}  // namespace facelab
