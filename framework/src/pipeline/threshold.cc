#include "pipeline/threshold.h"

#include "facelab/parallel.h"

namespace facelab {
namespace {

/// With fewer classes, the few pairs of classes do not predict an impostor's score. Scores other
/// than distances depend on all the classes, and extrapolate poorly from very small models.
constexpr Index kMinClassCountForDistances = 5;
constexpr Index kMinClassCountForOtherScores = 10;

/// The enrolled samples as impostors, by descending score.
struct ImpostorTrials {
  arma::vec scores;  ///< Of the predicted class.
  arma::uvec true_classes;
  arma::uvec predicted_classes;
};

/// Scores each enrolled sample with a model that is fitted without the sample's class. See
/// make_impostor_splits() for `excluded_block_count`.
ImpostorTrials score_impostors(std::span<const ThresholdMember> members,
                               const CombineScores& combine, Index excluded_block_count) {
  const Origins& origins = members[0].origins;
  const InnerFolds folds(members[0].fitter, origins, members[0].preprocess);
  const arma::uvec true_classes = folds.get_enrolled_classes();
  const InnerSplits inner =
      make_impostor_splits(origins, folds.get_train_classes(), true_classes, excluded_block_count);
  arma::vec best_scores(true_classes.n_elem);
  arma::uvec predicted_classes(true_classes.n_elem);
  parallel_for(inner.splits.size(), [&](Index i) {
    std::vector<Scores> member_scores;
    arma::uvec classes;
    for (const ThresholdMember& member : members) {
      InnerFold fold = InnerFolds(member.fitter, member.origins, member.preprocess)
                           .make_fold(inner.splits[i], inner.pool_is_gallery);
      const FittedPipeline fitted =
          fold.fitter.fit(member.fitted.candidate.with_clamped_dimensions());
      if (member.clean_probes) fold.probes = Probes(member.clean_probes(fold.sample_indices));
      member_scores.push_back(fold.probes.score(fitted, true));
      classes = fitted.classes;
    }
    const Scores scores = combine(member_scores);
    for (Index j = 0; j < scores.identification.n_cols; ++j) {
      const Index row = scores.identification.col(j).index_max();
      best_scores[inner.splits[i].test[j]] = scores.get_verification()(row, j);
      predicted_classes[inner.splits[i].test[j]] = classes[row];
    }
  });
  const arma::uvec order = arma::stable_sort_index(best_scores, "descend");
  return {best_scores(order), true_classes(order), predicted_classes(order)};
}

/// Returns the rank, from 1, of the score at which to set the threshold, so that fewer than
/// `independent_rank` trials are accepted if each class's are ranked among only the trials that do
/// not involve that class. With independent trials and many classes, that is `independent_rank`.
Index cross_validate_rank(const ImpostorTrials& trials, Index independent_rank) {
  const Index count = trials.scores.n_elem;
  arma::vec class_sizes(trials.true_classes.max() + 1);
  for (const Index label : trials.true_classes) ++class_sizes[label];
  arma::uvec involved_counts(class_sizes.n_elem);  // Among the trials with higher scores.
  arma::vec higher_counts(count);
  for (Index i = 0; i < count; ++i) {
    const Index label = trials.true_classes[i];
    higher_counts[i] = static_cast<double>(i - involved_counts[label]) /
                       (1 - class_sizes[label] / static_cast<double>(count));
    ++involved_counts[label];
    ++involved_counts[trials.predicted_classes[i]];
  }
  higher_counts = arma::sort(higher_counts);
  return std::min(independent_rank, static_cast<Index>(higher_counts[independent_rank - 1]) + 1);
}

/// The highest score of up to 256 evenly spaced samples of the `enrolled_count` originals.
double find_max_enrolled_score(std::span<const ThresholdMember> members,
                               const CombineScores& combine, Index enrolled_count) {
  std::vector<Scores> member_scores;
  for (const ThresholdMember& member : members) {
    const Batch& enrolled = member.fitter.initial_stage().enrolled()->samples().batch;
    member_scores.push_back(
        Probes(enrolled.slice(0, enrolled_count).subsample(256)).score(member.fitted, true));
  }
  return combine(member_scores).get_verification().max();
}

}  // namespace

Threshold find_threshold(std::span<const ThresholdMember> members, const CombineScores& combine,
                         double false_accept_rate) {
  const Index class_count = members[0].fitted.classes.n_elem;
  const bool gives_distances = members.size() == 1 && members[0].fitted.scorer.gives_distances;
  const Index min_class_count =
      gives_distances ? kMinClassCountForDistances : kMinClassCountForOtherScores;
  if (class_count < min_class_count) {
    decline(
        "--false-accepts requires at least {} enrolled classes{}; got {}. Enroll more, or choose "
        "'predict --threshold' from the scores of known impostors",
        min_class_count, gives_distances ? "" : " where the scores are not distances", class_count);
  }
  const InnerFolds folds(members[0].fitter, members[0].origins, members[0].preprocess);
  const Index sample_count = folds.get_enrolled_classes().n_elem;
  Index rank = static_cast<Index>(false_accept_rate * static_cast<double>(sample_count + 1) + 1e-9);
  if (rank == 0) {
    decline("--false-accepts={} requires at least {} enrolled samples; got {}", false_accept_rate,
            std::ceil(1 / false_accept_rate) - 1, sample_count);
  }
  rank = std::min(rank, sample_count);

  const ImpostorTrials trials = score_impostors(members, combine, 1);
  const arma::vec& scores = trials.scores;
  const arma::vec differences = scores - score_impostors(members, combine, 2).scores;
  const Index tail_size = std::min(sample_count, std::max(2 * rank, sample_count / 5));
  // A negative shift would overshoot: distances grow less with each further discriminant.
  const double shift = std::max(0.0, arma::median(differences.head(tail_size)));
  const double score = scores[cross_validate_rank(trials, rank) - 1] + shift;
  const double threshold = std::nextafter(score, arma::datum::inf);
  if (find_max_enrolled_score(members, combine, sample_count) < threshold) {
    decline(
        "--false-accepts={} requires a threshold above {:.6g}, which rejects even the enrolled "
        "samples; the scores saturate, or do not separate impostors",
        false_accept_rate, score);
  }
  return {threshold, sample_count};
}

}  // namespace facelab
