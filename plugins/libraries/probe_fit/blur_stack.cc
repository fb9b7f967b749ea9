#include "probe_fit/blur_stack.h"

#include <facelab/parallel.h>

namespace probe_fit {
namespace {

/// Warps all `images` (image_count × pixel_count) by the affine map `m`, with the same bilinear
/// interpolation as warp(). Writes them to `output`, multiplied by `pixel_weights`.
FACELAB_VECTORIZED void warp_columns(const arma::fmat& images, const std::array<double, 6>& m,
                                     const Format& format, const float* pixel_weights,
                                     arma::fmat& output) {
  const Index image_count = images.n_rows;
  const auto find_neighbors = [](double position, Index length) {
    const double clamped = std::clamp(position, 0.0, static_cast<double>(length - 1));
    const auto lower_index = static_cast<Index>(static_cast<long>(clamped));
    return std::tuple(lower_index, std::min(lower_index + 1, length - 1),
                      static_cast<float>(clamped - static_cast<double>(lower_index)));
  };
  for (Index y = 0, pixel = 0; y < format.height; ++y) {
    for (Index x = 0; x < format.width; ++x, ++pixel) {
      const auto [left, right, u] = find_neighbors(
          m[0] * static_cast<double>(x) + m[1] * static_cast<double>(y) + m[2], format.width);
      const auto [top, bottom, v] = find_neighbors(
          m[3] * static_cast<double>(x) + m[4] * static_cast<double>(y) + m[5], format.height);
      const float* a = images.colptr(top * format.width + left);
      const float* b = images.colptr(top * format.width + right);
      const float* c = images.colptr(bottom * format.width + left);
      const float* d = images.colptr(bottom * format.width + right);
      const float upper_weight = pixel_weights[pixel] * (1 - v);
      const float lower_weight = pixel_weights[pixel] * v;
      float* __restrict output_pixel = output.colptr(pixel);
      for (Index i = 0; i < image_count; ++i)
        output_pixel[i] =
            upper_weight * (a[i] + u * (b[i] - a[i])) + lower_weight * (c[i] + u * (d[i] - c[i]));
    }
  }
}

float get_center(Index length) { return static_cast<float>(length - 1) / 2; }

/// Maps the pixel `index` linearly to [−1, 1], for an axis of `length` pixels.
float normalize_coordinate(Index index, Index length) {
  return length > 1 ? static_cast<float>(index) / get_center(length) - 1 : 0;
}

}  // namespace

double BlurStack::get_blur_sigma(Index level, const Format& format) {
  constexpr std::array<double, kLevelCount> kRelativeSigmas = {0, 0.018, 0.035, 0.055, 0.08, 0.11};
  return kRelativeSigmas.at(level) * std::sqrt(format.features());
}

BlurStack::BlurStack(const arma::mat& images, const Format& format)
    : format_(format), levels_(kLevelCount) {
  parallel_for(kLevelCount, [&](Index level) {
    arma::fmat blurred = arma::conv_to<arma::fmat>::from(images);
    for (Index i = 0; level > 0 && i < images.n_cols; ++i) {
      blurred.col(i) =
          arma::vectorise(gaussian_blur(arma::reshape(blurred.col(i), format.width, format.height),
                                        get_blur_sigma(level, format)));
    }
    levels_[level] = blurred.t();
  });
}

std::array<double, 6> BlurStack::make_warp_matrix(const Transform& transform) const {
  const double c = std::cos(transform.parameters[Transform::kRotation]);
  const double s = std::sin(transform.parameters[Transform::kRotation]);
  const double x = get_center(format_.width) + transform.parameters[Transform::kShiftX];
  const double y = get_center(format_.height) + transform.parameters[Transform::kShiftY];
  return {c,  s, get_center(format_.width) - c * x - s * y,
          -s, c, get_center(format_.height) + s * x - c * y};
}

arma::fvec BlurStack::compute_illumination(const Transform& transform) const {
  arma::fvec illumination(format_.features(), arma::fill::none);
  for (Index y = 0, pixel = 0; y < format_.height; ++y) {
    const float row_gain =
        1 + transform.parameters[Transform::kGain] +
        transform.parameters[Transform::kRampY] * normalize_coordinate(y, format_.height);
    for (Index x = 0; x < format_.width; ++x)
      illumination[pixel++] = row_gain + transform.parameters[Transform::kRampX] *
                                             normalize_coordinate(x, format_.width);
  }
  return illumination;
}

void BlurStack::render(const Transform& transform, const arma::fvec& pixel_weights,
                       arma::fmat& output) const {
  const arma::fvec gains = pixel_weights % compute_illumination(transform);
  warp_columns(levels_[transform.blur_level], make_warp_matrix(transform), format_, gains.memptr(),
               output);
}

arma::fmat BlurStack::render_unlit(const Transform& transform,
                                   const arma::fvec& coefficients) const {
  const arma::fmat face = arma::reshape(levels_[transform.blur_level].t() * coefficients,
                                        format_.width, format_.height);
  return warp(face, make_warp_matrix(transform), format_.width, format_.height);
}

arma::fvec BlurStack::render(const Transform& transform, const arma::fvec& coefficients) const {
  return arma::vectorise(render_unlit(transform, coefficients)) % compute_illumination(transform);
}

arma::fmat BlurStack::compute_jacobian(const Transform& transform,
                                       const arma::fvec& coefficients) const {
  const arma::fmat face = render_unlit(transform, coefficients);
  const arma::fmat padded = pad(face, 1, 1);
  const arma::fvec illumination = compute_illumination(transform);
  arma::fmat result(Transform::kParameterCount, face.n_elem, arma::fill::none);
  for (Index y = 0, pixel = 0; y < format_.height; ++y) {
    for (Index x = 0; x < format_.width; ++x, ++pixel) {
      float* derivatives = result.colptr(pixel);
      derivatives[Transform::kShiftX] =
          illumination[pixel] * (padded.at(x, y + 1) - padded.at(x + 2, y + 1)) / 2;
      derivatives[Transform::kShiftY] =
          illumination[pixel] * (padded.at(x + 1, y) - padded.at(x + 1, y + 2)) / 2;
      derivatives[Transform::kRotation] =
          derivatives[Transform::kShiftY] * (static_cast<float>(x) - get_center(format_.width) -
                                             transform.parameters[Transform::kShiftX]) -
          derivatives[Transform::kShiftX] * (static_cast<float>(y) - get_center(format_.height) -
                                             transform.parameters[Transform::kShiftY]);
      derivatives[Transform::kGain] = face[pixel];
      derivatives[Transform::kRampX] = face[pixel] * normalize_coordinate(x, format_.width);
      derivatives[Transform::kRampY] = face[pixel] * normalize_coordinate(y, format_.height);
    }
  }
  return result;
}

}  // namespace probe_fit
