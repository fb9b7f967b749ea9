#pragma once

// The per-pixel mixture model of the robust methods. Each pixel is either an inlier (the fitted
// face plus noise) or an outlier (corrupted or occluded). Its "trust" is the posterior probability
// that it is an inlier. All vectors have pixel_count elements, in row-major order.

#include "facelab/training_set.h"

namespace facelab {

/// Returns the probability density of outlier values, evaluated at each pixel of `probe`.
///
/// The density is uniform over the range of `probe`, plus isolated peaks of a histogram with
/// `bin_count` ≥ 2 bins, in which each pixel has the weight 1 − `inlier_posteriors`. An
/// unconstrained histogram would fit the face's own gray levels, and classify them as outliers.
arma::fvec estimate_outlier_density(const arma::fvec& probe, const arma::fvec& inlier_posteriors,
                                    Index bin_count);

/// Returns each pixel's prior inlier probability, in [0.02, 0.98], by linear regression of
/// `inlier_posteriors` on their sum over the other pixels of a 5 × 5 window. The slope is near zero
/// for scattered outliers, and large for contiguous ones. `format` gives the image size.
arma::fvec estimate_inlier_priors(const arma::fvec& inlier_posteriors, const Format& format);

/// Declines if the samples of `training` would lose their differences in single precision: if the
/// norm of their standard deviations is positive and below 10⁻³ times the norm of their mean.
void check_single_precision(const TrainingSet& training);

}  // namespace facelab
