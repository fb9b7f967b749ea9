#include "sdk/modules/image_details.h"

// jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "facelab/error.h"
#include "facelab/image.h"

namespace facelab {
namespace {

using namespace std::string_view_literals;

Index read_unsigned(std::string_view bytes, Index offset, Index size, bool is_big_endian) {
  if (offset + size > bytes.size()) refuse("the file is truncated");
  Index value = 0;
  for (Index i = 0; i < size; ++i) {
    value =
        value << 8 | static_cast<unsigned char>(bytes[offset + (is_big_endian ? i : size - 1 - i)]);
  }
  return value;
}

/// The first value of a TIFF tag of type SHORT, and the byte offset of that value.
struct TiffTag {
  Index value = 0;
  Index offset = 0;
};

/// Searches the first image file directory of TIFF or Exif data, which have the same layout.
/// Returns zeros if `tag_id` is absent.
TiffTag find_tag(std::string_view bytes, Index tag_id) {
  const auto read_field = [&](Index offset, Index size) {
    return read_unsigned(bytes, offset, size, bytes.starts_with('M'));
  };
  const Index directory = read_field(4, 4);
  for (Index i = 0; i < read_field(directory, 2); ++i) {
    const Index entry = directory + 2 + 12 * i;
    if (read_field(entry, 2) != tag_id) continue;
    const Index offset = read_field(entry + 4, 4) > 2 ? read_field(entry + 8, 4) : entry + 8;
    return {read_field(offset, 2), offset};
  }
  return {};
}

struct JpegError {};

/// Throws JpegError on a warning that indicates corruption. Extraneous bytes are harmless padding,
/// except before a restart marker, where they are inside the compressed pixel data.
void handle_jpeg_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool is_padding =
      code == JWRN_EXTRANEOUS_DATA && (jpeg->err->msg_parm.i[1] & ~7) != JPEG_RST0;
  if (level < 0 && !is_padding && code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR)
    throw JpegError();
}

/// Reads the header, with its Exif markers, and then calls `read`. Returns false if the file is
/// corrupted.
bool read_jpeg(std::string_view bytes, const std::function<void(jpeg_decompress_struct&)>& read) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = [](j_common_ptr) { throw JpegError(); };
  errors.emit_message = handle_jpeg_message;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> guard(
      &jpeg, jpeg_destroy_decompress);
  try {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 1);
    jpeg_read_header(&jpeg, TRUE);
    read(jpeg);
  } catch (const JpegError&) {
    return false;
  }
  return true;
}

}  // namespace

void check_tiff_sample_format(std::string_view bytes) {
  constexpr Index kBitsPerSample = 258;
  constexpr Index kSampleFormat = 339;
  if (find_tag(bytes, kBitsPerSample).value > 16 || find_tag(bytes, kSampleFormat).value > 1) {
    refuse(
        "the pixel values are not unsigned integers of up to 16 bits; convert them, or save them "
        "as a NumPy array");
  }
}

std::optional<std::string> relabel_lab_as_rgb(std::string_view bytes) {
  constexpr Index kPhotometric = 262;
  constexpr Index kCieLab = 8;
  constexpr char kRgb = 2;
  const TiffTag tag = find_tag(bytes, kPhotometric);
  if (tag.value != kCieLab) return std::nullopt;
  std::string copy(bytes);
  copy[tag.offset + (bytes.starts_with('M') ? 1 : 0)] = kRgb;
  return copy;
}

std::array<float, 3> lab_to_rgb(const std::array<float, 3>& lab) {
  const auto to_signed = [](float fraction) {
    return 255 * fraction - (fraction > 0.5F ? 256.0F : 0);
  };
  const auto inverse_lab_transfer = [](float f) {
    return f > 6.0F / 29 ? f * f * f : (116 * f - 16) * 27 / 24389;
  };
  const float f = (100 * lab[0] + 16) / 116;
  const arma::fvec3 xyz = {0.96422F * inverse_lab_transfer(f + to_signed(lab[1]) / 500),
                           inverse_lab_transfer(f),
                           0.82521F * inverse_lab_transfer(f - to_signed(lab[2]) / 200)};
  // The white point of TIFF is D50, so the matrix includes the Bradford adaptation to sRGB's D65.
  static const arma::fmat33 to_srgb = {{3.1338561F, -1.6168667F, -0.4906146F},
                                       {-0.9787684F, 1.9161415F, 0.0334540F},
                                       {0.0719453F, -0.2289914F, 1.4052427F}};
  const arma::fvec3 linear_rgb = arma::clamp(to_srgb * xyz, 0, 1);
  const auto apply_srgb_gamma = [](float x) {
    return x > 0.0031308F ? 1.055F * std::pow(x, 1 / 2.4F) - 0.055F : 12.92F * x;
  };
  return {apply_srgb_gamma(linear_rgb[0]), apply_srgb_gamma(linear_rgb[1]),
          apply_srgb_gamma(linear_rgb[2])};
}

int read_png_orientation(std::string_view bytes) {
  constexpr Index kOrientation = 274;
  for (Index offset = 8, size = 0; offset + 12 <= bytes.size(); offset += size + 12) {
    size = read_unsigned(bytes, offset, 4, true);
    if (bytes.substr(offset + 4, 4) != "eXIf") continue;
    std::string_view exif = bytes.substr(offset + 8, size);
    if (exif.starts_with("Exif\0\0"sv)) exif.remove_prefix(6);
    const Index orientation =
        exif.starts_with("MM") || exif.starts_with("II") ? find_tag(exif, kOrientation).value : 0;
    return orientation <= 8 ? static_cast<int>(orientation) : 0;
  }
  return 0;
}

bool is_intact_jpeg(std::string_view bytes) {
  return read_jpeg(bytes, [](jpeg_decompress_struct& jpeg) { jpeg_read_coefficients(&jpeg); });
}

std::optional<JpegPixels> decode_plain_jpeg(std::string_view bytes) {
  std::optional<JpegPixels> result;
  const bool is_intact = read_jpeg(bytes, [&](jpeg_decompress_struct& jpeg) {
    const Index width = jpeg.image_width;
    const Index height = jpeg.image_height;
    if (jpeg.marker_list != nullptr || jpeg.num_components > 3 || width * height > kMaxPixels)
      return;
    jpeg.out_color_space = JCS_EXT_RGBX;
    jpeg_start_decompress(&jpeg);
    result.emplace(
        width, height,
        std::make_unique_for_overwrite<std::uint32_t[]>(width * height));  // NOLINT(*-c-arrays)
    while (jpeg.output_scanline < height) {
      auto* row = reinterpret_cast<JSAMPROW>(&result->pixels[jpeg.output_scanline * width]);
      jpeg_read_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_decompress(&jpeg);
  });
  return is_intact ? std::move(result) : std::nullopt;
}

}  // namespace facelab
