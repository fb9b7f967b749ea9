#pragma once

#include "data/geometric_normalizer.h"
#include "data/samples/samples.h"

namespace facelab {

/// Returns image `index` of `collection` in `mode`, whichever modes its reader provides.
Image read_collection_image(const Collection& collection, Index index, ColorMode mode);

/// Returns how many images can be decoded concurrently within `max_bytes`, assuming that all are as
/// large as `first_image`.
std::size_t compute_reader_thread_count(const Image& first_image,
                                        const GeometricNormalizer& normalizer, double max_bytes);

struct LoadedImages {
  Samples samples;
  bool has_discarded_color;  ///< Whether any image was converted from color to gray.
};

/// Decodes and normalizes `read_image(i)` for each of `samples`, on up to `thread_count` threads.
/// If the images differ in bit depth, all are converted to the greatest. Throws InputError if they
/// differ in size, or need more than `max_bytes`.
LoadedImages load_images(const std::vector<Collection::Sample>& samples,
                         const std::function<Image(Index)>& read_image,
                         const GeometricNormalizer& normalizer, double max_bytes,
                         std::size_t thread_count);

/// Rescales `image` to the value range of `format`, for example from 8 to 16 bits, so that its
/// `white` maps to `format.white`.
void convert_bit_depth(Image& image, const Format& format);

}  // namespace facelab
