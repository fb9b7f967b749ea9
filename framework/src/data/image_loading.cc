#include "data/image_loading.h"

#include <atomic>

#include "common/support/console.h"
#include "facelab/error.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {

Image read_collection_image(const Collection& collection, Index index, ColorMode mode) {
  if (mode == ColorMode::kGray) {
    Image image = collection.image(index);
    image.convert_to_grayscale();
    return image;
  }
  Image image = (collection.color_image ? collection.color_image : collection.image)(index);
  image.convert_to_rgb();
  return image;
}

std::size_t compute_reader_thread_count(const Image& first_image,
                                        const GeometricNormalizer& normalizer, double max_bytes) {
  constexpr double kBaseMemoryBytes = 50e6;
  constexpr double kMaxThreadCount = 4096;
  const double bytes_per_image =
      normalizer.estimate_bytes_per_pixel() * static_cast<double>(first_image.pixels.n_elem);
  if (bytes_per_image > max_bytes) {
    refuse("reading an image of {}x{} needs about {}, which exceeds the memory limit of {}.",
           first_image.width(), first_image.height(), format_bytes(bytes_per_image),
           format_bytes(max_bytes));
  }
  return static_cast<std::size_t>(std::clamp(
      (max_bytes - kBaseMemoryBytes) / std::max(bytes_per_image, 1.0), 1.0, kMaxThreadCount));
}

LoadedImages load_images(const std::vector<Collection::Sample>& samples,
                         const std::function<Image(Index)>& read_image,
                         const GeometricNormalizer& normalizer, double max_bytes,
                         std::size_t thread_count) {
  std::atomic<bool> has_discarded_color = false;
  const auto read_normalized_image = [&](Index i) {
    Image image = read_image(i);
    if (image.pixels.empty() || (!image.is_whole && !image.pixels.is_finite()))
      refuse("{} is empty, or has a value that is not a finite number.", samples[i].name);
    if (image.is_from_color) has_discarded_color = true;
    normalizer.apply(image, samples[i]);
    return image;
  };
  for (Format format = read_normalized_image(0).format();;) {
    const double required_bytes =
        Samples::bytes_per_sample(format) * static_cast<double>(samples.size());
    if (required_bytes > max_bytes) {
      refuse("{} of {}x{} need {}, which exceeds the memory limit of {}. Use 'resize' or 'where'.",
             pluralize(samples.size(), "image"), format.width, format.height,
             format_bytes(required_bytes), format_bytes(max_bytes));
    }
    Samples values(format, samples.size());
    std::atomic<float> max_white = static_cast<float>(format.white);
    const auto load_sample = [&](Index i) {
      Image image = read_normalized_image(i);
      if (image.width() != format.width || image.height() != format.height) {
        refuse(
            "the images differ in size: {} is {}x{}, but {} is {}x{}. Add 'resize: {}x{}' to bring "
            "all to one size.",
            samples[0].name, format.width, format.height, samples[i].name, image.width(),
            image.height(), format.width, format.height);
      }
      if (image.white > format.white) max_white = image.white;
      convert_bit_depth(image, format);
      values.set(i, image);
    };
    parallel_for_chunked(samples.size(), load_sample, thread_count);
    if (max_white == static_cast<float>(format.white))
      return {std::move(values), has_discarded_color};
    format.white = max_white;
  }
}

void convert_bit_depth(Image& image, const Format& format) {
  const auto white = static_cast<float>(format.white);
  if (image.white != white && image.white > 0 && white > 0) image.pixels *= white / image.white;
  image.white = white;
  image.is_whole = format.is_whole;
}

}  // namespace facelab
