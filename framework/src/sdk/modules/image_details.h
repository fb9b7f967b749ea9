#pragma once

// Handles the features of image files that GraphicsMagick ignores or decodes incorrectly. In each
// function, `bytes` is the contents of a file.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace facelab {

/// Throws InputError if a TIFF file has signed, floating-point or 32-bit samples, which
/// GraphicsMagick would reduce to 16 bits.
void check_tiff_sample_format(std::string_view bytes);

/// If a TIFF file is in CIELAB, returns a copy that is tagged as RGB, so that its values are
/// decoded without conversion. Otherwise returns nullopt.
std::optional<std::string> relabel_lab_as_rgb(std::string_view bytes);

/// Converts `lab` (L*, a*, b*) to sRGB. Inputs and outputs are the stored values scaled to [0, 1];
/// a* and b* are stored in two's complement.
std::array<float, 3> lab_to_rgb(const std::array<float, 3>& lab);

/// Returns the Exif orientation of a PNG file, from 1 to 8, or 0 if it has none.
int read_png_orientation(std::string_view bytes);

/// Returns whether libjpeg decodes a JPEG file with no error or warning that affects pixels.
/// GraphicsMagick reports only the first warning.
bool is_intact_jpeg(std::string_view bytes);

struct JpegPixels {
  std::size_t width;
  std::size_t height;
  /// Red is the lowest byte, then green and blue.
  std::unique_ptr<std::uint32_t[]> pixels;  // NOLINT(*-c-arrays): a vector would be zeroed first.
};

/// Decodes an intact gray or RGB JPEG file with no Exif data, to the pixels that GraphicsMagick
/// gives, and without its 16-bit copy. Returns nullopt for any other file.
std::optional<JpegPixels> decode_plain_jpeg(std::string_view bytes);

}  // namespace facelab
