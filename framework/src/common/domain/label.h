#pragma once

#include <string>
#include <vector>

namespace facelab {

/// Identifies one value of a grid axis in reports. `name` and `settings` are its two CSV columns.
struct Label {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  std::string name{};
  std::string settings{};
  Pairs swept{};  ///< The swept parameters and their values. Of a `zip`, only the first.
  Pairs fixed{};  ///< The parameters that are not swept, and their values.
  bool is_alias = false;
  std::string title{};  ///< The display name, if it differs from `name`.
  Pairs axis_labels{};  ///< The axis label of each parameter that declares one.
  /// The settings that `title` states, as a fusion's rule and members. They are in neither list.
  Pairs implied{};
};

}  // namespace facelab
