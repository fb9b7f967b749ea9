#pragma once

#include <facelab/plugin.h>

namespace probe_fit {

using namespace facelab;

/// The deterministic part of the imaging model: illumination × warp(blur(face)).
struct Transform {
  static constexpr Index kParameterCount = 6;
  enum Parameter { kShiftX, kShiftY, kRotation, kGain, kRampX, kRampY };

  /// Indexed by Parameter. Shifts are in pixels, and the rotation is in radians. The illumination
  /// is 1 + gain + ramp_x · x + ramp_y · y, where x and y run from −1 to 1 across the image.
  arma::fvec::fixed<kParameterCount> parameters{arma::fill::zeros};
  Index blur_level = 0;  ///< Less than BlurStack::kLevelCount; 0 is no blur.
};

/// A set of basis images, precomputed at each blur level. Each level is stored as image_count ×
/// pixel_count, so that a warp interpolates contiguous columns.
class BlurStack {
 public:
  static constexpr Index kLevelCount = 6;
  /// Returns the standard deviation of the Gaussian blur at `level`, in pixels.
  static double get_blur_sigma(Index level, const Format& format);

  /// `images` is pixel_count × image_count.
  BlurStack(const arma::mat& images, const Format& format);

  Index size() const { return levels_[0].n_rows; }
  /// Applies `transform` to every image, multiplies each pixel by its element of `pixel_weights`,
  /// and writes the results to the first size() rows of `output` (pixel_count columns).
  void render(const Transform& transform, const arma::fvec& pixel_weights,
              arma::fmat& output) const;
  /// Returns the transformed linear combination of the images with these `coefficients`.
  arma::fvec render(const Transform& transform, const arma::fvec& coefficients) const;
  /// Returns the Jacobian of that image with respect to `transform.parameters` (kParameterCount ×
  /// pixel_count).
  arma::fmat compute_jacobian(const Transform& transform, const arma::fvec& coefficients) const;

 private:
  std::array<double, 6> make_warp_matrix(const Transform& transform) const;
  arma::fvec compute_illumination(const Transform& transform) const;
  arma::fmat render_unlit(const Transform& transform, const arma::fvec& coefficients) const;

  Format format_;
  std::vector<arma::fmat> levels_;
};

}  // namespace probe_fit
