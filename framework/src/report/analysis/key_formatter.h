#pragma once

#include <map>
#include <set>

#include "report/analysis/results.h"

namespace facelab {

enum class Axis { kDataset, kProtocol, kNoise, kPreprocess, kMethod, kClassifier };

/// A swept parameter or, if `name` is empty, a whole axis. The whole axis kMethod is the pipeline.
struct Variable {
  Axis axis = Axis::kDataset;
  std::string name{};

  auto operator<=>(const Variable&) const = default;
};
using Variables = std::vector<Variable>;

inline const Variable kDatasets{Axis::kDataset};
inline const Variable kProtocols{Axis::kProtocol};
inline const Variable kNoises{Axis::kNoise};
inline const Variable kPipelines{Axis::kMethod};

/// Matches the level parameter of each noise, whatever its name.
inline const Variable kLevel{Axis::kNoise, "noise_level"};

/// The side that a noise corrupts.
inline const Variable kApplyTo{Axis::kNoise, "apply_to"};

/// Returns `test`, `train` or `both`: the sides that the steps of `noise` corrupt.
std::string get_corrupted_side(const NoiseInfo& noise);

/// Formats names in the experiment's YAML terms, for file names and CSV files: each entry's name,
/// with only the settings that distinguish it from other entries. `excluded` lists the variables to
/// omit because they are on the axes of a figure or table. CaptionFormatter formats the same names
/// as prose.
class KeyFormatter {
 public:
  explicit KeyFormatter(const Manifest& manifest);

  const Label& get_label(Cell cell, Axis axis) const;
  /// Returns nullopt if the cell's entry does not sweep `variable`.
  std::optional<std::string> find_value(Cell cell, const Variable& variable) const;

  /// Returns the settings that distinguish the cell's entry on `axis` from others of the same name.
  Label::Pairs list_distinguishing_settings(Cell cell, Axis axis, const Variables& excluded) const;

  /// Whether the pipelines differ on `axis` (kPreprocess or kClassifier), so that the name of
  /// `pipeline` must include that component.
  bool is_distinguished_by(std::uint32_t pipeline, Axis axis) const;

  /// Returns the cell's value of `variable` or, for a whole axis, the name of its entry.
  std::string format_value(Cell cell, const Variable& variable, const Variables& excluded) const;

  /// Appends ` (synthetic)` to `text` if the dataset is synthetic and `text` does not say so.
  std::string append_synthetic_marker(const std::string& text, std::uint32_t split_set) const;
  std::string format_dataset(std::uint32_t split_set, const Variables& excluded = {}) const;
  std::string format_protocol(std::uint32_t split_set, const Variables& excluded = {}) const;
  std::string format_noise(std::uint32_t index, const Variables& excluded = {}) const;
  std::string format_condition(TestCondition condition, const Variables& excluded = {}) const;
  std::string format_pipeline(std::uint32_t index, const Variables& excluded = {}) const;

  /// Returns the index of the pipeline that `report: {reference}` names, or nullopt if that is
  /// unset. Refuses a name that matches no pipeline, or several.
  std::optional<std::uint32_t> find_reference() const;

  /// Selects a color and a marker. The first pipeline of each method gets the lowest indices.
  std::size_t get_style_index(std::uint32_t pipeline) const { return style_indices_[pipeline]; }

  const Manifest& manifest() const { return manifest_; }

 private:
  std::string format_entry(Cell cell, Axis axis, const Variables& excluded) const;
  void record_differences(Axis axis, const std::vector<Cell>& cells);

  const Manifest& manifest_;
  // Each element is an axis, an entry name and a parameter name.
  std::set<std::tuple<Axis, std::string, std::string>> distinguishing_settings_;
  // The distinct components on an axis, by method name. An empty name covers all but aliases.
  std::map<std::pair<Axis, std::string>, std::set<std::string>> component_variants_;
  std::vector<std::size_t> style_indices_;
};

}  // namespace facelab
