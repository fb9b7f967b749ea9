#include "execution/artifacts.h"

#include "common/matrix_conversions.h"
#include "data/call_plugin.h"
#include "execution/pair_evaluator.h"
#include "execution/pictures.h"

namespace facelab {
namespace {

constexpr Index kMaxPicturesPerRow = 6;
constexpr Index kMistakeCount = 3;
constexpr Index kMaxScatterClassCount = 8;
constexpr Index kMaxScatterPointCount = 400;
constexpr double kMaxExportBytes = 8e8;  // SQLite takes a value of up to 1e9.

void check_export_size(Index sample_count, Index feature_count) {
  const double bytes =
      JobSize::matrix(static_cast<double>(sample_count), static_cast<double>(feature_count));
  if (bytes <= kMaxExportBytes) return;
  fail("one split's features take {:.0f} MB, past the limit of {:.0f} MB", bytes / 1e6,
       kMaxExportBytes / 1e6);
}

/// Returns the factor, ±1, by which each feature agrees with the exported basis. Empty if `fitted`
/// has no basis.
arma::vec compute_feature_signs(const FittedPipeline& fitted) {
  const FittedMethod& method = *fitted.method;
  const auto* projection = std::get_if<Projection>(&method.model.map);
  if (projection == nullptr || method.output() != Method::Output::kFeatures) return {};
  arma::mat basis =
      method.coordinates->map().inverse_transform(projection->basis.head_cols(fitted.dimensions));
  return fix_signs(basis).t();
}

void export_signed_features(const char* name, arma::mat features, const arma::vec& signs,
                            Artifacts& artifacts) {
  if (!signs.empty()) features.each_col() %= signs;
  artifacts.exports.push_back(to_array(name, features));
}

/// `fitted` is null for a pipeline that is not fitted.
void export_pair_features(const JobData& data, std::uint32_t noise, const FittedPipeline* fitted,
                          const PairList& pairs, Artifacts& artifacts) {
  const arma::vec signs = fitted != nullptr ? compute_feature_signs(*fitted) : arma::vec();
  for (const Side side : {Side::kTrain, Side::kTest}) {
    const auto [indices, positions] = PairSideIndices(pairs, side);
    const Batch features = compute_pair_features(
        fitted, data.changes_values(noise, side)
                    ? data.preprocess(data.get_pair_samples(indices, noise, side))
                    : data.get_clean(indices));
    check_export_size(2 * pairs.size(), features.format().features());
    export_signed_features(side == Side::kTrain ? "reference_features" : "test_features",
                           features.subset(positions).matrix(), signs, artifacts);
  }
}

/// Draws the probes whose true class ranks lowest, each next to the sample of the predicted class
/// that find_sample(class, probe) returns.
void draw_misclassified_probes(const JobData& data, std::uint32_t noise, const Record& record,
                               const std::function<Index(Index, const arma::uvec&)>& find_sample,
                               std::vector<Picture>& pictures) {
  const arma::uvec ranks =
      to_uvec(IndexList(std::from_range, record.arrays.get(record_arrays::kRanks)));
  const arma::uvec order = arma::stable_sort_index(ranks, "descend");
  for (Index k = 0; k < std::min(kMistakeCount, order.n_elem) && ranks[order[k]] > 1; ++k) {
    const arma::uvec probe = {data.test()[order[k]]};
    const Index predicted_class = record.arrays.get(record_arrays::kPredictedClasses)[order[k]];
    const arma::uvec sample = {find_sample(predicted_class, probe)};
    pictures.push_back(to_picture(kMisclassifiedGroup, "",
                                  data.get_corrupted(probe, noise, Side::kTest).image(0)));
    pictures.back().caption_sample_index = static_cast<std::int64_t>(probe[0]);
    pictures.push_back(to_picture(kMisclassifiedGroup, "predicted as ",
                                  data.get_corrupted(sample, noise, Side::kTrain).image(0)));
    pictures.back().caption_class_index = static_cast<std::int64_t>(predicted_class);
  }
}

/// Adds the pictures and arrays of one fitted pipeline, under one noise, to `artifacts`.
class ArtifactBuilder {
 public:
  ArtifactBuilder(const JobData& data, std::uint32_t noise, const FittedPipeline& fitted,
                  Artifacts& artifacts)
      : data_(data),
        noise_(noise),
        fitted_(fitted),
        method_(*fitted.method),
        format_(method_.training().format()),
        artifacts_(artifacts) {}

  void draw_mean() {
    draw_pixels({kMeanGroup, method_.coordinates->samples().compute_mean()}, artifacts_.pictures);
  }

  void draw_model() {
    if (const auto* projection = std::get_if<Projection>(&method_.model.map)) {
      draw({kBasisGroup,
            projection->basis.head_cols(std::min(fitted_.dimensions, kMaxPicturesPerRow))},
           artifacts_.pictures);
    }
    if (!method_.model.pictures) return;
    for (const Pictures& pictures : call_plugin(method_.spec, method_.model.pictures)) {
      draw(pictures, artifacts_.pictures);
    }
  }

  void draw_explanation() {
    if (!fitted_.scorer.explain) return;
    const arma::vec probe = compute_features(data_.test().head(1));
    for (const Pictures& pictures :
         call_plugin(method_.spec, [&] { return fitted_.scorer.explain(probe); })) {
      draw(pictures, artifacts_.explanation);
    }
  }

  /// Returns the dataset index of the enrolled sample of `label` that is nearest to the one
  /// `probe`.
  Index find_nearest_sample(Index label, const arma::uvec& probe) const {
    const arma::uvec members = arma::find(fitted_.stage->enrolled()->samples().classes == label);
    return data_.enrolled()[find_nearest(members, probe) % data_.enrolled().n_elem];
  }

  void add_scatter_plot() {
    if (method_.output() != Method::Output::kFeatures) return;
    const arma::uvec classes = data_.dataset().labels(data_.test());
    const arma::uvec present = arma::unique(classes);
    arma::uvec shown =
        arma::find(classes <= present[std::min(kMaxScatterClassCount, present.n_elem) - 1]);
    if (shown.n_elem > kMaxScatterPointCount) {
      shown = shown(arma::regspace<arma::uvec>(0, kMaxScatterPointCount - 1) * shown.n_elem /
                    kMaxScatterPointCount);
    }
    if (fitted_.dimensions < 2 || shown.n_elem < 3) return;
    artifacts_.scatter_points =
        to_array("", arma::join_cols(compute_features(data_.test()(shown)).head_rows(2),
                                     arma::conv_to<arma::rowvec>::from(classes(shown))));
  }

  void export_basis() {
    const auto* projection = std::get_if<Projection>(&method_.model.map);
    if (projection == nullptr) return;
    arma::mat basis = to_features(projection->basis.head_cols(fitted_.dimensions));
    fix_signs(basis);
    artifacts_.exports.push_back(to_array("basis", basis));
    artifacts_.exports.push_back(to_array("mean", to_features(method_.training().mean())));
  }

  void export_features() {
    const Method::Output output = method_.output();
    if (output == Method::Output::kScores) return;
    // The gallery of such a method may be in span coordinates.
    const bool are_samples = output == Method::Output::kSamples;
    check_export_size(enrolled().size() + data_.probes().n_elem,
                      are_samples ? format_.features() : fitted_.dimensions);
    const arma::vec signs = compute_feature_signs(fitted_);
    export_signed_features("train_features",
                           are_samples ? enrolled().matrix() : fitted_.gallery->samples(), signs,
                           artifacts_);
    export_signed_features(
        "test_features",
        are_samples ? preprocess_probes(data_.probes()).matrix() : compute_features(data_.probes()),
        signs, artifacts_);
  }

 private:
  const Batch& enrolled() const { return fitted_.stage->enrolled()->samples().batch; }

  /// The probes `indices` after all preprocessing.
  Batch preprocess_probes(const arma::uvec& indices) const {
    return fitted_.stage->transform(data_.get_preprocessed(indices, noise_, Side::kTest));
  }

  /// Which of the enrolled samples `members` is nearest to the one `probe`, in the method's
  /// features if it makes any.
  Index find_nearest(const arma::uvec& members, const arma::uvec& probe) const {
    const arma::mat distances =
        method_.output() == Method::Output::kFeatures
            ? squared_distances(fitted_.gallery->samples_at(members), compute_features(probe))
            : squared_distances(enrolled().subset(members).matrix(),
                                preprocess_probes(probe).matrix());
    return members[distances.index_min()];
  }

  arma::mat to_features(const arma::mat& vectors) const {
    return method_.coordinates->map().inverse_transform(vectors);
  }

  /// The scorer's input for the probes `samples`, a column for each.
  arma::mat compute_features(const arma::uvec& samples) const {
    const Index block_size = get_probe_block_size(data_.train().n_elem, format_.features());
    arma::mat result;
    for (Index first = 0; first < samples.n_elem; first += block_size) {
      const Index last = std::min(first + block_size, samples.n_elem) - 1;
      Probes probes(data_.get_preprocessed(samples.subvec(first, last), noise_, Side::kTest));
      const arma::mat& block_features = probes.get_features(fitted_);
      if (first == 0)
        result.set_size(fitted_.dimensions > 0 ? fitted_.dimensions : block_features.n_rows,
                        samples.n_elem);
      result.cols(first, last) = block_features.head_rows(result.n_rows);
    }
    return result;
  }

  void draw(const Pictures& pictures, std::vector<Picture>& output) const {
    if (!format_.is_image) return;
    const arma::mat shown =
        pictures.vectors.head_cols(std::min(pictures.vectors.n_cols, kMaxPicturesPerRow));
    call_plugin(method_.spec, [&] {
      check_output(shown, method_.training().coordinates(), shown.n_cols, "pictures");
    });
    draw_pixels({pictures.title, to_features(shown), pictures.caption}, output);
  }

  void draw_pixels(const Pictures& pictures, std::vector<Picture>& output) const {
    if (!format_.is_image) return;
    const arma::mat& vectors = pictures.vectors;
    for (Index j = 0; j < vectors.n_cols; ++j) {
      Image image = Image::allocate(format_.without_range());
      std::copy_n(vectors.colptr(j), image.pixels.n_elem, image.pixels.memptr());
      output.push_back(to_picture(
          pictures.title, vectors.n_cols > 1 ? std::to_string(j + 1) : pictures.caption, image));
    }
  }

  const JobData& data_;
  std::uint32_t noise_;
  const FittedPipeline& fitted_;
  const FittedMethod& method_;
  Format format_;
  Artifacts& artifacts_;
};

Artifacts make_artifacts(const ArtifactRequest& request, const JobData& data, std::uint32_t noise,
                         const FittedPipeline* fitted, const Record& record) {
  Artifacts artifacts;
  const bool is_image = data.dataset().samples->format().is_image;
  const PairList* pairs = data.find_pairs();
  const bool is_ok = record.status == Status::kOk;
  try {
    if (fitted != nullptr && request.basis)
      ArtifactBuilder(data, noise, *fitted, artifacts).export_basis();
    if (is_ok && request.features && (pairs != nullptr || fitted != nullptr)) {
      pairs != nullptr ? export_pair_features(data, noise, fitted, *pairs, artifacts)
                       : ArtifactBuilder(data, noise, *fitted, artifacts).export_features();
    }
  } catch (const std::exception& error) {
    artifacts.export_error = error.what();
  }
  try {
    if (is_image && request.probe) {
      // Noise on the training side alone is shown on the same image.
      const Side side = data.changes_values(noise, Side::kTest) ? Side::kTest : Side::kTrain;
      artifacts.pictures.push_back(to_picture(
          kProbeGroup, "", data.get_corrupted(data.test().head(1), noise, side).image(0)));
    }
    if (request.model && request.probe && data.dataset().is_aligned)
      artifacts.pictures.append_range(draw_aligned_faces(data.dataset()));
    if (is_ok && request.errors && pairs != nullptr) {
      artifacts.pictures.append_range(
          draw_hardest_pairs(data, noise, *pairs, record.arrays.get(record_arrays::kPairScores)));
    }
    if (is_ok && request.errors && pairs == nullptr) {
      const auto find_sample = [&](Index label, const arma::uvec& probe) {
        if (fitted != nullptr)
          return ArtifactBuilder(data, noise, *fitted, artifacts).find_nearest_sample(label, probe);
        // A fusion has no features in which to find the nearest.
        return data.enrolled()[arma::uvec(data.get_training_classes(data.enrolled()) == label)
                                   .index_max()];
      };
      draw_misclassified_probes(data, noise, record, find_sample, artifacts.pictures);
    }
    if (fitted == nullptr) return artifacts;
    ArtifactBuilder builder(data, noise, *fitted, artifacts);
    if (request.model && pairs == nullptr) builder.add_scatter_plot();
    if (!is_image) return artifacts;
    if (request.model && request.probe) builder.draw_mean();
    if (request.explanation) builder.draw_explanation();
    if (request.model) builder.draw_model();
  } catch (const std::exception& error) {
    artifacts.picture_error = error.what();
  }
  return artifacts;
}

}  // namespace

std::optional<Artifacts> complete_result(const Manifest& manifest, const ResultId& id,
                                         const JobData& data, const FittedPipeline* fitted,
                                         Record& record) {
  using namespace record_arrays;
  if (manifest.split_sets[id.split_set].get_split(id.split).permutation > 0) {
    const NamedArrays arrays = std::exchange(record.arrays, {});
    record.arrays.set(kPredictedClasses, arrays.get(kPredictedClasses));
    record.verification = {};
  }
  const ArtifactRequest request = manifest.get_artifact_request(id);
  if (!request.any()) return std::nullopt;
  Artifacts artifacts = make_artifacts(request, data, id.noise, fitted, record);
  for (const auto& [name, array] :
       {std::pair(kScoresExport, kClassScores),
        std::pair(kVerificationScoresExport, kClassVerificationScores)}) {
    const auto scores = record.arrays.get(array);
    if (scores.empty()) continue;
    artifacts.exports.push_back(
        {name, data.dataset().classes.size(), {scores.begin(), scores.end()}});
    record.arrays.set(array, {});
  }
  return artifacts;
}

}  // namespace facelab
