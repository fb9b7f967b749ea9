#include "pipeline/inner_splits.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("No inner split trains on or enrolls a validation sample, its duplicate or its group") {
  const Index gallery_per_class = GENERATE(0, 1, 4);
  Origins origins{.train = {}, .gallery = {}, .has_groups = GENERATE(false, true)};
  std::vector<Index> train_classes;
  std::vector<Index> gallery_classes;
  for (Index i = 0; i < 60; ++i) {
    const Origin origin{i, i % 6 == 5 ? i - 1 : i, origins.has_groups ? i % 3 : i};
    origins.train.push_back(origin);
    train_classes.push_back(i / 6);
    if (i % 6 >= gallery_per_class) continue;
    origins.gallery.push_back(origin);
    gallery_classes.push_back(i / 6);
  }
  const InnerSplits inner =
      make_inner_splits(origins, arma::uvec(train_classes), arma::uvec(gallery_classes), Random(1));
  CHECK(inner.pool_is_gallery == (gallery_per_class == 4));
  CHECK(inner.splits.size() >= 3);
  const std::vector<Origin>& pool = inner.pool_is_gallery ? origins.gallery : origins.train;
  for (const InnerSplit& split : inner.splits) {
    for (const Index test_index : split.test) {
      for (const Index i : split.train) {
        REQUIRE(origins.train[i].original != pool[test_index].original);
        // With one gallery sample per class, a fold trains on other classes, which may be in the
        // same group.
        REQUIRE((gallery_per_class == 1 ? i / 6 != test_index / 6
                                        : origins.train[i].group != pool[test_index].group));
      }
      for (const Index i : split.gallery) REQUIRE(pool[i].original != pool[test_index].original);
    }
  }
}

}  // namespace
}  // namespace facelab::test
