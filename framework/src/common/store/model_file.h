#pragma once

#include "common/domain/saved_model.h"

namespace facelab {

void save_model(const std::filesystem::path& file, const SavedModel& model);

/// Refuses a file that is damaged, has a newer format, or is not a model file.
SavedModel load_model(const std::filesystem::path& file);

bool is_model_file(const std::filesystem::path& file);

}  // namespace facelab
