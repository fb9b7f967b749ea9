#include "experiment/ranges.h"

#include "experiment/values.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr double kMaxRangeValues = 10'000;

bool is_float_text(std::string_view text) {
  return text.find_first_of(".eE") != std::string_view::npos;
}

/// Returns the values of `range`, or none after an error. With `preserves_type`, all values are
/// formatted as floats if `from`, `to` or `step` is a float: in scikit-learn, `max_features: 1.0`
/// means all features and `1` means one feature.
std::vector<Node> list_range_values(const Node& range, bool preserves_type,
                                    Diagnostics& diagnostics) {
  diagnostics.check_keys(range, {"from", "to", "step"}, "a key of a range");
  const auto read_number = [&](const char* name) -> std::optional<double> {
    const Node* node = range.find(name);
    if (node == nullptr) return std::nullopt;
    return parse_number(
        check_value(Real(name, ""), *node, diagnostics).value_or(ParameterValue()).text);
  };
  const auto report_error = [&](const std::string& message) {
    diagnostics.add(range, message);
    return std::vector<Node>();
  };
  const std::optional<double> from = read_number("from");
  const std::optional<double> to = read_number("to");
  if (!from || !to)
    return report_error("a range requires the numbers 'from' and 'to', as in {from: 1, to: 39}.");
  if (range.find("step") == nullptr && (*from != std::floor(*from) || *to != std::floor(*to))) {
    return report_error(
        "a range with non-integer bounds requires 'step', as in {from: 0, to: 0.5, step: 0.1}.");
  }
  const double step = read_number("step").value_or(*to < *from ? -1 : 1);
  const double step_count = std::floor((*to - *from) / step + 1e-9);
  if (step == 0 || step_count < 0)
    return report_error(
        fmt::format("a range from {1} to {2} cannot have the step {0}.", step, *from, *to));
  if (step_count >= kMaxRangeValues)
    return report_error(fmt::format("the range exceeds the limit of {} values.", kMaxRangeValues));
  const bool is_float =
      preserves_type && std::ranges::any_of(range.items, is_float_text, &Node::text);
  std::vector<Node> values;
  for (int i = 0; i <= static_cast<int>(step_count); ++i) {
    // Rounded, so that 3 × 0.1 is 0.3, and −0.3 + 3 × 0.1 is 0.
    const double value = *from + i * step;
    std::string text =
        std::abs(value) < 1e-9 * std::abs(step) ? "0" : fmt::format("{:.12g}", value);
    if (is_float && !is_float_text(text)) text += ".0";
    values.push_back({.type = Node::Type::kScalar, .text = text, .line = range.line});
  }
  return values;
}

/// A list may mix values and ranges.
void expand_range_list(Node& node, bool preserves_type, Diagnostics& diagnostics) {
  const std::vector<const Node*> items = node.as_list();
  if (std::ranges::none_of(items, &Node::is_map)) return;
  Node list{.type = Node::Type::kList, .line = node.line};
  for (const Node* item : items) {
    std::ranges::copy(
        item->is_map() ? list_range_values(*item, preserves_type, diagnostics) : std::vector{*item},
        std::back_inserter(list.items));
    if (static_cast<double>(list.items.size()) <= kMaxRangeValues) continue;
    diagnostics.add(node,
                    fmt::format("the ranges exceed the limit of {} values.", kMaxRangeValues));
    diagnostics.throw_if_any();
  }
  if (!list.items.empty()) node = std::move(list);
}

void expand_in_filter(Node& filter, Diagnostics& diagnostics) {
  for (Node& item : filter.items)
    filter.is_list() ? expand_in_filter(item, diagnostics)
                     : expand_range_list(item, false, diagnostics);
}

}  // namespace

void expand_ranges(Node& arguments, const std::vector<Parameter>& parameters,
                   Diagnostics& diagnostics) {
  using Type = Parameter::Type;
  for (const Parameter& parameter : parameters) {
    Node* node = arguments.find(parameter.name);
    if (node == nullptr) continue;
    const bool may_be_number =
        parameter.is_literal || (parameter.type == Type::kText && node->find("from") != nullptr);
    if (parameter.type == Type::kInteger || parameter.type == Type::kReal || may_be_number)
      expand_range_list(*node, parameter.is_literal, diagnostics);
    if (parameter.type == Type::kFilter) expand_in_filter(*node, diagnostics);
  }
  if (Node* tune = arguments.find("tune")) expand_ranges(*tune, parameters, diagnostics);
}

}  // namespace facelab
