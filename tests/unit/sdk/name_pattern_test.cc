#include "facelab/name_pattern.h"
#include "support/fuzzing.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("The fields that a NamePattern matches reconstruct the name", "[fuzz]") {
  Random random(6);
  const NamePattern pattern("{a}/{b}_{c}-{a}");
  for (Index round = 0; round < get_fuzz_round_count(); ++round) {
    const std::string a = make_random_text(random, "xy_-", 4);
    const std::string name = fmt::format("{0}/{1}_{2}-{0}", a, make_random_text(random, "xy_-", 4),
                                         make_random_text(random, "xy_-", 4));
    const Collection::Attributes fields =
        pattern.match("top/" + name + ".png").value_or(NamePattern::Match()).fields;
    REQUIRE(fmt::format("{0}/{1}_{2}-{0}", fields.at("a"), fields.at("b"), fields.at("c")) == name);
  }
  check_mutations({"{part}/{class}/{session}_*"},
                  [](const std::string& text) { NamePattern(text).match("a/b/c_d_e.pgm"); });
}

}  // namespace
}  // namespace facelab::test
