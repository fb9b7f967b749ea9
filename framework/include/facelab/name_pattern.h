#pragma once

#include <optional>

#include "facelab/collection.h"

namespace facelab {

/// A path pattern with named fields, such as `{part}/{class}/{session}_*`. A field matches one or
/// more characters and `*` matches zero or more; neither matches `/`. All occurrences of a field
/// must match the same text.
class NamePattern {
 public:
  /// Throws InputError if the pattern `text` is malformed.
  explicit NamePattern(std::string text);

  struct Match {
    /// The value of each field under lazy (shortest first) matching, from left to right.
    Collection::Attributes fields;
    /// The values under greedy matching, if they differ from `fields`. The match is then ambiguous.
    std::optional<Collection::Attributes> alternative_fields;
  };

  /// Matches the trailing components of `path`, so parent directories are ignored. The pattern may
  /// omit an image extension. Returns nullopt if `path` does not match.
  std::optional<Match> match(std::string_view path) const;

  /// Returns whether the last path component contains `*`, so that the pattern does not determine
  /// where the preceding fields end.
  bool has_file_name_wildcard() const;

 private:
  enum class Kind { kLiteral, kField, kWildcard };

  struct Token {
    Kind kind;
    std::string text;
  };

  struct Matcher;

  std::string text_;
  std::vector<Token> tokens_;
};

}  // namespace facelab
