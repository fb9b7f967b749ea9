#pragma once

#include <facelab/image.h>

namespace jpeg_codec {

/// Encodes `image` as an 8-bit JPEG with libjpeg's `quality` factor, and decodes it in place. Color
/// is encoded as YCbCr, with 4:2:0 chroma. Declines an image that is too large for the format.
void round_trip(facelab::Image& image, int quality);

}  // namespace jpeg_codec
