#include "report/analysis/study.h"

#include <algorithm>
#include <cmath>

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::array kAxisNames = {"dataset",    "protocol", "noise",
                                   "preprocess", "method",   "classifier"};

/// Returns the grid index that determines the cell's value on `axis`.
std::uint32_t get_axis_index(Axis axis, Cell cell) {
  return axis <= Axis::kProtocol ? cell.split_set
         : axis == Axis::kNoise  ? cell.noise
                                 : cell.pipeline;
}

}  // namespace

Variables operator+(Variables first, const Variables& second) {
  first.append_range(second);
  return first;
}

Cells list_cells(const Manifest& manifest) {
  Cells cells;
  for (std::uint32_t split_set = 0; split_set < manifest.split_sets.size(); ++split_set) {
    for (std::uint32_t noise = 0; noise < manifest.noises.size(); ++noise) {
      for (std::uint32_t i = 0; i < manifest.pipelines.size(); ++i)
        cells.push_back({split_set, noise, i});
    }
  }
  return cells;
}

Variables list_swept_variables(const KeyFormatter& key_formatter, const Cells& cells) {
  Variables variables;
  for (const Axis axis : {Axis::kNoise, Axis::kProtocol, Axis::kMethod, Axis::kClassifier,
                          Axis::kPreprocess, Axis::kDataset}) {
    for (const Cell cell : cells) {
      for (const auto& [name, text] : key_formatter.get_label(cell, axis).swept) {
        const bool is_level =
            axis == Axis::kNoise && name == key_formatter.manifest().noises[cell.noise].level_name;
        const Variable variable = is_level ? kLevel : Variable{axis, name};
        if (!std::ranges::contains(variables, variable))
          variables.insert(is_level ? variables.begin() : variables.end(), variable);
      }
    }
  }
  return variables;
}

Variable find_variable(const KeyFormatter& key_formatter, const std::string& name) {
  const Cells cells = list_cells(key_formatter.manifest());
  std::vector<std::string> valid_names;
  for (const Variable& variable : Variables{kDatasets, kProtocols, kNoises, kPipelines} +
                                      list_swept_variables(key_formatter, cells)) {
    const std::string axis = kAxisNames.at(static_cast<std::size_t>(variable.axis));
    valid_names.push_back(variable.name.empty() ? axis : variable.name);
    if (name == valid_names.back() || name == axis + "." + variable.name) return variable;
  }
  const auto has_level_name = [&](Cell cell) {
    return key_formatter.manifest().noises[cell.noise].level_name == name &&
           key_formatter.find_value(cell, kLevel);
  };
  if (std::ranges::any_of(cells, has_level_name)) return kLevel;
  refuse("the report names '{}', which this experiment does not sweep.{} Expected one of: {}.",
         name, format_suggestion(name, valid_names), join(valid_names));
}

bool matches_name(const CaptionFormatter& caption_formatter, const KeyFormatter& key_formatter,
                  Cell cell, const Variable& variable, const std::string& text) {
  const std::string value = key_formatter.format_value(cell, variable, {});
  if (!variable.name.empty())
    return value == text || (parse_number(value) && parse_number(value) == parse_number(text));
  const Label& label = key_formatter.get_label(cell, variable.axis);
  return text == value || text == label.name || text == label.title ||
         text == caption_formatter.format_phrase(cell, variable, {}) ||
         text == caption_formatter.format_name(cell, variable, {});
}

Study::Study(const Results& run_results, const Summaries& summaries)
    : results(run_results), key_formatter(run_results.manifest()), summaries_(summaries) {
  if (!options().best_over.empty())
    best_over_ = {find_variable(key_formatter, options().best_over)};
}

double Study::get_sort_key(Cell cell, std::size_t measure) const {
  const double mean =
      summary(cell).status == Status::kOk ? summary(cell).estimates[measure].mean : NAN;
  return std::isnan(mean) ? -std::numeric_limits<double>::infinity()
         : measures()[measure].direction == MeasureDefinition::Direction::kLowerIsBetter ? -mean
                                                                                         : mean;
}

std::string Study::format_measure(double value, Cell cell, std::size_t measure) const {
  const MeasureDefinition::Unit unit = measures()[measure].unit;
  if (unit != MeasureDefinition::Unit::kFraction)
    return format_decimals(value, unit == MeasureDefinition::Unit::kNumber ? 3 : 1);
  return format_decimals(100 * value, manifest().split_sets[cell.split_set].has_pairs() ? 2 : 1);
}

Cell Study::find_best_cell(const Cells& cells, std::size_t measure) const {
  return *std::ranges::max_element(cells, {},
                                   [&](Cell cell) { return get_sort_key(cell, measure); });
}

std::vector<Group> Study::group_cells(const Cells& cells, const Variables& by,
                                      const Variables& excluded) const {
  // For each variable, values are sorted by their index in `order`, then by first appearance.
  // Equal levels of different noises are distinct values.
  using Rank = std::pair<std::size_t, std::size_t>;
  struct Values {
    std::map<std::uint32_t, std::string> text_by_index;
    std::map<std::uint32_t, Rank> rank_by_index;
    std::map<std::pair<std::string, std::string>, Rank> ranks;
  };
  const std::vector<std::string>& order = options().order;
  std::vector<Values> values(by.size());
  std::map<std::vector<Rank>, Group> groups;
  for (const Cell cell : cells) {
    std::vector<Rank> ranks;
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < by.size(); ++i) {
      const auto [text, is_new] =
          values[i].text_by_index.try_emplace(get_axis_index(by[i].axis, cell));
      if (is_new) {
        text->second = key_formatter.format_value(cell, by[i], excluded);
        const auto order_entry = std::ranges::find_if(order, [&](const std::string& name) {
          return matches_name(caption_formatter, key_formatter, cell, by[i], name);
        });
        const bool is_nested = i > 0 && by[i - 1].axis == by[i].axis;
        values[i].rank_by_index[text->first] =
            values[i]
                .ranks
                .try_emplace({is_nested ? keys.back() : "", text->second},
                             order_entry - order.begin(), values[i].ranks.size())
                .first->second;
      }
      ranks.push_back(values[i].rank_by_index.at(text->first));
      keys.push_back(text->second);
    }
    groups.try_emplace(std::move(ranks), Group{std::move(keys), {}})
        .first->second.cells.push_back(cell);
  }
  std::vector<Group> sorted;
  for (auto& [ranks, group] : groups) sorted.push_back(std::move(group));
  return sorted;
}

bool Study::is_numeric(const Cells& cells, const Variable& variable) const {
  return std::ranges::all_of(cells, [&](Cell cell) {
    return parse_number(key_formatter.find_value(cell, variable).value_or("0")).has_value();
  });
}

std::string Study::format_best_over_warning(const Cells& cells) const {
  if (best_over_.empty() || std::ranges::none_of(cells, [&](Cell cell) {
        return key_formatter.find_value(cell, best_over_[0]).has_value();
      }))
    return "";
  return fmt::format(
      " Each method has its best value of {}. That value was chosen on the test results, which "
      "biases it optimistically; 'tune' chooses on the training set alone.",
      options().best_over);
}

}  // namespace facelab
