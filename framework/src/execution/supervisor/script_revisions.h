#pragma once

// Keeps a run from reusing the results of scripts whose data files have changed.
//
// Which files a script reads is unknown until it runs, and unobservable if native code or Octave
// opens them, so they cannot be hashed into a key beforehand. The key has a salt for each script
// variant instead. A run keeps an earlier run's salt only if the recorded files are unchanged and
// one stored result is reproduced; otherwise it generates a random salt, which matches no record.

#include "execution/supervisor/supervisor.h"

namespace facelab {

/// Returns `selection`, and the plan's first result for each script variant that it uses. All
/// shards of a variant thus have one result in common, which merge_script_results() compares.
ResultMask add_common_results(const Plan& plan, ResultMask selection);

/// Sets the salts and data files of `manifest.scripts`, from the runs in `stores`. The first store
/// is the one being written. Returns the signal that interrupted the checks, or 0.
int select_script_revisions(const Plan& plan, const ResultMask& selection,
                            std::span<const Store* const> stores, const ExecutionLimits& limits,
                            Manifest& manifest);

/// Throws if a data file no longer has the hash that `manifest` records.
void check_data_files(const Manifest& manifest);

/// Gives `manifest` new salts, and copies the shards' script results to `target` under them.
/// Throws InputError if the shards' data files or common results differ.
void merge_script_results(const std::set<std::filesystem::path>& shard_files, Manifest& manifest,
                          Store& target);

}  // namespace facelab
