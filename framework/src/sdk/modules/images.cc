// Decodes PNG, JPEG, GIF, BMP and TIFF from memory with GraphicsMagick. The format is always
// specified, so no other coder or external program can be invoked. Plain JPEG files go straight to
// libjpeg, which is faster.

#include <magick/api.h>

#include <memory>
#include <mutex>

#include "facelab/error.h"
#include "sdk/io/modules.h"
#include "sdk/modules/image_details.h"

namespace {

using namespace std::string_view_literals;

using MagickImage = std::unique_ptr<::Image, decltype(&DestroyImageList)>;

void initialize_magick() {
  InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, nullptr);
  SetMagickResourceLimit(PixelsResource, facelab::kMaxPixels);
  SetMagickResourceLimit(DiskResource, 0);
}

struct MagickException : ExceptionInfo {
  MagickException() : ExceptionInfo() { GetExceptionInfo(this); }
  ~MagickException() { DestroyExceptionInfo(this); }
  MagickException(const MagickException&) = delete;
  MagickException& operator=(const MagickException&) = delete;

  /// Throws InputError if `result` is null or an error was reported. CorruptImageWarning counts as
  /// an error: for a truncated JPEG, the library only warns, and fills the missing pixels with
  /// gray.
  void check(const void* result) const {
    if (result != nullptr && severity < ErrorException && severity != CorruptImageWarning) return;
    const std::string_view cause = reason != nullptr ? reason : "no reason given";
    if (severity == ResourceLimitError || cause.contains("resource limit")) {
      facelab::refuse("the image exceeds the limit of {} pixels", facelab::kMaxPixels);
    }
    facelab::refuse("the file is truncated or corrupted ({})", cause);
  }
};

/// These two return a pixel's red, green and blue on GraphicsMagick's scale.
std::array<int, 3> unpack_pixel(const PixelPacket& pixel) {
  return {pixel.red, pixel.green, pixel.blue};
}

std::array<int, 3> unpack_pixel(std::uint32_t jpeg_pixel) {
  const auto get_byte = [&](int index) {
    return static_cast<int>((jpeg_pixel >> 8 * index & 255) * (MaxRGB / 255));
  };
  return {get_byte(0), get_byte(1), get_byte(2)};
}

/// Returns whether the channels of any pixel differ.
template <class Pixel>
FACELAB_VECTORIZED bool convert_rgb_to_gray(const Pixel* pixels, float gain,
                                            float* __restrict gray_values,
                                            std::size_t pixel_count) {
  int differing_bits = 0;
  for (std::size_t i = 0; i < pixel_count; ++i) {
    const auto [red, green, blue] = unpack_pixel(pixels[i]);
    gray_values[i] = gain * facelab::to_gray(static_cast<float>(red), static_cast<float>(green),
                                             static_cast<float>(blue));
    differing_bits |= (red ^ green) | (red ^ blue);
  }
  return differing_bits != 0;
}

template <class Pixel>
FACELAB_VECTORIZED void split_channels(const Pixel* pixels, float gain, float* __restrict planes,
                                       std::size_t pixel_count) {
  for (std::size_t i = 0; i < pixel_count; ++i) {
    const auto [red, green, blue] = unpack_pixel(pixels[i]);
    planes[i] = gain * static_cast<float>(red);
    planes[pixel_count + i] = gain * static_cast<float>(green);
    planes[2 * pixel_count + i] = gain * static_cast<float>(blue);
  }
}

/// `image` has its final size, channel count and white level.
template <class Pixel>
void convert_rgb(const Pixel* pixels, facelab::Image& image) {
  const float gain = image.white / MaxRGBFloat;
  const std::size_t pixel_count = image.width() * image.height();
  if (image.channels == 1) {
    image.is_from_color = convert_rgb_to_gray(pixels, gain, image.pixels.memptr(), pixel_count);
  } else {
    split_channels(pixels, gain, image.pixels.memptr(), pixel_count);
  }
}

/// `pixels` hold L*, a* and b*. `image` has its final size and channel count.
void convert_lab(const PixelPacket* pixels, facelab::Image& image) {
  const auto to_fraction = [](Quantum value) { return static_cast<float>(value) / MaxRGBFloat; };
  const std::size_t pixel_count = image.width() * image.height();
  image.is_from_color = image.channels == 1;
  for (std::size_t i = 0; i < pixel_count; ++i) {
    auto values = facelab::lab_to_rgb(
        {to_fraction(pixels[i].red), to_fraction(pixels[i].green), to_fraction(pixels[i].blue)});
    if (image.channels == 1) values[0] = facelab::to_gray(values[0], values[1], values[2]);
    for (std::size_t k = 0; k < image.channels; ++k)
      image.pixels[k * pixel_count + i] = image.white * values[k];
  }
}

}  // namespace

void facelab_decode_image(std::string_view bytes, const char* format, facelab::ColorMode mode,
                          facelab::Image& image) {
  image.channels = mode == facelab::ColorMode::kRgb ? 3 : 1;
  if (const auto jpeg = format == "JPEG"sv ? facelab::decode_plain_jpeg(bytes) : std::nullopt) {
    image.pixels.set_size(jpeg->width, jpeg->height * image.channels);
    convert_rgb(jpeg->pixels.get(), image);
    return image.quantize();
  }

  static std::once_flag once;
  std::call_once(once, initialize_magick);
  // OpenMP keeps this limit for each thread.
  [[maybe_unused]] thread_local const auto status = SetMagickResourceLimit(ThreadsResource, 1);

  if (format == "TIFF"sv) facelab::check_tiff_sample_format(bytes);
  const auto relabeled_lab = format == "TIFF"sv ? facelab::relabel_lab_as_rgb(bytes) : std::nullopt;
  if (relabeled_lab) bytes = *relabeled_lab;

  const std::unique_ptr<ImageInfo, decltype(&DestroyImageInfo)> info(CloneImageInfo(nullptr),
                                                                     DestroyImageInfo);
  fmt::format_to(info->filename, "{}:{}", format, '\0');
  fmt::format_to(info->magick, "{}{}", format, '\0');
  info->subrange = 2;  // Two frames suffice to detect a multi-frame file.
  MagickException exception;
  MagickImage decoded(BlobToImage(info.get(), bytes.data(), bytes.size(), &exception),
                      DestroyImageList);
  if (decoded && exception.severity == CorruptImageWarning && format == "JPEG"sv) {
    if (!facelab::is_intact_jpeg(bytes)) facelab::refuse("the file is truncated or corrupted");
    exception.severity = UndefinedException;
  }
  exception.check(decoded.get());
  if (decoded->next != nullptr)
    facelab::refuse("the file contains several frames; save one per file");
  if (const int orientation = format == "PNG"sv ? facelab::read_png_orientation(bytes) : 0) {
    decoded->orientation = static_cast<OrientationType>(orientation);
  }
  if (decoded->orientation > TopLeftOrientation) {
    decoded.reset(AutoOrientImage(decoded.get(), decoded->orientation, &exception));
    exception.check(decoded.get());
  }
  if (!IsRGBCompatibleColorspace(decoded->colorspace))
    TransformColorspace(decoded.get(), RGBColorspace);

  // A TIFF's palette has 16-bit entries, even in an 8-bit image.
  const bool has_small_palette = decoded->storage_class == PseudoClass && decoded->colors <= 256;
  const bool is_16_bit = decoded->depth > 8 && !has_small_palette;
  image.white = is_16_bit ? 65535 : 255;
  image.pixels.set_size(decoded->columns, decoded->rows * image.channels);
  const PixelPacket* pixel =
      AcquireImagePixels(decoded.get(), 0, 0, decoded->columns, decoded->rows, &exception);
  exception.check(pixel);
  relabeled_lab ? convert_lab(pixel, image) : convert_rgb(pixel, image);
  image.quantize();
}
