#include "execution/pictures.h"

namespace facelab {

Picture to_picture(std::string group, std::string caption, const Image& image) {
  constexpr Index kMaxPictureSide = 200;
  // Subsampling by an integer stride, without averaging, keeps the appearance of noise.
  const Index stride =
      (std::max(image.width(), image.height()) + kMaxPictureSide - 1) / kMaxPictureSide;
  std::vector<float> values;
  for (Index y = 0; y < image.height(); y += stride) {
    for (Index x = 0; x < image.width(); x += stride) {
      for (Index k = 0; k < image.channels; ++k)
        values.push_back(image.pixels.at(x, k * image.height() + y));
    }
  }
  const float black = image.white > 0 ? 0 : std::ranges::min(values);
  const float range = (image.white > 0 ? image.white : std::ranges::max(values)) - black;
  const float gain = range > 0 ? 255 / range : 0;
  Picture picture{.group = std::move(group),
                  .caption = std::move(caption),
                  .width = static_cast<std::uint32_t>((image.width() + stride - 1) / stride),
                  .height = static_cast<std::uint32_t>((image.height() + stride - 1) / stride),
                  .pixels = std::vector<std::uint8_t>(values.size()),
                  .channels = static_cast<std::uint32_t>(image.channels)};
  std::ranges::transform(values, picture.pixels.begin(), [=](float value) {
    return static_cast<std::uint8_t>(std::min(255.0F, (value - black) * gain));
  });
  return picture;
}

std::vector<Picture> draw_aligned_faces(const Dataset& dataset) {
  const Index count = std::min<Index>(12, dataset.size());
  std::vector<Picture> pictures;
  for (Index k = 0; k < count; ++k) {
    const Index i = k * (dataset.size() - 1) / (count - 1);
    pictures.push_back(to_picture(kAlignedGroup, "", dataset.samples->image(i)));
    pictures.back().caption_sample_index = static_cast<std::int64_t>(i);
  }
  return pictures;
}

std::vector<Picture> draw_hardest_pairs(const JobData& data, std::uint32_t noise,
                                        const PairList& pairs, std::span<const double> scores) {
  std::vector<Picture> pictures;
  for (const bool is_genuine : {false, true}) {
    std::size_t count = 0;
    for (const Index i : arma::uvec(arma::stable_sort_index(arma::vec(scores.data(), scores.size()),
                                                            is_genuine ? "ascend" : "descend"))) {
      if ((pairs.is_genuine[i] != 0) != is_genuine || ++count > kMaxPairPictureCount) continue;
      for (const auto& [sample, side] : {std::pair(pairs.references[i], Side::kTrain),
                                         std::pair(pairs.probes[i], Side::kTest)}) {
        pictures.push_back(
            to_picture(kPairGroup, "", data.get_pair_samples({sample}, noise, side).image(0)));
        pictures.back().pair_index = static_cast<std::int64_t>(i);
      }
    }
  }
  return pictures;
}

}  // namespace facelab
