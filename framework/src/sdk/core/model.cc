#include "facelab/model.h"

namespace facelab {

std::optional<Index> find_count(const Settings& settings, const Integer& parameter) {
  return settings.is(parameter, "all") ? std::nullopt : settings.find(parameter);
}

Index count_to_keep(const Settings& settings, const Integer& parameter, Index available,
                    Index default_count) {
  if (available == 0) decline("this training set leaves no dimensions to keep");
  if (settings.is(parameter, "all")) return available;
  const Index count = settings.find(parameter).value_or(std::min(default_count, available));
  if (count > available) {
    decline("{}={} was asked for, but this training set allows at most {}", parameter.name, count,
            available);
  }
  return count;
}

}  // namespace facelab
