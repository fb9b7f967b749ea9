#include "pipeline/plugin_traits.h"
#include "support/bundled_plugins.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("infer_output_format gives the output format of each kind of step") {
  const auto infer_format = [](Kind kind, const std::string& name, Index feature_count) {
    const PluginSpec spec = make_spec(kind, name);
    return infer_output_format({&spec, spec.settings}, {8, 6, true, 255, true, false, 3},
                               feature_count);
  };
  Format real_image{.width = 8, .height = 6, .is_image = true, .channels = 3};
  SECTION("filter and rescale keep the shape and clear the range") {
    CHECK(infer_format(Kind::kPreprocessor, "gamma", 144) == real_image);
    CHECK(infer_format(Kind::kPreprocessor, "standardize", 144) == real_image);
  }
  SECTION("a filter may declare another shape") {
    CHECK(infer_format(Kind::kPreprocessor, "grayscale", 144) == Format{8, 6, true, 255, true});
  }
  SECTION("learn keeps the shape only if it keeps the feature count") {
    real_image.has_one_scale = true;
    CHECK(infer_format(Kind::kPreprocessor, "z-score", 144) == real_image);
    CHECK(infer_format(Kind::kPreprocessor, "z-score", 10) ==
          Format{.width = 10, .has_one_scale = true});
  }
  SECTION("extract and methods give a table for any feature count") {
    CHECK(infer_format(Kind::kPreprocessor, "hog", 144) ==
          Format{.width = 144, .has_one_scale = true});
    CHECK(infer_format(Kind::kMethod, "lbph", 144) == Format{.width = 144, .has_one_scale = true});
    CHECK(infer_format(Kind::kMethod, "eigenfaces", 5) == Format{.width = 5});
  }
}

}  // namespace
}  // namespace facelab::test
