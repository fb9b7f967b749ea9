#include <facelab/files.h>

#include <bit>
#include <mutex>
#include <ranges>

#include "planes.h"

namespace imagenet_c {
namespace {

/// Returns a periodic fractal in [0, 1], by the diamond-square algorithm. `side` must be a power of
/// two. The random displacement shrinks by `decay`² from each scale to the next.
cv::Mat1f generate_plasma(int side, float decay, Random& random) {
  cv::Mat1f plasma(side, side, 0.0F);
  const auto get_wrapped = [&, mask = side - 1](int y, int x) {
    return plasma(y & mask, x & mask);
  };
  float amplitude = 1;
  for (int step = side; step >= 2; step /= 2) {
    const int half = step / 2;
    const cv::Mat1f displacements =
        sample_uniform({side / step, 3 * (side / step)}, amplitude, random);
    const float* displacement = displacements[0];
    for (int y = 0; y < side; y += step) {
      for (int x = 0; x < side; x += step) {
        plasma(y + half, x + half) = (get_wrapped(y, x) + get_wrapped(y, x + step) +
                                      get_wrapped(y + step, x) + get_wrapped(y + step, x + step)) /
                                         4 +
                                     *displacement++;
      }
    }
    for (int y = 0; y < side; y += half) {
      for (int x = (y + half) % step; x < side; x += step) {
        plasma(y, x) = (get_wrapped(y - half, x) + get_wrapped(y + half, x) +
                        get_wrapped(y, x - half) + get_wrapped(y, x + half)) /
                           4 +
                       *displacement++;
      }
    }
    amplitude /= decay * decay;
  }
  cv::normalize(plasma, plasma, 0, 1, cv::NORM_MINMAX);
  return plasma;
}

/// Returns the RGB planes of frost photograph `index`, enlarged by 1.1 times the smallest factor of
/// at least 1 at which it covers `size`.
const std::vector<cv::Mat1b>& get_frost_planes(Index index, cv::Size size) {
  static std::mutex mutex;
  static std::map<std::tuple<Index, int, int>, std::vector<cv::Mat1b>> cache;
  const std::lock_guard lock(mutex);
  std::vector<cv::Mat1b>& planes = cache[{index, size.width, size.height}];
  if (!planes.empty()) return planes;

  const std::vector<std::filesystem::path> files = list_frost_files();
  for (const std::filesystem::path& file : files) {
    if (!std::filesystem::exists(file))
      facelab::decline("{} does not exist. Download it with 'facelab fetch frost'", file.string());
  }
  Image frost;
  try {
    frost = facelab::decode_image(facelab::read_file(files[index]), facelab::ColorMode::kRgb);
  } catch (const facelab::InputError& error) {
    facelab::refuse("{}: {}. Restore it with 'facelab fetch frost'", files[index].string(),
                    error.what());
  }
  for (const cv::Mat1f& plane : view_planes(frost)) {
    const double scale =
        1.1 * std::max({1.0, 1.0 * size.width / plane.cols, 1.0 * size.height / plane.rows});
    cv::resize(cv::Mat1b(plane), planes.emplace_back(),
               {cvCeil(plane.cols * scale), cvCeil(plane.rows * scale)}, 0, 0, cv::INTER_CUBIC);
  }
  return planes;
}

/// Returns the brightness of drops of water in [0, 1]: `liquid` times an embossed distance from its
/// edges.
cv::Mat1f shade_water(const cv::Mat1f& liquid) {
  cv::Mat1b depth;
  liquid.convertTo(depth, CV_8U, 255, -0.499);  // Truncates.
  cv::Mat1b relief;
  cv::Canny(depth, relief, 50, 150);
  cv::Mat1f distance;
  cv::distanceTransform(~relief, distance, cv::DIST_L2, 5);
  cv::blur(cv::min(distance, 20), distance, {3, 3});
  distance.convertTo(relief, CV_8U, 1, -0.499);
  cv::equalizeHist(relief, relief);
  cv::filter2D(relief, relief, -1, cv::Matx33f(-2, -1, 0, -1, 1, 1, 0, 1, 2));
  cv::blur(relief, relief, {3, 3});
  cv::Mat1f water;
  cv::multiply(depth, relief, water, 1, CV_32F);
  cv::normalize(water, water, 1, 0, cv::NORM_INF);
  return water;
}

}  // namespace

std::vector<std::filesystem::path> list_frost_files() {
  const std::filesystem::path directory = facelab::get_default_data_directory() / "frost";
  return {directory / "frost1.png", directory / "frost2.png", directory / "frost3.png",
          directory / "frost4.jpg", directory / "frost5.jpg"};
}

void add_snow(Image& image, Index level, Random& random) {
  constexpr BySeverity<float> kMeans = {0.1, 0.2, 0.55, 0.55, 0.55};
  constexpr BySeverity<double> kFlakeSizes = {3, 2, 4, 4.5, 2.5};
  constexpr BySeverity<double> kThresholds = {0.5, 0.5, 0.9, 0.85, 0.85};
  constexpr BySeverity<Motion> kMotions = {{{10, 4}, {12, 4}, {12, 8}, {12, 8}, {12, 12}}};
  constexpr BySeverity<double> kHazeWeights = {0.2, 0.3, 0.3, 0.35, 0.45};
  std::vector<cv::Mat1f> planes = view_planes(image);
  const cv::Size size = planes[0].size();

  const Zoom x(size.width, kFlakeSizes[level]);
  const Zoom y(size.height, kFlakeSizes[level]);
  cv::Mat1f flakes(y.output_count, x.output_count, 0.0F);
  add_zoomed(sample_normal(size, kMeans[level], 0.3F, random), x, y, flakes);
  cv::threshold(flakes, flakes, kThresholds[level], 0, cv::THRESH_TOZERO);
  flakes = cv::min(flakes, 1);
  blur_along_line(flakes, kMotions[level], random.uniform(-135, -45));
  cv::Mat1b streaks;
  flakes(cv::Rect({}, size)).convertTo(streaks, CV_8U, 255);
  cv::Mat1b rotated_streaks;
  cv::rotate(streaks, rotated_streaks, cv::ROTATE_180);
  const cv::Mat1f snow = cv::Mat1b(streaks + rotated_streaks);

  Image luma = image;
  luma.convert_to_grayscale();
  const cv::Mat1f haze = 1.5 * view_plane(luma.pixels) + 127.5;
  for (cv::Mat1f& plane : planes) {
    cv::addWeighted(plane, 1 - kHazeWeights[level], cv::max(plane, haze), kHazeWeights[level], 0,
                    plane);
    plane += snow;
  }
}

void add_frost(Image& image, Index level, Random& random) {
  constexpr BySeverity<float> kImageWeights = {1, 0.8, 0.7, 0.65, 0.6};
  constexpr BySeverity<float> kFrostWeights = {0.4, 0.6, 0.7, 0.7, 0.75};
  const cv::Size size = view_planes(image)[0].size();
  const std::vector<cv::Mat1b>& frost = get_frost_planes(random.uniform_index(5), size);
  const auto left = static_cast<int>(random.uniform_index(frost[0].cols - size.width));
  const auto top = static_cast<int>(random.uniform_index(frost[0].rows - size.height));
  Image crop{.pixels = arma::fmat(image.width(), 3 * image.height(), arma::fill::none),
             .is_whole = false,
             .channels = 3};
  for (auto&& [source, plane] : std::views::zip(frost, view_planes(crop)))
    source(cv::Rect({left, top}, size)).convertTo(plane, CV_32F);
  if (image.channels == 1) crop.convert_to_grayscale();
  image.pixels = kImageWeights[level] * image.pixels + kFrostWeights[level] * crop.pixels;
}

void add_fog(Image& image, Index level, Random& random) {
  constexpr BySeverity<double> kDensities = {1.5, 2, 2.5, 2.5, 3};
  constexpr BySeverity<float> kDecays = {2, 2, 1.7, 1.5, 1.4};
  constexpr Index kMaxSide = 8192;  // The fractal is square, whatever the image's shape.
  const Index side = std::max(image.width(), image.height());
  if (side > kMaxSide) {
    facelab::decline("an image of {}x{} is too large for fog; the limit is {} pixels per side",
                     image.width(), image.height(), kMaxSide);
  }
  const cv::Mat1f plasma =
      generate_plasma(static_cast<int>(std::bit_ceil(side)), kDecays[level], random);
  const double density = 255 * kDensities[level];
  double maximum = 0;
  cv::minMaxIdx(view_plane(image.pixels), nullptr, &maximum);
  const double gain = maximum / (maximum + density);
  for (cv::Mat1f& plane : view_planes(image))
    cv::addWeighted(plane, gain, plasma(cv::Rect({}, plane.size())), gain * density, 0, plane);
}

void add_spatter(Image& image, Index level, Random& random) {
  constexpr BySeverity<float> kMeans = {0.65, 0.65, 0.65, 0.65, 0.67};
  constexpr BySeverity<float> kSigmas = {0.3, 0.3, 0.3, 0.3, 0.4};
  constexpr BySeverity<double> kDropSizes = {4, 3, 2, 1, 1};
  constexpr BySeverity<double> kThresholds = {0.69, 0.68, 0.68, 0.65, 0.65};
  constexpr std::array kWaterIntensities = {0.6, 0.6, 0.5};  // The higher severities are mud.
  constexpr std::array<float, 3> kWaterColor = {175, 238, 238};
  constexpr std::array<float, 3> kMudColor = {63, 42, 20};
  std::vector<cv::Mat1f> planes = view_planes(image);
  cv::Mat1f liquid = sample_normal(planes[0].size(), kMeans[level], kSigmas[level], random);
  smooth_in_place(liquid, kDropSizes[level]);

  if (level < kWaterIntensities.size()) {
    cv::threshold(liquid, liquid, kThresholds[level], 0, cv::THRESH_TOZERO);
    const cv::Mat1f water = shade_water(liquid);
    for (Index i = 0; i < planes.size(); ++i)
      planes[i] += water * (kWaterIntensities[level] * get_channel_value(image, kWaterColor, i));
    return;
  }
  cv::Mat1f opacity;
  cv::threshold(liquid, opacity, kThresholds[level], 1, cv::THRESH_BINARY);
  smooth_in_place(opacity, 1.5);
  cv::threshold(opacity, opacity, 0.8, 0, cv::THRESH_TOZERO);
  for (Index i = 0; i < planes.size(); ++i)
    planes[i] += opacity.mul(get_channel_value(image, kMudColor, i) - planes[i]);
}

}  // namespace imagenet_c
