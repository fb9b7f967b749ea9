// Catch2, the skip macros, and the headers that most tests need.

#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
using Catch::Approx;
#define CHECK_CONTAINS(text, fragment) \
  CHECK_THAT(text, Catch::Matchers::ContainsSubstring(fragment))
#else
#include <catch2/catch.hpp>
#define CHECK_CONTAINS(text, fragment) CHECK_THAT(text, Catch::Matchers::Contains(fragment))
#endif

#include "common/support/atomic_file.h"
#include "common/support/machine.h"
#include "common/support/process.h"
#include "experiment/plugin_spec.h"
#include "facelab/files.h"
#include "facelab/text.h"

/// Returns from the test if `condition` is false. CTest reports the output "SKIPPED:" as a skip.
#define SKIP_UNLESS(condition, reason)   \
  if (!(condition)) {                    \
    fmt::print("SKIPPED: {}\n", reason); \
    return;                              \
  }

#define SKIP_WITHOUT_REAL_DATA() \
  SKIP_UNLESS(get_environment_variable("FACELAB_DATA"), "FACELAB_DATA is not set")

/// Never skips in CI, where a missing program must fail the test.
#define SKIP_WITHOUT_PROGRAM(name) \
  SKIP_UNLESS(is_installed(name) || get_environment_variable("CI"), name " is not installed")

namespace facelab::test {

namespace fs = std::filesystem;

}  // namespace facelab::test
