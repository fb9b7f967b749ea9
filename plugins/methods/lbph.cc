#include <facelab/binary_patterns.h>
#include <facelab/plugin.h>

#include <numeric>

using namespace facelab;

namespace {

constexpr auto kRadius =
    Integer("radius", "The radius of the sampling circle, in pixels.").between(1, 32).by_default(1);
constexpr auto kNeighbors = Integer("neighbors", "The number of sampling points on the circle.")
                                .between(2, 10)
                                .by_default(8);
constexpr auto kGrid = Integer("grid", "The number of cells along each side of the image.")
                           .between(1, 32)
                           .by_default(8);

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  std::vector<Index> bin_by_code(Index{1} << settings[kNeighbors]);
  std::ranges::iota(bin_by_code, 0);
  return {Embedding{
      make_lbp_extractor(training.format(), settings[kRadius], settings[kGrid], bin_by_code)}};
}

MemoryNeeds estimate_memory(const JobSize& /*size*/, const Settings& settings) {
  return {
      .asks = MemoryNeeds::Asks::kSamples,
      .features = static_cast<double>(settings[kGrid] * settings[kGrid] << settings[kNeighbors])};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "lbph",
      .summary = "Histograms of local binary patterns, on a grid",
      .manual =
          "Each cell has a histogram of all 2^neighbors codes (Ahonen, Hadid and Pietikäinen "
          "2006). The defaults are those of OpenCV's `LBPHFaceRecognizer`. Use it with "
          "`classifier: {nearest-neighbor: {metric: chi-square}}`.",
      .parameters = {kRadius, kNeighbors, kGrid},
      .role =
          Method{.fit = fit, .needs_images = true, .has_one_scale = true, .needs = estimate_memory},
      .title = "LBPH"};
}
