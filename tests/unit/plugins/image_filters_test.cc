// The literal checksums are from OpenCV 5.0, on the same image.

#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Filters and resampling match OpenCV") {
  CHECK(compute_checksum(apply_preprocessor("median")) == 533115);
  CHECK(compute_checksum(apply_preprocessor("median", "size: 5")) == 532457);
  CHECK(compute_checksum(apply_preprocessor("equalize")) == 551001);
  CHECK(compute_checksum(apply_noise("jpeg", "quality: 20")) == 531489);
  CHECK(compute_checksum(apply_noise("blur", "sigma: 2")) == Approx(533919.546).epsilon(1e-6));
  CHECK(compute_checksum(apply_noise("rotate-blur", "degrees: 0, mask: 4")) ==
        Approx(529600.4375).epsilon(1e-6));
  CHECK(compute_checksum(apply_noise("low-resolution", "factor: 4")) ==
        Approx(532412.479).epsilon(1e-6));
  CHECK(compute_checksum(resize(make_patterned_image().pixels, 9, 7)) ==
        Approx(67365.0555).epsilon(1e-6));
}

}  // namespace
}  // namespace facelab::test
