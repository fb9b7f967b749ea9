#include "jpeg_codec/round_trip.h"

#include <facelab/error.h>

#include <cstdio>
// jpeglib.h requires <cstdio> to be included first.
#include <jpeglib.h>

namespace jpeg_codec {
namespace {

using namespace facelab;

/// Each column of `pixels` is a row of the image, with its `channel_count` channels interleaved.
std::string encode_jpeg(const arma::uchar_mat& pixels, int channel_count, int quality) {
  jpeg_error_mgr error_manager{};
  jpeg_compress_struct codec{};
  codec.err = jpeg_std_error(&error_manager);
  jpeg_create_compress(&codec);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &buffer, &size);
  codec.image_width = pixels.n_rows / channel_count;
  codec.image_height = pixels.n_cols;
  codec.input_components = channel_count;
  codec.in_color_space = channel_count == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, quality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  for (Index y = 0; y < pixels.n_cols; ++y) {
    auto* row = const_cast<unsigned char*>(pixels.colptr(y));
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  std::string bytes(buffer, buffer + size);
  std::free(buffer);
  return bytes;
}

/// Decodes `bytes` into `pixels`, which must have the image's size. `bytes` must come from
/// encode_jpeg(), because libjpeg terminates the process on an error.
void decode_jpeg(const std::string& bytes, arma::uchar_mat& pixels) {
  jpeg_error_mgr error_manager{};
  jpeg_decompress_struct codec{};
  codec.err = jpeg_std_error(&error_manager);
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&codec, TRUE);
  jpeg_start_decompress(&codec);
  for (Index y = 0; y < pixels.n_cols; ++y) {
    unsigned char* row = pixels.colptr(y);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  jpeg_destroy_decompress(&codec);
}

FACELAB_VECTORIZED void quantize_to_bytes(const float* values, float scale,
                                          unsigned char* __restrict bytes, Index count) {
  for (Index i = 0; i < count; ++i)
    bytes[i] = static_cast<unsigned char>(
        static_cast<int>(std::min(255.0F, std::max(0.0F, scale * values[i] + 0.5F))));
}

}  // namespace

void round_trip(Image& image, int quality) {
  if (std::max(image.width(), image.height()) > JPEG_MAX_DIMENSION) {
    decline("an image of {}x{} is too large for a JPEG; the limit is {} pixels per side",
            image.width(), image.height(), JPEG_MAX_DIMENSION);
  }
  const float scale = 255 / image.required_white();
  arma::uchar_mat bytes(arma::size(image.pixels), arma::fill::none);
  quantize_to_bytes(image.pixels.memptr(), scale, bytes.memptr(), bytes.n_elem);
  const Index pixel_count = image.width() * image.height();
  bytes = arma::reshape(arma::reshape(bytes, pixel_count, image.channels).t(),
                        image.channels * image.width(), image.height())
              .eval();
  decode_jpeg(encode_jpeg(bytes, static_cast<int>(image.channels), quality), bytes);
  bytes = arma::reshape(bytes, image.channels, pixel_count).t().eval();
  bytes_to_floats(bytes.memptr(), image.pixels.memptr(), bytes.n_elem);
  image.pixels /= scale;
}

}  // namespace jpeg_codec
