#include "facelab/image.h"

#include <cstring>

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr Index kConvolutionBlockSize = 32;  // Pixels that are convolved together.
constexpr Index kWarpBlockSize = 256;

FACELAB_VECTORIZED void round_and_clip(float* values, Index count, float white, bool round) {
  for (Index i = 0; i < count; ++i) {
    const float value = values[i];
    values[i] = value < 0 ? 0 : value > white ? white : value;
  }
  if (!round) return;
  for (Index i = 0; i < count; ++i)
    values[i] = static_cast<float>(static_cast<int>(values[i] + 0.5F));
}

/// out[i] = Σ weights[k] values[i + k step]. Reads and writes up to kConvolutionBlockSize past
/// `count`.
FACELAB_VECTORIZED void convolve(const float* values, Index step, const arma::fvec& weights,
                                 float* __restrict out, Index count) {
  for (Index first = 0; first < count; first += kConvolutionBlockSize) {
    std::array<float, kConvolutionBlockSize> sums;
#pragma GCC unroll 32
    for (Index i = 0; i < kConvolutionBlockSize; ++i) sums[i] = weights[0] * values[first + i];
    for (Index k = 1; k < weights.n_elem; ++k) {
      const float* shifted = values + first + k * step;
#pragma GCC unroll 32
      for (Index i = 0; i < kConvolutionBlockSize; ++i) sums[i] += weights[k] * shifted[i];
    }
#pragma GCC unroll 32
    for (Index i = 0; i < kConvolutionBlockSize; ++i) out[first + i] = sums[i];
  }
}

/// Area averaging along one axis. Overlaps are integers on a grid of `height` times the old
/// height, so the sums of integer pixels are exact; the caller divides by the old height.
template <class Value>
FACELAB_VECTORIZED arma::mat sum_row_areas(const arma::Mat<Value>& pixels, Index height) {
  const Index old_height = pixels.n_cols;
  arma::mat sums(pixels.n_rows, height);
  for (Index y = 0; y < height; ++y) {
    const Index begin = y * old_height;
    const Index end = begin + old_height;
    for (Index source = begin / height; source * height < end; ++source) {
      const Index overlap = std::min(end, (source + 1) * height) - std::max(begin, source * height);
      const Value* row = pixels.colptr(source);
      double* sum = sums.colptr(y);
      for (Index x = 0; x < pixels.n_rows; ++x) sum[x] += static_cast<double>(overlap) * row[x];
    }
  }
  return sums;
}

/// The source position of output pixel i of a row is (x + i dx, y + i dy).
struct WarpLine {
  float x, y, dx, dy;
};

/// Interleaves two rows, so that each 2 × 2 neighborhood is contiguous. The last pair is repeated.
FACELAB_VECTORIZED void interleave_rows(const float* upper, const float* lower,
                                        float* __restrict pairs, Index width) {
  for (Index i = 0; i < width; ++i) {
    pairs[2 * i] = upper[i];
    pairs[2 * i + 1] = lower[i];
  }
  pairs[2 * width] = upper[width - 1];
  pairs[2 * width + 1] = lower[width - 1];
}

using Float4 = float __attribute__((vector_size(4 * sizeof(float))));

/// Lanes A, B, C and D of the concatenation of `first` and `second`.
template <int A, int B, int C, int D>
[[gnu::always_inline]] inline Float4 shuffle(Float4 first, Float4 second) {
  return __builtin_shufflevector(first, second, A, B, C, D);
}

[[gnu::always_inline]] inline Float4 load_float4(const float* values) {
  Float4 vector;
  std::memcpy(&vector, values, sizeof vector);
  return vector;
}

/// Pixels `first` to `first + count - 1` of a row of a warp, and up to three more. Vector gathers
/// are slow, so each pixel's 2 × 2 neighborhood is one load, and four of those are transposed.
FACELAB_VECTORIZED void warp_row_block(const arma::fmat& pairs, const WarpLine line, int first,
                                       int count, float* __restrict out) {
  const auto stride = static_cast<int>(pairs.n_rows);
  const int width = stride / 2 - 1;
  const auto right = static_cast<float>(width - 1);
  const auto bottom = static_cast<float>(pairs.n_cols - 1);
  alignas(64) std::array<int, kWarpBlockSize> offsets;
  alignas(64) std::array<float, kWarpBlockSize> x_weights;
  alignas(64) std::array<float, kWarpBlockSize> y_weights;
  for (int i = 0; i < (count + 15) / 16 * 16; ++i) {
    const auto along = static_cast<float>(first + i);
    const float x = std::min(right, std::max(0.0F, line.x + along * line.dx));
    const float y = std::min(bottom, std::max(0.0F, line.y + along * line.dy));
    offsets[i] = static_cast<int>(y) * stride + 2 * static_cast<int>(x);
    x_weights[i] = x - static_cast<float>(static_cast<int>(x));
    y_weights[i] = y - static_cast<float>(static_cast<int>(y));
  }
  const float* values = pairs.memptr();
  for (int i = 0; i < count; i += 4) {
    const Float4 a = load_float4(values + offsets[i]);
    const Float4 b = load_float4(values + offsets[i + 1]);
    const Float4 c = load_float4(values + offsets[i + 2]);
    const Float4 d = load_float4(values + offsets[i + 3]);
    const std::array lefts = {shuffle<0, 4, 1, 5>(a, b), shuffle<0, 4, 1, 5>(c, d)};
    const std::array rights = {shuffle<2, 6, 3, 7>(a, b), shuffle<2, 6, 3, 7>(c, d)};
    Float4 upper = shuffle<0, 1, 4, 5>(lefts[0], lefts[1]);
    Float4 lower = shuffle<2, 3, 6, 7>(lefts[0], lefts[1]);
    upper += load_float4(&x_weights[i]) * (shuffle<0, 1, 4, 5>(rights[0], rights[1]) - upper);
    lower += load_float4(&x_weights[i]) * (shuffle<2, 3, 6, 7>(rights[0], rights[1]) - lower);
    upper += load_float4(&y_weights[i]) * (lower - upper);
    std::memcpy(out + i, &upper, sizeof upper);
  }
}

}  // namespace

Image Image::allocate(const Format& format) {
  return {arma::fmat(format.width, format.height * format.channels, arma::fill::none),
          static_cast<float>(format.white), format.is_whole, format.channels};
}

Image Image::get_channel(Index channel) const {
  return {pixels.submat(0, channel * height(), arma::size(width(), height())), white, is_whole};
}

void Image::convert_to_grayscale() {
  if (channels == 1) return;
  if (channels != kLuma.size() || pixels.n_cols % channels != 0)
    fail("an image must have 1 or 3 channels of equal height; got {} in {} rows", channels,
         pixels.n_cols);
  arma::fmat gray(width(), height(), arma::fill::none);
  const Index count = gray.n_elem;
  for (Index i = 0; i < count; ++i)
    gray[i] = to_gray(pixels[i], pixels[count + i], pixels[2 * count + i]);
  is_from_color = !std::equal(pixels.begin() + count, pixels.end(), pixels.begin());
  pixels = std::move(gray);
  channels = 1;
}

void Image::convert_to_rgb() {
  if (channels != 1) return;
  channels = kLuma.size();
  pixels = arma::repmat(pixels, 1, channels);
}

void Image::transform_channels(const std::function<arma::fmat(const arma::fmat&)>& transform) {
  arma::fmat result;
  for (Index k = 0; k < channels; ++k) {
    const arma::fmat channel(pixels.colptr(k * height()), width(), height(), false);
    result = k == 0 ? transform(channel) : arma::fmat(arma::join_rows(result, transform(channel)));
  }
  pixels = std::move(result);
}

void Image::quantize() {
  if (white > 0) round_and_clip(pixels.memptr(), pixels.n_elem, white, is_whole);
}

float Image::required_white() const {
  if (white == 0)
    decline(
        "the images have no known range from black to white; give the dataset 'white', and do "
        "not scale them before this step");
  return white;
}

void Image::apply_gamma(float exponent) {
  const float max_value = required_white();
  const auto curve = [&](float value) { return max_value * std::pow(value / max_value, exponent); };
  if (is_whole && max_value < static_cast<float>(pixels.n_elem)) {
    arma::fvec table = arma::regspace<arma::fvec>(0, max_value);
    table.transform(curve);
    pixels.transform([&](float value) { return table[static_cast<Index>(value)]; });
  } else {
    pixels.transform(curve);
  }
  is_whole = false;
}

std::array<Index, 2> parse_size(std::string_view text) {
  const std::vector<std::string> sides = split(to_lowercase(text), 'x');
  const std::array<Index, 2> size = {std::stoul(sides.at(0)), std::stoul(sides.at(1))};
  if (size[0] * size[1] > kMaxPixels) {
    refuse("{} is past the limit of {} pixels an image", text, kMaxPixels);
  }
  return size;
}

arma::fmat resize(const arma::fmat& pixels, Index width, Index height) {
  const arma::mat rows = sum_row_areas(pixels, height);
  const arma::mat sums = sum_row_areas<double>(rows.t(), width).t();
  return arma::conv_to<arma::fmat>::from(sums / static_cast<double>(pixels.n_elem));
}

arma::fmat pad(const arma::fmat& pixels, Index before, Index after, Index spare_rows) {
  const Index width = pixels.n_rows;
  arma::fmat padded(width + before + after, pixels.n_cols + before + after + spare_rows,
                    arma::fill::none);
  for (Index y = 0; y < padded.n_cols; ++y) {
    const float* row = pixels.colptr(std::min(std::max(y, before) - before, pixels.n_cols - 1));
    float* out = std::fill_n(padded.colptr(y), before, row[0]);
    std::fill_n(std::copy_n(row, width, out), after, row[width - 1]);
  }
  return padded;
}

arma::fmat warp(const arma::fmat& pixels, const std::array<double, 6>& m, Index width,
                Index height) {
  arma::fmat pairs(2 * (pixels.n_rows + 1), pixels.n_cols, arma::fill::none);
  for (Index y = 0; y < pixels.n_cols; ++y) {
    interleave_rows(pixels.colptr(y), pixels.colptr(std::min(y + 1, pixels.n_cols - 1)),
                    pairs.colptr(y), pixels.n_rows);
  }
  arma::fmat warped(width, height, arma::fill::none);
  std::array<float, kWarpBlockSize> buffer;
  for (Index y = 0; y < height; ++y) {
    const auto row = static_cast<double>(y);
    const WarpLine line = {static_cast<float>(m[1] * row + m[2]),
                           static_cast<float>(m[4] * row + m[5]), static_cast<float>(m[0]),
                           static_cast<float>(m[3])};
    for (Index x = 0; x < width; x += kWarpBlockSize) {
      const Index count = std::min(kWarpBlockSize, width - x);
      float* destination = &warped.at(x, y);
      const bool can_overrun = y * width + x + count + 3 <= warped.n_elem;
      warp_row_block(pairs, line, static_cast<int>(x), static_cast<int>(count),
                     can_overrun ? destination : buffer.data());
      if (!can_overrun) std::copy_n(buffer.begin(), count, destination);
    }
  }
  return warped;
}

arma::fmat smooth(const arma::fmat& pixels, const arma::fvec& weights) {
  // On the padded image, both passes run along one long array. Spare rows take the overshoot.
  const Index taps = weights.n_elem;
  arma::fmat padded =
      pad(pixels, taps / 2, (taps - 1) / 2, kConvolutionBlockSize / pixels.n_rows + 1);
  const Index count = padded.n_rows * pixels.n_cols;
  arma::fvec down(count + kConvolutionBlockSize + taps, arma::fill::none);
  convolve(padded.memptr(), padded.n_rows, weights, down.memptr(), count);
  down.tail(kConvolutionBlockSize + taps).zeros();
  convolve(down.memptr(), 1, weights, padded.memptr(), count);
  return padded.submat(0, 0, arma::size(pixels));
}

arma::fmat gaussian_blur(const arma::fmat& pixels, double sigma) {
  if (sigma == 0) return pixels;
  const double radius = std::ceil(3 * sigma);
  const arma::vec weights = arma::normpdf(arma::regspace(-radius, radius), 0.0, sigma);
  return smooth(pixels, arma::conv_to<arma::fvec>::from(weights / arma::accu(weights)));
}

FACELAB_VECTORIZED void bytes_to_floats(const std::uint8_t* bytes, float* __restrict values,
                                        Index count) {
  for (Index i = 0; i < count; ++i) values[i] = static_cast<float>(std::int32_t{bytes[i]});
}

}  // namespace facelab
