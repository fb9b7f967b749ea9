#include "common/path_index.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("PathIndex matches whole trailing components, and prefers an equal path") {
  PathIndex index;
  for (std::size_t i = 0;
       const char* path : {"ada/1.jpg", "old/ada/1.jpg", "bob/1.jpg", "bob/11.jpg"})
    CHECK(index.add(path, i++));
  using Matches = std::vector<std::size_t>;
  CHECK(index.find_matches("./ada/1.jpg") == Matches{0});
  CHECK(index.find_matches("C:\\photos\\old\\ada\\1.jpg") == Matches{1});
  CHECK(index.find_matches("11.jpg") == Matches{3});
  CHECK(index.find_matches("1.jpg").size() == 3);
  CHECK(index.find_matches("eve/1.jpg").empty());
  CHECK(index.find_matches("").empty());
  CHECK_FALSE(index.add("bob//1.jpg", 4));
  CHECK(index.find_matches("bob/1.jpg") == Matches{2, 4});
}

}  // namespace
}  // namespace facelab::test
