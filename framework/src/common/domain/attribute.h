#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace facelab {

/// One categorical attribute of all samples of a dataset.
struct Attribute {
  std::string name;
  std::vector<std::string> values;           ///< The distinct values, in natural order.
  std::vector<std::uint32_t> value_indices;  ///< For each sample, an index into `values`.

  const std::string& get_value(std::size_t sample) const { return values[value_indices[sample]]; }
};

/// Whether samples that have equal values in `fine` always have equal values in `coarse`.
inline bool is_refinement(const std::vector<std::uint32_t>& fine,
                          const std::vector<std::uint32_t>& coarse) {
  std::map<std::uint32_t, std::uint32_t> coarse_by_fine;
  for (std::size_t i = 0; i < fine.size(); ++i) {
    if (coarse_by_fine.emplace(fine[i], coarse[i]).first->second != coarse[i]) return false;
  }
  return true;
}

}  // namespace facelab
