// The scoring interface: a batch of probes in, class scores out.

#pragma once

#include <string>
#include <vector>

#include "facelab/matrix.h"

namespace facelab {

/// The probes of one call to a Scorer, in two forms. Each form is computed on first use and shared
/// by all pipelines, so a scorer pays only for the one that it reads. Thread-safe.
class ProbeBatch {
 public:
  virtual ~ProbeBatch() = default;

  virtual Index size() const = 0;

  /// The probes Y in the coordinates of TrainingSet::samples(): coordinate_count × size().
  virtual const arma::mat& matrix() const = 0;

  /// Xᵀ Y for the training samples X: sample_count × size(). See TrainingSet::has_fast_gram().
  virtual const arma::mat& gram() const = 0;

  /// Columns `first` to `first + count - 1` of gram(), without the memory of the whole.
  /// The result may share memory with gram(): do not write to it.
  virtual arma::mat compute_gram_block(Index first, Index count) const = 0;

  /// ‖y‖² for each probe y.
  virtual const arma::rowvec& squared_norms() const = 0;
};

/// The scores of a batch of probes. Both matrices are class_count × probe_count, and higher means
/// more similar.
struct Scores {
  /// Ranks the classes for each probe. Equal scores go to the lowest label.
  arma::mat identification;

  /// On one scale for all probes, so that a threshold applies. Needed where `identification` holds
  /// votes or probabilities that saturate; if empty, `identification` serves.
  arma::mat verification{};

  /// The indices of the probes on which an iterative solver did not converge.
  arma::uvec unconverged{};

  const arma::mat& get_verification() const {
    return verification.empty() ? identification : verification;
  }
};

/// A function from `const ProbeBatch&` to Scores, or a Mapping from ProbeBatch::matrix() to
/// Scores::identification. A probe's scores may not depend on the other probes.
struct ScoreFunction : std::function<Scores(const ProbeBatch&)> {
  ScoreFunction() = default;

  template <class Callable>
    requires(!std::is_same_v<std::remove_cvref_t<Callable>, ScoreFunction>)
  ScoreFunction(Callable&& callable) {  // NOLINT(*-explicit-*)
    if constexpr (std::is_convertible_v<Callable, Mapping>) {
      function::operator=(
          [mapping = Mapping(std::forward<Callable>(callable))](const ProbeBatch & probes) {
            return Scores{mapping(probes.matrix())};
          });
    } else {
      function::operator=(std::forward<Callable>(callable));
    }
  }
};

/// Returns the similarity of each column of `references` to the same column of `probes`, which are
/// both feature_count × pair_count. A pair's score may not depend on the other pairs. Thread-safe.
using PairScorer =
    std::function<arma::rowvec(const arma::mat& references, const arma::mat& probes)>;

/// Vectors that the report draws as images.
struct Pictures {
  std::string title;
  arma::mat vectors;      ///< coordinate_count × picture_count.
  std::string caption{};  ///< Shown under a single picture.
};

/// A fitted classifier. Its functions may be called from several threads at once.
struct Scorer {
  ScoreFunction score;

  /// Where `score` is a Mapping: a second Mapping that gives Scores::verification.
  Mapping verify{};

  /// Returns pictures that show how one probe (coordinate_count × 1) was scored.
  std::function<std::vector<Pictures>(const arma::vec& probe)> explain{};

  /// Whether the verification scores are negated distances, as `--max-distance` requires.
  bool gives_distances = true;

  /// Where `score` is a Mapping: its result has one more row, with 0 for each probe of
  /// Scores::unconverged and 1 for the others.
  bool reports_convergence = false;
};

}  // namespace facelab
