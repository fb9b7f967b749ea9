#pragma once

#include "common/domain/saved_model.h"
#include "data/geometric_normalizer.h"
#include "pipeline/fitter.h"
#include "pipeline/model_dependencies.h"

namespace facelab {

/// The best classes of each sample: both matrices are top_count × sample_count.
struct TopClasses {
  arma::umat rows;           ///< For Recognizer::class_name(), by descending identification score.
  arma::mat scores;          ///< Their verification scores.
  arma::uvec unconverged{};  ///< As in Scores.
  double max_score = -arma::datum::inf;  ///< Over all classes.
};

/// A saved model, ready to identify image files or the rows of a table.
class Recognizer {
 public:
  /// `eyes_option` is the value of `--eyes`. Refuses a model whose plugins no longer compute what
  /// they did at training.
  Recognizer(SavedModel model, Registry& registry, const std::optional<std::string>& eyes_option);

  /// Returns the `top_count` best classes, or all if there are fewer, of the image `files`.
  TopClasses rank_classes(const std::vector<Collection::Sample>& files, Index top_count) const;
  /// The same for `table`, feature_count × sample_count, with the features of feature_names().
  TopClasses rank_classes(const arma::mat& table, Index top_count) const;
  /// Null unless the eyes must be detected first.
  const PluginSpec* detector() const { return detector_.get(); }
  const GeometricNormalizer& normalizer() const { return normalizer_; }
  bool is_for_images() const { return model_.format.is_image; }
  const FeatureNames& feature_names() const { return model_.feature_names; }
  double threshold() const { return model_.threshold; }
  /// Whether the threshold is from format 2, which ignored how scores depend on the class count.
  bool has_uncorrected_threshold() const {
    return std::isfinite(threshold()) && model_.false_accept_rate == 0 && !gives_distances();
  }
  bool gives_distances() const { return members_.empty() && fitted_.scorer.gives_distances; }
  const std::string& class_name(Index row) const {
    return members_.empty() ? model_.classes.at(fitted_.classes[row]) : members_[0].class_name(row);
  }

 private:
  PluginSpecPtr restore_step(const SavedStep& step, Kind kind, Registry& registry);
  void fit_pipeline();
  /// Empty if the model's check scores are reproduced, or it has none.
  std::string describe_mismatch() const;

  /// Scores `count` samples in blocks, each of which `load_batch` returns.
  TopClasses rank_blocks(Index count, Index top_count,
                         const std::function<Batch(Index first, Index size)>& load_batch) const;
  /// Scores samples before any preprocessing.
  Scores score_block(const Batch& samples) const;
  Batch load_images(std::span<const Collection::Sample> files) const;

  SavedModel model_;
  GeometricNormalizer normalizer_;
  PluginSpecPtr detector_;
  std::vector<ModelPlugin> plugins_;
  Pipeline pipeline_;
  Chain fixed_steps_;
  FittedPipeline fitted_;            // For a linear model, only its classifier.
  std::vector<Recognizer> members_;  // Of a fusion.
};

}  // namespace facelab
