#include "support/experiments.h"

namespace facelab::test {

std::string make_resume_grid(const std::string& methods, const std::string& levels, int repeats) {
  return fmt::format(R"(
datasets: [{{synthetic: {{people: 4, images: 6, size: 12x14}}}}]
protocol: {{holdout: {{train_per_class: [2, 4], repeats: {}}}}}
noise: [{{salt-pepper: {{probability: [{}], apply_to: both}}}}]
methods: [{}]
)",
                     repeats, levels, methods);
}

std::string read_bundled_experiment(const std::string& name) {
  return read_file(FACELAB_SOURCE_DIR "/experiments/" + name);
}

}  // namespace facelab::test
