// Seeded property tests and mutation tests.

#pragma once

#include "support/testing.h"

namespace facelab::test {

/// Returns FACELAB_FUZZ_ROUNDS, which scripts/sanitize sets, or 1500.
Index get_fuzz_round_count();

/// Returns 1 to `max_length` characters of `alphabet`.
std::string make_random_text(Random& random, std::string_view alphabet, Index max_length);

/// Applies one to four random edits to `bytes`.
std::string mutate(std::string bytes, Random& random);

/// Calls `parse` on random mutations of `seeds`. Each call must return or throw InputError, and
/// both outcomes must occur.
void check_mutations(const std::vector<std::string>& seeds,
                     const std::function<void(const std::string&)>& parse);

}  // namespace facelab::test
