#pragma once

#include "common/domain/label.h"
#include "experiment/pipeline.h"

namespace facelab {

/// Returns the label of `spec`. Its settings text omits `excluded_parameter`, which has its own
/// column.
Label make_label(const PluginSpec& spec, std::string_view excluded_parameter = "");
/// Returns the label of `chain`, with `settings` as its settings text.
Label make_label(const Chain& chain, std::string settings);

/// Returns the label of the method of `pipeline`. A fusion's title names its rule and members.
Label make_method_label(const Pipeline& pipeline);

}  // namespace facelab
