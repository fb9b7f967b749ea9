// The literal checksum is from OpenCV 5.0, on the same image.

#include "data/samples/batch.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Local binary pattern histograms match OpenCV") {
  const Batch image = make_batch(make_patterned_image());
  const TrainingSet training(image.matrix(), {0}, image.format());
  const PluginSpec lbph = make_spec(Kind::kMethod, "lbph", "grid: 2");
  Random random(1);
  const arma::mat histograms =
      std::get<Embedding>(lbph.role<Method>().fit(training, lbph.settings, random).map)
          .embed(image.matrix());
  CHECK(compute_checksum(arma::conv_to<arma::fmat>::from(histograms)) ==
        Approx(20.00000008).epsilon(1e-6));
}

}  // namespace
}  // namespace facelab::test
