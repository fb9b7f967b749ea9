#pragma once

// Validation of a YAML value against the constraints of a Parameter.

#include "experiment/yaml_tree.h"
#include "facelab/parameter.h"

namespace facelab {

struct ParameterValue {
  std::string text;                ///< The canonical form: `1e-3` and `0.001` have the same text.
  std::optional<Fields> fields{};  ///< Set for filters, name lists and maps of paths.
};

/// Returns the value of `node`. If `parameter` does not allow it, records an error in `diagnostics`
/// and returns nullopt.
std::optional<ParameterValue> check_value(const Parameter& parameter, const Node& node,
                                          Diagnostics& diagnostics);

/// Returns a description of the allowed values, such as `a number from 0 to 1`.
std::string describe_allowed_values(const Parameter& parameter);

/// Returns the default as canonical text, or nullopt if `parameter` has no constant default.
std::optional<std::string> format_default_value(const Parameter& parameter);

}  // namespace facelab
