#pragma once

#include "facelab/collection.h"
#include "facelab/parameter.h"

namespace facelab {

/// Converts each feature of `collection` that is an identifier, such as `patient_id`, to an
/// attribute, with a warning, unless `keep_features` in `settings` names it. If sample names
/// repeat, they become the attribute `name`.
void extract_identifiers(Collection& collection, const Settings& settings);

}  // namespace facelab
