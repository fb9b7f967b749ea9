#include "experiment/values.h"

#include <fmt/format.h>

#include <regex>

#include "facelab/text.h"

namespace facelab {
namespace {

using Type = Parameter::Type;

constexpr double kExactIntegerLimit = 0x1p53;

std::string format_canonical_number(double number) { return fmt::format("{}", number + 0.0); }

std::string format_bounds(const Parameter& parameter) {
  const bool has_low = std::isfinite(parameter.minimum);
  const bool has_high = std::isfinite(parameter.maximum);
  if (has_low && has_high && !parameter.excludes_minimum && !parameter.excludes_maximum) {
    return fmt::format(" from {} to {}", parameter.minimum, parameter.maximum);
  }
  std::string range;
  if (has_low) {
    range = fmt::format(" {} {}", parameter.excludes_minimum ? "above" : "of at least",
                        parameter.minimum);
  }
  if (has_high) {
    range += fmt::format("{} {} {}", has_low ? " and" : "",
                         parameter.excludes_maximum ? "below" : "at most", parameter.maximum);
  }
  return range;
}

std::optional<std::string> parse_bounded_number(const Parameter& parameter,
                                                const std::string& text) {
  const std::optional<double> number = parse_number(text);
  if (!number || *number < parameter.minimum || *number > parameter.maximum ||
      (parameter.excludes_minimum && *number == parameter.minimum) ||
      (parameter.excludes_maximum && *number == parameter.maximum)) {
    return std::nullopt;
  }
  if (parameter.type == Type::kInteger &&
      (*number != std::floor(*number) || *number >= kExactIntegerLimit)) {
    return std::nullopt;
  }
  return format_canonical_number(*number);
}

std::optional<std::string> parse_scalar_value(const Parameter& parameter, const std::string& text) {
  std::string lower = to_lowercase(text);
  if (lower == ".inf" || lower == "-.inf") std::erase(lower, '.');  // YAML's spelling.
  const std::vector<std::string> words = split(parameter.keywords, ' ');
  if (std::ranges::contains(words, lower)) return lower;
  switch (parameter.type) {
    case Type::kFlag:
      if (lower == "true" || lower == "yes" || lower == "on") return "true";
      if (lower == "false" || lower == "no" || lower == "off") return "false";
      return std::nullopt;
    case Type::kInteger:
    case Type::kReal:
      return parse_bounded_number(parameter, text);
    case Type::kText:
    case Type::kPath: {
      const std::string_view pattern = parameter.pattern;
      const bool is_match =
          pattern.empty() ||
          (text.size() < 256 && std::regex_match(text, std::regex(pattern.begin(), pattern.end())));
      return is_match && !text.empty() ? std::optional(text) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

std::optional<std::vector<std::string>> get_scalar_texts(const Node& node) {
  std::vector<std::string> texts;
  for (const Node* item : node.as_list()) {
    if (!item->is_scalar()) return std::nullopt;
    texts.push_back(item->text);
  }
  return texts.empty() ? std::nullopt : std::optional(texts);
}

std::optional<ParameterValue> parse_map_value(const Node& map) {
  Fields fields;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < map.keys.size(); ++i) {
    const auto texts = get_scalar_texts(map.items[i]);
    if (!texts) return std::nullopt;
    fields.emplace_back(map.keys[i].text, *texts);
    parts.push_back(map.keys[i].text + ":" + join(*texts, "|"));
  }
  return parts.empty() ? std::nullopt : std::optional(ParameterValue{join(parts, ","), fields});
}

std::optional<ParameterValue> parse_node_value(const Parameter& parameter, const Node& node) {
  if (parameter.type == Type::kNames) {
    const auto names = get_scalar_texts(node);
    if (!names) return std::nullopt;
    if (!parameter.keywords.empty()) {
      for (const std::string& name : *names) {
        if (parse_scalar_value(parameter, name) != name) return std::nullopt;
      }
    }
    return ParameterValue{join(*names, "|"), Fields{{"", *names}}};
  }
  if (node.is_map() && (parameter.type == Type::kFilter || parameter.type == Type::kPath)) {
    return parse_map_value(node);
  }
  const auto text = node.is_scalar() ? parse_scalar_value(parameter, node.text) : std::nullopt;
  return text ? std::optional(ParameterValue{*text}) : std::nullopt;
}

}  // namespace

std::string describe_allowed_values(const Parameter& parameter) {
  const std::string words = join(split(parameter.keywords, ' '));
  const std::string or_words = words.empty() ? "" : ", or " + words;
  switch (parameter.type) {
    case Type::kFlag:
      return "true or false";
    case Type::kInteger:
      return "an integer" + format_bounds(parameter) + or_words;
    case Type::kReal:
      return "a number" + format_bounds(parameter) + or_words;
    case Type::kChoice:
      return "one of " + words;
    case Type::kText:
      if (parameter.is_literal) return "a value like 0.5, auto, none, (5, 3) or {0: 1, 1: 4}";
      return parameter.example.empty() ? "text" : fmt::format("text like {}", parameter.example);
    case Type::kPath:
      return "a path";
    case Type::kNames:
      return words.empty() ? "one value or a list" : "any of " + words;
    case Type::kFilter:
      return "a filter like {subset: [1, 2]}";
  }
  return "";
}

std::optional<std::string> format_default_value(const Parameter& parameter) {
  if (parameter.default_number) {
    if (parameter.type == Type::kFlag) return *parameter.default_number != 0 ? "true" : "false";
    return format_canonical_number(*parameter.default_number);
  }
  if (parameter.default_text.empty()) return std::nullopt;
  return std::string(parameter.default_text);
}

std::optional<ParameterValue> check_value(const Parameter& parameter, const Node& node,
                                          Diagnostics& diagnostics) {
  std::optional<ParameterValue> value = parse_node_value(parameter, node);
  if (parameter.type == Type::kPath && node.text.starts_with("~/")) {
    diagnostics.add(node, "'~' is not expanded in a path. Write the full path.");
  }
  if (!value) {
    const Node* invalid_node = &node;
    if (parameter.type == Type::kNames && node.is_list()) {
      for (const Node& item : node.items) {
        if (!parse_node_value(parameter, item)) invalid_node = &item;
      }
    }
    const bool is_bare_pattern = node.is_map() && parameter.type == Type::kText;
    diagnostics.add(
        *invalid_node,
        fmt::format("'{}' must be {}, not {}.{}", parameter.name,
                    describe_allowed_values(parameter), invalid_node->describe(),
                    is_bare_pattern ? " Put quotes around it."
                    : invalid_node->is_scalar()
                        ? format_suggestion(invalid_node->text, split(parameter.keywords, ' '))
                        : ""));
  }
  return value;
}

}  // namespace facelab
