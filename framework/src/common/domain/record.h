#pragma once

#include "common/domain/manifest.h"
#include "common/domain/named_arrays.h"
#include "facelab/hypothesis.h"

namespace facelab {

/// Ordered from best to worst.
enum class Status { kOk, kSkipped, kFailed };

/// What fitting produced, independent of any probe.
struct FitSummary {
  std::uint32_t dimensions = 0;   ///< The output dimension; 0 if the method extracts no features.
  std::string chosen_settings{};  ///< Tuned or estimated, as in `k=3 shrinkage=0.1`.
  std::uint32_t skipped_component_count = 0;  ///< Leading entries of the spectrum that are unused.
  std::vector<Hypothesis> dimension_tests{};
};

struct Timings {
  double train_seconds = 0;
  double test_seconds = 0;
  double shared_seconds = 0;       ///< Work that several pipelines share, as if done for this one.
  double shared_test_seconds = 0;  ///< The part of `shared_seconds` that only testing needs.
};

/// A sufficient statistic for the ROC curve of one split's genuine and impostor trials.
struct VerificationCounts {
  /// For each genuine score, in descending order: the number of impostor scores that are at least
  /// as high.
  std::vector<std::uint64_t> false_accepts;
  std::uint64_t impostor_count = 0;
};

/// The result of one cell on one split.
struct Record {
  Status status = Status::kOk;
  std::string reason{};  ///< Why the status is not kOk or, if it is, any notes.
  FitSummary fit{};
  Timings timings{};
  VerificationCounts verification{};
  NamedArrays arrays{};  ///< Named by the constants in record_arrays.
};

/// Margins are stored for at most this many classes.
inline constexpr std::size_t kMaxAucClassCount = 16;

/// The names of a Record's arrays. To store another quantity, add a constant here and set the array
/// where it is computed. Its key must differ from the keys of Record's other members, which are in
/// common/store/stored_fields.h. Records that were stored without the array read it as empty.
///
/// Scores are verification scores, to which thresholds apply. Format 1 has none.
namespace record_arrays {

/// For each sample of Split::test: the predicted class, and that class's score.
inline constexpr ArrayName<std::uint32_t> kPredictedClasses{"predicted"};
inline constexpr ArrayName<double> kPredictedScores{"scores"};
/// For each sample of Split::test: the 1-based rank of its true class; 0 if that is not enrolled.
inline constexpr ArrayName<std::uint32_t> kRanks{"ranks"};
/// For each sample of Split::test whose rank is above 1: the score of its true class.
inline constexpr ArrayName<double> kMissedScores{"missed_scores"};

/// For each sample of Split::unenrolled: the predicted class, and that class's score.
inline constexpr ArrayName<std::uint32_t> kUnenrolledPredictedClasses{"unknown_predicted"};
inline constexpr ArrayName<double> kUnenrolledScores{"unknown_scores"};

/// For the bootstrap, if there are several genuine trials: the number of impostor trials that the
/// threshold of the EER accepts, for each sample of Split::test, and by claimed class of the
/// dataset.
inline constexpr ArrayName<std::uint32_t> kFalseAcceptsByProbe{"probe_false_accepts"};
inline constexpr ArrayName<std::uint32_t> kFalseAcceptsByClass{"class_false_accepts"};

/// For the AUC: each class's score minus the highest score of any other class, as a column-major
/// `class_count × test_count` matrix. Of two classes, format 2 has only the one that came first in
/// the training set.
inline constexpr ArrayName<double> kMargins{"margins"};
/// The class of each row of kMargins.
inline constexpr ArrayName<std::uint32_t> kMarginClasses{"margin_classes"};

/// Indices into Split::list_probes() of the probes on which an iterative method did not converge.
inline constexpr ArrayName<std::uint32_t> kUnconvergedProbes{"unconverged"};

/// For each sample of Split::list_probes(), under a cascade: the member that decided it, from 1.
inline constexpr ArrayName<std::uint32_t> kDecidingMembers{"members"};

/// Scores::identification and, if it differs, Scores::verification, as column-major matrices with a
/// row for each class of the dataset and a column for each sample of Split::list_probes(). A class
/// that is not enrolled has −∞. They are stored only on request, and then in Artifacts::exports.
inline constexpr ArrayName<double> kClassScores{"class_scores"};
inline constexpr ArrayName<double> kClassVerificationScores{"class_verification_scores"};

/// Under the protocol `pairs`, these replace all of the above. The score of each pair of the fold,
/// and of SplitSet::list_validation_folds(); if there is noise, of only the first of those folds.
inline constexpr ArrayName<double> kPairScores{"pair_scores"};
inline constexpr ArrayName<double> kValidationScores{"validation_scores"};
/// The same without noise, for all validation folds. Empty if no noise applies to the pairs.
inline constexpr ArrayName<double> kCleanPairScores{"clean_pair_scores"};
inline constexpr ArrayName<double> kCleanValidationScores{"clean_validation_scores"};
/// For each pair: the cosine between its probe's clean and corrupted features. Empty if no noise
/// applies to the probes.
inline constexpr ArrayName<double> kEmbeddingCosines{"embedding_cosines"};

/// The fitted method's eigenvalues.
inline constexpr ArrayName<double> kSpectrum{"spectrum"};
/// If those are only the leading eigenvalues: one element, the sum of the others.
inline constexpr ArrayName<double> kSpectrumRemainder{"spectrum_remainder"};
/// The indices of the dataset's features that the pipeline kept, if it selects features.
inline constexpr ArrayName<std::uint32_t> kSelectedFeatures{"selected"};

}  // namespace record_arrays

/// An 8-bit image for the report, row by row, with its channels interleaved.
struct Picture {
  std::string group;  ///< The pictures of one group are shown in one row.
  std::string caption;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<std::uint8_t> pixels;
  /// The sample, or the class, whose name is appended to the caption; -1 for none. Indices are
  /// stored because renaming a sample or class does not invalidate the picture.
  std::int64_t caption_sample_index = -1;
  std::int64_t caption_class_index = -1;
  std::uint32_t channels = 1;
  /// In kPairGroup, the index of the pair in its fold. Its reference is followed by its probe.
  std::int64_t pair_index = -1;
};

/// A column-major matrix.
struct Array {
  std::string name;
  std::uint64_t row_count = 0;
  std::vector<double> values;
};

/// The names in Artifacts::exports of record_arrays::kClassScores and kClassVerificationScores.
inline constexpr const char* kScoresExport = "scores";
inline constexpr const char* kVerificationScoresExport = "verification_scores";

/// The picture groups that the host creates; plugins name their own.
inline constexpr const char* kMeanGroup = "Mean face";
inline constexpr const char* kAlignedGroup = "Aligned faces";
inline constexpr const char* kProbeGroup = "Probe";
inline constexpr const char* kBasisGroup = "Basis images";
inline constexpr const char* kMisclassifiedGroup = "Worst mistakes";
inline constexpr const char* kPairGroup = "Hardest pairs";

/// The number of false matches that the report shows for a pipeline, and of false non-matches.
inline constexpr std::size_t kMaxPairPictureCount = 4;

/// The pictures and arrays that an ArtifactRequest specifies.
struct Artifacts {
  std::vector<Picture> pictures;
  std::vector<Picture> explanation;
  Array scatter_points;  ///< `3 × probe_count`: the first two features and the class.
  std::vector<Array> exports;
  std::string picture_error;  ///< Why a picture is missing; empty if none is.
  std::string export_error;   ///< Why an export is missing; empty if none is.

  bool is_complete() const { return picture_error.empty() && export_error.empty(); }
};

}  // namespace facelab
