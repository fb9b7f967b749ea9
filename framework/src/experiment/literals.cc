#include "experiment/literals.h"

#include <fmt/format.h>

#include "facelab/text.h"

namespace facelab {
namespace {

std::string format_scalar(const std::string& text) {
  if (const std::optional<double> number = parse_number(text)) {
    // Python rejects an integer with leading zeros.
    return text.find_first_of(".eE") == std::string::npos ? fmt::format("{:.0f}", *number) : text;
  }
  static const std::map<std::string, std::string> constants = {
      {"true", "True"}, {"false", "False"}, {"none", "None"}, {"inf", "inf"}, {".inf", "inf"},
      {"-inf", "-inf"}, {"-.inf", "-inf"},  {"nan", "nan"},   {".nan", "nan"}};
  if (const auto found = constants.find(to_lowercase(text)); found != constants.end())
    return found->second;
  std::string quoted = "'";
  for (const char character : text) {
    if (character == '\'' || character == '\\' || character == '\n') quoted += '\\';
    quoted += character == '\n' ? 'n' : character;
  }
  return quoted + "'";
}

std::string format_literal(const Node& node) {
  if (node.is_null()) return "None";
  if (node.is_scalar()) return format_scalar(node.text);
  std::vector<std::string> items;
  items.reserve(node.items.size());
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    items.push_back((node.is_map() ? format_literal(node.keys[i]) + ": " : "") +
                    format_literal(node.items[i]));
  }
  if (node.is_map()) return "{" + join(items) + "}";
  if (node.text != kTupleTag) return "[" + join(items) + "]";
  return "(" + join(items) + (items.size() == 1 ? ",)" : ")");
}

void encode_value(Node& node) {
  if (node.is_scalar() || node.find("from") != nullptr || node.find("to") != nullptr) return;
  node = {.type = Node::Type::kScalar, .text = format_literal(node), .line = node.line};
}

/// In `tune`, as in scikit-learn's `param_grid`, an outer tuple holds the candidates.
void encode_parameters(Node& values, const std::vector<Parameter>& parameters, bool is_tune) {
  for (const Parameter& parameter : parameters) {
    Node* node = parameter.is_literal ? values.find(parameter.name) : nullptr;
    if (node == nullptr || node->is_null()) continue;
    if (node->is_list() && (is_tune || node->text != kTupleTag)) {
      std::ranges::for_each(node->items, encode_value);
    } else {
      encode_value(*node);
    }
  }
}

}  // namespace

void encode_literals(Node& arguments, const std::vector<Parameter>& parameters) {
  encode_parameters(arguments, parameters, false);
  if (Node* tune = arguments.find("tune")) encode_parameters(*tune, parameters, true);
}

}  // namespace facelab
