#pragma once

#include "experiment/plugin_spec.h"

namespace facelab {

/// Returns the number of settings that one copy of `spec` counts as toward kMaxSettings: 1, plus 1
/// for every 10 values in its `tune` lists and filters, since each point of a sweep stores a copy
/// of those.
inline double compute_setting_weight(const PluginSpec& spec) {
  constexpr std::size_t kValuesPerSetting = 10;
  std::size_t value_count = 0;
  for (const auto& [name, values] : spec.tuned) value_count += values.size();
  for (const auto& [name, fields] : spec.settings.maps) {
    for (const auto& [key, values] : fields) value_count += values.size();
  }
  const std::size_t weight = 1 + value_count / kValuesPerSetting;
  return static_cast<double>(weight);
}

inline double sum_setting_weights(const std::vector<PluginSpec>& specs) {
  double sum = 0;
  for (const PluginSpec& spec : specs) sum += compute_setting_weight(spec);
  return sum;
}

}  // namespace facelab
