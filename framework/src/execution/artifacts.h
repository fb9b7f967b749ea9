#pragma once

#include "common/domain/record.h"
#include "execution/job_data.h"

namespace facelab {

/// Returns the artifacts of the result `id`, if it has any, and removes from `record` what is not
/// stored there: the score matrices, which go to the artifacts, and, in a split of `permutations`,
/// all arrays but the predictions. `fitted` is null for a fusion, and if fitting failed. An error
/// in a picture or an export is recorded in the artifacts.
std::optional<Artifacts> complete_result(const Manifest& manifest, const ResultId& id,
                                         const JobData& data, const FittedPipeline* fitted,
                                         Record& record);

}  // namespace facelab
