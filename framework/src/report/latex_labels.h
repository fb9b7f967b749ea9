// The part of each LaTeX label that is unique to a run, so that one article can include several.

#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "common/domain/manifest.h"
#include "common/store/output_directory.h"

namespace facelab {

/// Returns `report: {label}` if it is set. Otherwise joins the slugs of the title and, if that
/// differs, of the name of `output_path`. The run ID follows unless `is_latest` is set, or if
/// either name is not ASCII, since a slug omits such characters.
std::string make_label_prefix(const Manifest& manifest, const std::filesystem::path& output_path,
                              bool is_latest);

/// Gives the floats that moved to `earlier/<run ID>` the label prefix of that directory. They are
/// those whose recorded hashes are not in `previous_hashes`. User-modified files are not changed.
void relabel_archived_floats(OutputDirectory& output_directory,
                             const std::map<std::string, std::string>& previous_hashes);

}  // namespace facelab
