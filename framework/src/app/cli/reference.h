#pragma once

// Documents generated from the parameter declarations of plugins and of the experiment format.

#include "experiment/card.h"

namespace facelab {

/// Returns the text of the reference page's `default` column.
std::string describe_default(const Parameter& parameter);

/// Returns one phrase for each trait that `plugin` declares.
std::vector<std::string> describe_traits(const Plugin& plugin);

/// Returns the text of docs/reference.md.
std::string generate_reference_page(Registry& registry);

/// Returns the text of docs/experiment.schema.json.
std::string generate_json_schema(Registry& registry, const DataDirectory& data);

}  // namespace facelab
