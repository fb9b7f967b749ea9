#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kProbability =
    Real("probability", "The probability that a training label is replaced.")
        .between(0, 1)
        .by_default(0.1)
        .labelled("Fraction of flipped labels");

Index relabel(Index label, Index class_count, const Settings& settings, Random& random) {
  const Index other_label = (label + 1 + random.uniform_index(class_count - 1)) % class_count;
  return random.uniform() < settings[kProbability] ? other_label : label;
}

bool is_harmless(const Settings& settings) { return settings[kProbability] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "label-flip",
          .summary = "Replaces random training labels with a uniformly chosen other class",
          .parameters = {kProbability},
          .role = Noise{.relabel = relabel, .level = kProbability.name, .harmless = is_harmless},
          .title = "wrong labels"};
}
