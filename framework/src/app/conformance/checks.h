#pragma once

#include "experiment/registry/registry.h"

namespace facelab {

struct Check {
  std::string claim;
  std::string remedy;
  std::function<void()> run;  ///< Throws, saying what it saw, if the claim is false.
};

/// The conformance suite for a plugin. The first check is that it runs at all. `parameters` is
/// text as in `k: 3, path: a.txt`; each choice and flag is tried on top of it.
std::vector<Check> list_checks(const LoadedPlugin& plugin, const std::string& parameters);

}  // namespace facelab
