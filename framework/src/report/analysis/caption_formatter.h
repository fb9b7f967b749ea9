#pragma once

#include <span>

#include "report/analysis/key_formatter.h"

namespace facelab {

/// Formats names and captions for publication, such as `Gabor + LDA (dimensions 10)` for
/// KeyFormatter's `gabor + lda dimensions=10`. Names are capitalized as in the middle of a
/// sentence.
class CaptionFormatter {
 public:
  /// `Classifier: SVM.` or `The classifier was SVM.`
  enum class Style { kCaption, kProse };

  explicit CaptionFormatter(const KeyFormatter& key_formatter)
      : key_formatter_(key_formatter), manifest_(key_formatter.manifest()) {}

  std::string format_pipeline(std::uint32_t index, const Variables& excluded = {}) const;
  std::string format_dataset(std::uint32_t split_set, const Variables& excluded = {}) const;
  std::string format_condition(TestCondition condition, const Variables& excluded = {}) const;

  /// Returns the cell's value of `variable` for display, such as `5 training images per person`.
  std::string format_name(Cell cell, const Variable& variable, const Variables& excluded) const;

  /// Like format_name(), in a wording that must stay stable: ranks.csv contains it, and
  /// `report: {where, order}` accept it.
  std::string format_phrase(Cell cell, const Variable& variable, const Variables& excluded) const;

  /// Like capitalize(), but returns `text` unchanged if it starts with a name given by `as`.
  std::string capitalize_name(const std::string& text) const;

  /// Returns an axis label or column heading for `variable`, such as `Training images per person`.
  std::string format_heading(Cell cell, const Variable& variable) const;

  /// Returns sentences that give `subject` with the datasets, protocols, repeat counts and noises
  /// of `cells`, followed by describe_pipelines_and_samples().
  std::string format_caption(const std::string& subject, std::span<const Cell> cells) const;

  /// Describes the preprocessing and classifiers that format_pipeline() omits, and the nonzero
  /// SampleCounts. Each sentence starts with a space.
  std::string describe_pipelines_and_samples(std::span<const Cell> cells,
                                             Style style = Style::kCaption) const;

  /// Returns the settings that changed the dataset's samples and that format_dataset() omits.
  std::vector<std::string> list_dataset_details(std::uint32_t split_set) const;
  /// Returns a phrase such as `10 repeats of random splits, with 5 training images per person`.
  std::string describe_protocols(std::span<const Cell> cells) const;
  /// Returns the samples that `noise` corrupts in `cells`, such as `the test images`.
  std::string format_noise_target(const NoiseInfo& noise, std::span<const Cell> cells) const;

 private:
  /// Names a pipeline whose method is `none` by its steps and its classifier. Returns an empty
  /// string if they do not identify it.
  std::string format_without_method(std::uint32_t index, const Variables& excluded) const;
  /// Returns the classifier as a pipeline's name includes it; empty if it does not.
  std::string format_classifier_suffix(std::uint32_t index, const Variables& excluded) const;
  std::vector<std::string> format_settings(Cell cell, Axis axis, const Variables& excluded) const;
  std::string format_steps(Cell cell, const Variables& excluded) const;
  std::string format_protocol(std::uint32_t split_set, const Variables& excluded) const;
  std::string format_noise(std::uint32_t index, const Variables& excluded) const;
  std::string format_entry(Cell cell, Axis axis, const Variables& excluded) const;
  std::string format_setting(Cell cell, Axis axis, const std::string& name,
                             const std::string& value) const;
  std::string get_protocol_template(std::uint32_t split_set, const std::string& name) const;
  std::string describe_noises(std::span<const Cell> cells) const;
  std::string describe_component(std::span<const Cell> cells, Axis axis, std::string_view heading,
                                 Style style) const;
  std::string describe_fusions(std::span<const Cell> cells) const;
  std::string describe_pairs(std::span<const Cell> cells) const;
  std::string describe_sample_counts(std::span<const Cell> cells) const;
  /// Whether all pipelines that have a classifier use the same plugin as `pipeline`.
  bool has_one_classifier_kind(std::uint32_t pipeline) const;

  const KeyFormatter& key_formatter_;
  const Manifest& manifest_;
  bool uses_stable_wording_ = false;  // Set only in the copy that format_phrase() makes.
};

/// Converts the first character to uppercase, unless the first word has mixed case, as `kNN` does.
std::string capitalize(std::string text);

/// Returns the label's display name.
std::string get_title(const Label& label);

/// Returns the value of the fixed or swept parameter `name`, or an empty string.
std::string get_setting(const Label& label, const std::string& name);

/// Spells the name of a measure, such as `macro_f1`, as in a sentence.
std::string format_measure_name(const std::string& name);

/// Spells a parameter's name as in a sentence. A scikit-learn path such as `pre__pca__whiten` keeps
/// only the last components, as many as distinguish it from `other_names`.
std::string format_parameter_name(const std::string& name,
                                  const std::vector<std::string>& other_names);

/// Returns `name`, followed by any `details` in parentheses.
std::string append_parenthesized(const std::string& name, const std::vector<std::string>& details);

/// Spells a value such as `jpeg_compression` as in a sentence.
std::string format_identifier(const std::string& identifier);

/// Joins the distinct `items`, as in `a, b and c`. More than `max_count` items are truncated.
std::string format_list(const std::vector<std::string>& items,
                        std::string_view last_separator = " and ", std::size_t max_count = 8);

}  // namespace facelab
