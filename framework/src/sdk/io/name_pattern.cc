#include "facelab/name_pattern.h"

#include <ranges>

#include "facelab/error.h"
#include "facelab/files.h"

namespace facelab {

/// A backtracking matcher for one path.
struct NamePattern::Matcher {
  static constexpr int kMaxStepCount = 100'000;

  const NamePattern& pattern;
  bool is_greedy;
  std::vector<std::string_view> captures =
      std::vector<std::string_view>(pattern.tokens_.size());  // The text that each token matched.
  int step_count = 0;

  /// Returns whether the tokens from `index` onward match all of `remaining`.
  bool match_from(std::size_t index, std::string_view remaining) {
    if (index == captures.size()) return remaining.empty();
    if (++step_count > kMaxStepCount)
      refuse("the pattern '{}' has too many wildcards.", pattern.text_);
    const Token& token = pattern.tokens_[index];
    const bool is_field = token.kind == Kind::kField;
    const std::size_t first_index = is_field ? find_first_occurrence(token) : index;
    if (token.kind == Kind::kLiteral || first_index < index) {
      captures[index] = is_field ? captures[first_index] : std::string_view(token.text);
      return remaining.starts_with(captures[index]) &&
             match_from(index + 1, remaining.substr(captures[index].size()));
    }
    const std::size_t min_length = is_field ? 1 : 0;
    const std::size_t max_length = std::min(remaining.find('/'), remaining.size());
    for (std::size_t i = min_length; i <= max_length; ++i) {
      captures[index] = remaining.substr(0, is_greedy ? max_length + min_length - i : i);
      if (match_from(index + 1, remaining.substr(captures[index].size()))) return true;
    }
    return false;
  }

  std::size_t find_first_occurrence(const Token& field) const {
    const auto is_same = [&](const Token& token) {
      return token.kind == Kind::kField && token.text == field.text;
    };
    return std::ranges::find_if(pattern.tokens_, is_same) - pattern.tokens_.begin();
  }

  Collection::Attributes get_fields() const {
    Collection::Attributes attributes;
    for (const auto& [token, text] : std::views::zip(pattern.tokens_, captures)) {
      if (token.kind == Kind::kField) attributes.emplace(token.text, text);
    }
    return attributes;
  }
};

NamePattern::NamePattern(std::string text) : text_(std::move(text)) {
  constexpr std::size_t kMaxLength = 500;
  std::ranges::replace(text_, '\\', '/');
  if (text_.size() > kMaxLength)
    refuse("'pattern' must have at most {} characters; got {}.", kMaxLength, text_.size());
  for (std::string_view remaining = text_; !remaining.empty();) {
    std::size_t length = 1;
    if (remaining[0] == '*') {
      tokens_.push_back({Kind::kWildcard, ""});
    } else if (remaining[0] == '{' || remaining[0] == '}') {
      const std::size_t end = remaining.find_first_of("{}/", 1);
      if (remaining[0] == '}' || end == std::string_view::npos || remaining[end] != '}' ||
          end == 1) {
        refuse("in the pattern '{}', a field must be a name in braces, as in {{class}}.", text_);
      }
      tokens_.push_back({Kind::kField, std::string(remaining.substr(1, end - 1))});
      length = end + 1;
    } else {
      length = std::min(remaining.find_first_of("{}*"), remaining.size());
      tokens_.push_back({Kind::kLiteral, std::string(remaining.substr(0, length))});
    }
    remaining.remove_prefix(length);
  }
}

std::optional<NamePattern::Match> NamePattern::match(std::string_view path) const {
  for (auto parent_count = std::ranges::count(path, '/') - std::ranges::count(text_, '/');
       parent_count > 0; --parent_count) {
    path.remove_prefix(path.find('/') + 1);
  }
  const std::string_view stem = has_image_extension(path) ? path.substr(0, path.rfind('.')) : path;
  for (const std::string_view text : {stem, path}) {
    Matcher lazy{*this, false};
    if (!lazy.match_from(0, text)) continue;
    Matcher greedy{*this, true};
    greedy.match_from(0, text);
    Match match{lazy.get_fields(), std::nullopt};
    if (greedy.captures == lazy.captures) return match;
    if (auto greedy_fields = greedy.get_fields(); greedy_fields != match.fields)
      match.alternative_fields = std::move(greedy_fields);
    return match;
  }
  return std::nullopt;
}

bool NamePattern::has_file_name_wildcard() const {
  return text_.find('*', text_.rfind('/') + 1) != std::string::npos;
}

}  // namespace facelab
