#include "pipeline/fusion.h"

#include <algorithm>
#include <cmath>

namespace facelab {
namespace {

/// Returns 1 for constant scores, which standardize to 0 whatever the scale.
double get_score_scale(const arma::running_stat<double>& scores) {
  return scores.stddev() > 0 ? scores.stddev() : 1;
}

Index select_member(std::span<const MemberCalibration> calibrations,
                    std::span<const Scores> member_scores, Index probe) {
  // Scores that saturate, or tie, reach a bound up to rounding.
  constexpr double kRelativeTolerance = 1e-9;
  for (Index m = 0; m + 1 < calibrations.size(); ++m) {
    const Scores& scores = member_scores[m];
    const double best =
        scores.get_verification()(scores.identification.col(probe).index_max(), probe);
    const double tolerance = kRelativeTolerance * calibrations[m].verification_scale;
    if (best >= calibrations[m].min_correct_score - tolerance &&
        best <= calibrations[m].max_correct_score + tolerance)
      return m;
  }
  return calibrations.size() - 1;
}

/// Returns (scores − mean) / scale, in which each column keeps its first maximum despite rounding.
arma::mat standardize_scores(const arma::mat& scores, double mean, double scale) {
  arma::mat result = (scores - mean) / scale;
  for (Index j = 0; j < scores.n_cols; ++j) {
    const Index best = scores.col(j).index_max();
    if (result.col(j).index_max() != best)
      result(best, j) = std::nextafter(result(best, j), arma::datum::inf);
  }
  return result;
}

}  // namespace

MemberCalibration calibrate_member(std::deque<InnerFold>& folds, const Candidate& candidate,
                                   const Validation& clean_probes) {
  if (!folds.empty() && std::ranges::none_of(folds, &InnerFold::has_enrolled_probe))
    decline("its inner folds require classes with at least two training samples");
  MemberCalibration calibration;
  arma::running_stat<double> identification;
  arma::running_stat<double> verification;
  std::string decline_reason = "cross-validation needs at least two groups";
  for (InnerFold& fold : folds) {
    try {
      const FittedPipeline fitted = fold.fitter.fit(candidate.with_clamped_dimensions());
      const Scores scores = clean_probes
                                ? Probes(clean_probes(fold.sample_indices)).score(fitted, true)
                                : fold.probes.score(fitted, true);
      for (const double score : scores.identification) identification(score);
      for (const double score : scores.get_verification()) verification(score);
      for (Index j = 0; j < fold.true_classes.n_elem; ++j) {
        const Index row = scores.identification.col(j).index_max();
        if (fitted.classes[row] != fold.true_classes[j]) continue;
        const double score = scores.get_verification()(row, j);
        calibration.min_correct_score = std::min(calibration.min_correct_score, score);
        calibration.max_correct_score = std::max(calibration.max_correct_score, score);
      }
    } catch (const Declined& reason) {
      decline_reason = reason.what();
    }
    fold.fitter.release_model();
    fold.probes.release_model();
  }
  if (identification.count() == 0) decline("no inner fold can be fitted: {}", decline_reason);
  calibration.identification_mean = identification.mean();
  calibration.identification_scale = get_score_scale(identification);
  calibration.verification_mean = verification.mean();
  calibration.verification_scale = get_score_scale(verification);
  return calibration;
}

FusedScores fuse_scores(FusionRule rule, std::span<const MemberCalibration> calibrations,
                        std::span<const Scores> member_scores) {
  const arma::SizeMat size = arma::size(member_scores[0].identification);
  FusedScores fused{{arma::zeros(size)}, {}};
  if (std::ranges::any_of(member_scores,
                          [](const Scores& scores) { return !scores.verification.empty(); }))
    fused.scores.verification.zeros(size);
  for (Index j = 0; rule == FusionRule::kCascade && j < size.n_cols; ++j)
    fused.deciding_members.push_back(select_member(calibrations, member_scores, j) + 1);

  arma::urowvec is_unconverged(size.n_cols);
  for (Index m = 0; m < calibrations.size(); ++m) {
    const MemberCalibration& calibration = calibrations[m];
    const Scores& scores = member_scores[m];
    arma::urowvec is_used(size.n_cols, arma::fill::ones);
    for (Index j = 0; j < fused.deciding_members.size(); ++j)
      is_used[j] = fused.deciding_members[j] == m + 1 ? 1 : 0;
    const arma::uvec probes = arma::find(is_used);
    fused.scores.identification.cols(probes) +=
        standardize_scores(scores.identification.cols(probes), calibration.identification_mean,
                           calibration.identification_scale);
    if (!fused.scores.verification.empty()) {
      fused.scores.verification.cols(probes) +=
          standardize_scores(scores.get_verification().cols(probes), calibration.verification_mean,
                             calibration.verification_scale);
    }
    for (const Index j : scores.unconverged) is_unconverged[j] |= is_used[j];
  }
  fused.scores.unconverged = arma::find(is_unconverged);
  return fused;
}

}  // namespace facelab
