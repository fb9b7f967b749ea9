#include <facelab/binary_patterns.h>
#include <facelab/plugin.h>

#include <bit>

using namespace facelab;

namespace {

constexpr auto kRadius =
    Integer("radius", "The radius of the sampling circle, in pixels.").between(1, 32).by_default(2);
constexpr auto kNeighbors = Integer("neighbors", "The number of sampling points on the circle.")
                                .between(4, 16)
                                .by_default(8);
constexpr auto kGrid = Integer("grid", "The number of cells along each side of the image.")
                           .between(1, 32)
                           .by_default(7);

/// Returns the histogram bin of each code. A code is uniform if it has at most two bit transitions
/// around the circle. Each uniform code has its own bin, and all others share the last.
std::vector<Index> assign_uniform_bins(Index neighbor_count) {
  const Index nonuniform_bin = neighbor_count * (neighbor_count - 1) + 2;
  std::vector<Index> bin_by_code;
  Index next_bin = 0;
  for (Index code = 0; code < Index{1} << neighbor_count; ++code) {
    const Index rotated = code >> 1 | (code & 1) << (neighbor_count - 1);
    bin_by_code.push_back(std::popcount(code ^ rotated) <= 2 ? next_bin++ : nonuniform_bin);
  }
  return bin_by_code;
}

Mapping extract(const Format& format, const Settings& settings) {
  return make_lbp_extractor(format, settings[kRadius], settings[kGrid],
                            assign_uniform_bins(settings[kNeighbors]));
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  const Index bin_count = settings[kNeighbors] * (settings[kNeighbors] - 1) + 3;
  return {.working = JobSize::matrix(size.coordinates, 2 * size.threads),
          .features = static_cast<double>(settings[kGrid] * settings[kGrid] * bin_count)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "lbp",
          .summary = "Histograms of uniform local binary patterns, on a grid",
          .manual =
              "Follows Ahonen, Hadid and Pietikäinen (2006). The codes are those of scikit-image's "
              "`local_binary_pattern`, excluding the border. Each uniform code has its own bin, in "
              "ascending order, and all other codes share the last bin, which gives 59 bins per "
              "cell for 8 neighbors. Each histogram sums to 1.",
          .parameters = {kRadius, kNeighbors, kGrid},
          .role = Preprocessor{.extract = extract,
                               .needs_images = true,
                               .has_one_scale = true,
                               .needs = estimate_memory},
          .title = "LBP"};
}
