#pragma once

#include "experiment/yaml_tree.h"
#include "facelab/parameter.h"

namespace facelab {

/// The YAML tag that marks a list as a Python tuple. Such a list stores the tag in Node::text.
inline constexpr std::string_view kTupleTag = "!tuple";

/// Rewrites the structured values of the literal `parameters` in the map `arguments`, and in its
/// `tune`, as Python source text. Structured values are tuples, maps other than ranges, and the
/// lists and nulls inside a sweep.
void encode_literals(Node& arguments, const std::vector<Parameter>& parameters);

}  // namespace facelab
