#pragma once

#include <string_view>

namespace facelab {

/// Returns whether the column name `name` denotes an identifier of a subject or a sample, as
/// `patient_id`, `SubjectID`, `donor` and `sample no` do. Whole words are compared, so `lipid`,
/// `BID` and `ID1` do not.
bool is_identifier_name(std::string_view name);

}  // namespace facelab
