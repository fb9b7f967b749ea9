#pragma once

// The options that several commands share, and their parsers.

#include "app/cli/command.h"
#include "app/planner.h"

namespace facelab {

inline const Option kOutOption = {"out", "DIR",
                                  "The output directory. Default: results/<the file's stem>."};
inline const Option kThreadsOption = {
    "threads", "N", "The number of threads. Default: all CPUs available to the process."};
inline const Option kMemoryOption = {
    "memory", "SIZE",
    "The memory budget, as in 500M or 8G. Default: the available memory, within cgroup and Slurm "
    "limits."};
inline const Option kDataDirOption = {
    "data-dir", "DIR",
    "The directory of named datasets. Default: $FACELAB_DATA, else $XDG_DATA_HOME/facelab."};
inline const Option kPluginDirOption = {
    "plugin-dir", "DIR",
    "A plugin directory, in addition to those in $FACELAB_PLUGIN_PATH. May be repeated."};
inline const Option kNoReportOption = {
    "no-report", "", "Write only results.csv, summary.csv, timings.csv and run.yaml."};
inline const Option kCellTimeoutOption = {"cell-timeout", "SECONDS",
                                          "Fail a cell that takes longer than this on one split."};

/// Parses --threads, --memory, --data-dir and --plugin-dir.
PlanOptions parse_plan_options(const Arguments& arguments);

/// Returns --cell-timeout in seconds, or 0 if it is not given.
double parse_cell_timeout(const Arguments& arguments);

}  // namespace facelab
