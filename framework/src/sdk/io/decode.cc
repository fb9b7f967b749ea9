// Detects image formats by their signatures, and decodes PNM. PNM is not delegated to a library,
// because none detects a binary PGM whose line endings were converted; its pixels would be shifted.

#include <charconv>

#include "facelab/error.h"
#include "facelab/image.h"
#include "facelab/text.h"
#include "sdk/io/modules.h"

namespace facelab {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kWhitespace = " \t\r\n\v\f";

/// Returns the name of the format whose signature `bytes` starts with, or null.
const char* detect_image_format(std::string_view bytes) {
  if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
      (kWhitespace.contains(bytes[2]) || bytes[2] == '#')) {
    return "PNM";
  }
  if (bytes.starts_with("\x89PNG")) return "PNG";
  if (bytes.starts_with("\xff\xd8\xff")) return "JPEG";
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) return "GIF";
  if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return "TIFF";
  if (bytes.starts_with("BM") && bytes.size() >= 18 && bytes.substr(15, 3) == "\0\0\0"sv) {
    return "BMP";
  }
  return nullptr;
}

class PnmReader {
 public:
  explicit PnmReader(std::string_view bytes)
      : magic_digit_(bytes[1]), remaining_(bytes.substr(2)) {}

  Image read(ColorMode mode) {
    if (magic_digit_ == '1' || magic_digit_ == '4')
      refuse("PBM (1 bit per pixel) is not supported; save it as a PGM or PNG");
    const Index width = read_integer();
    const Index height = read_integer();
    const Index maximum = read_integer();
    if (width == 0 || height == 0 || maximum == 0 || maximum > 65535) {
      refuse("the header is corrupted: {}x{} pixels with a maximum of {}", width, height, maximum);
    }
    if (width * height > kMaxPixels) {
      refuse("{}x{} exceeds the limit of {} pixels per image", width, height, kMaxPixels);
    }
    const Index channel_count = magic_digit_ == '3' || magic_digit_ == '6' ? 3 : 1;
    const Index value_count = channel_count * width * height;
    Image image{magic_digit_ <= '3' ? read_ascii_values(value_count)
                                    : read_binary_values(value_count, maximum > 255 ? 2 : 1),
                maximum > 255 ? 65535.0F : 255.0F};
    const auto max_value = static_cast<float>(maximum);
    if ((max_value != image.white || magic_digit_ <= '3') && image.pixels.max() > max_value) {
      refuse("the pixel value {} is above the header's maximum of {}", image.pixels.max(), maximum);
    }
    if (channel_count == 3) image.pixels = arma::reshape(image.pixels, 3, width * height).t();
    image.pixels.reshape(width, height * channel_count);
    image.channels = channel_count;
    mode == ColorMode::kGray ? image.convert_to_grayscale() : image.convert_to_rgb();
    if (max_value != image.white) image.pixels = image.pixels * image.white / max_value;
    if (max_value != image.white || channel_count == 3) image.quantize();
    return image;
  }

 private:
  void skip_whitespace_and_comments() {
    while (true) {
      remaining_.remove_prefix(
          std::min(remaining_.find_first_not_of(kWhitespace), remaining_.size()));
      if (!remaining_.starts_with('#')) return;
      remaining_.remove_prefix(std::min(remaining_.find_first_of("\r\n"), remaining_.size()));
    }
  }

  Index read_integer() {
    skip_whitespace_and_comments();
    if (remaining_.empty()) refuse("the file is truncated");
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(remaining_.begin(), remaining_.end(), value);
    if (error != std::errc()) refuse("the file is corrupted: expected a number, but found text");
    remaining_.remove_prefix(end - remaining_.begin());
    return value;
  }

  arma::fmat read_ascii_values(Index value_count) {
    if (remaining_.size() < value_count) refuse("the file is truncated");
    arma::fmat values(value_count, 1);
    values.imbue([this] { return static_cast<float>(read_integer()); });
    skip_whitespace_and_comments();
    if (detect_image_format(remaining_) != nullptr)
      refuse("the file contains several images; save one per file");
    if (!remaining_.empty())
      refuse("the file is corrupted: it has more values than its header specifies");
    return values;
  }

  arma::fmat read_binary_values(Index value_count, Index bytes_per_value) {
    // Exactly one whitespace byte ends the header. The next byte is a pixel, even if it equals a
    // whitespace character or `#`.
    if (remaining_.empty() || !kWhitespace.contains(remaining_[0])) {
      refuse("the header is corrupted");
    }
    const bool has_crlf_header = remaining_.starts_with("\r\n");
    remaining_.remove_prefix(1);
    const Index expected_size = value_count * bytes_per_value;
    if (remaining_.size() < expected_size) {
      refuse("the file is truncated: {} bytes of pixels; expected {}", remaining_.size(),
             expected_size);
    }
    const std::string_view trailing_bytes = remaining_.substr(expected_size);
    if (detect_image_format(trim(trailing_bytes)) != nullptr)
      refuse("the file contains several images; save one per file");
    if (!trailing_bytes.empty() && (has_crlf_header || trailing_bytes != "\n")) {
      refuse(
          "the file has {} more bytes than its header specifies. Its line endings were probably "
          "converted by a transfer in text mode; transfer it again in binary mode",
          trailing_bytes.size());
    }
    const auto* bytes = reinterpret_cast<const unsigned char*>(remaining_.data());
    arma::fmat values(value_count, 1, arma::fill::none);
    if (bytes_per_value == 1) {
      bytes_to_floats(bytes, values.memptr(), value_count);
    } else {
      for (Index i = 0; i < value_count; ++i) {
        values[i] = static_cast<float>(bytes[2 * i] << 8 | bytes[2 * i + 1]);
      }
    }
    return values;
  }

  char magic_digit_;  // The digit after `P`: 1 to 3 are ASCII formats, and 4 to 6 are binary.
  std::string_view remaining_;
};

}  // namespace

bool looks_like_image(std::string_view first_bytes) {
  return detect_image_format(first_bytes) != nullptr;
}

Image decode_image(std::string_view bytes, ColorMode mode) {
  if (bytes.empty()) refuse("the file is empty");
  const char* format = detect_image_format(bytes);
  if (bytes.starts_with("II+\0"sv) || bytes.starts_with("MM\0+"sv)) {
    refuse("BigTIFF is not supported; save it as a plain TIFF or a PNG");
  }
  if (format == nullptr) refuse("the file is not a PNM, PNG, JPEG, GIF, BMP or TIFF image");
  if (format == "PNM"sv) return PnmReader(bytes).read(mode);
  static const auto decode = FACELAB_FROM_MODULE("images", facelab_decode_image);
  Image image;
  decode(bytes, format, mode, image);
  return image;
}

}  // namespace facelab
