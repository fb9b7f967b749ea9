// Locates each eye at the darkest point in the left or right half of the upper image region.

#include <facelab/plugin.h>

using namespace facelab;

static std::vector<EyeDetector::Eyes> find_eyes(const Image& image, const Settings& /*settings*/) {
  const Index half_width = image.width() / 2;
  if (half_width < 4 || image.height() < 8) return {};  // No face.
  // pixels(x, y): a column of the matrix is a row of the image.
  const arma::fmat smoothed = gaussian_blur(image.pixels, static_cast<double>(half_width) / 10);
  const auto find_darkest_point = [&](Index left) {
    const Index top = image.height() / 4;
    const arma::fmat region = smoothed.submat(left, top, arma::size(half_width / 2, top));
    const arma::uvec position = arma::ind2sub(arma::size(region), region.index_min());
    return std::pair(static_cast<double>(left + position[0]),
                     static_cast<double>(top + position[1]));
  };
  const auto [left_x, left_y] = find_darkest_point(half_width / 2 - 1);
  const auto [right_x, right_y] = find_darkest_point(half_width + 1);
  return {{left_x, left_y, right_x, right_y}};
}

FACELAB_PLUGIN() {
  return {.name = "my-plugin",
          .summary = "The darkest points of the two eye regions",
          .role = EyeDetector{find_eyes}};
}
