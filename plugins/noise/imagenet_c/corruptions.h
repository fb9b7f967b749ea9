// The corruptions of ImageNet-C (Hendrycks and Dietterich 2019), with the definitions and constants
// of the package imagecorruptions (Michaelis et al. 2019) at its commit c959e65.

#pragma once

#include <facelab/plugin.h>

#include <opencv2/imgproc.hpp>

namespace imagenet_c {

using facelab::Image;
using facelab::Index;
using facelab::Random;

inline constexpr Index kSeverityCount = 5;

/// One value for each severity.
template <class T>
using BySeverity = std::array<T, kSeverityCount>;

/// Changes `image`, which holds integers from 0 to 255, in place. `level` is the severity less 1.
/// The caller clips the result, and truncates it to integers.
using Corruption = void(Image& image, Index level, Random& random);

// noise.cc
Corruption add_gaussian_noise, add_shot_noise, add_impulse_noise, add_speckle_noise;
// blur.cc
Corruption apply_defocus_blur, apply_glass_blur, apply_motion_blur, apply_zoom_blur,
    apply_gaussian_blur;
// weather.cc
Corruption add_snow, add_frost, add_fog, add_spatter;
// digital.cc
Corruption raise_brightness, reduce_contrast, change_saturation, apply_elastic_transform, pixelate,
    compress_as_jpeg;

/// Returns the paths of the photographs that add_frost() reads.
std::vector<std::filesystem::path> list_frost_files();

}  // namespace imagenet_c
