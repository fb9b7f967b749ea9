#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace facelab {

/// A YAML value with its line number. Scalars keep their source text; aliases and `<<` merge keys
/// are resolved.
struct Node {
  enum class Type { kNull, kScalar, kList, kMap };

  Type type = Type::kNull;
  std::string text{};
  std::vector<Node> items{};  ///< The items of a list, or the values of a map.
  std::vector<Node> keys{};   ///< The keys of a map, parallel to `items`.
  int line = 0;

  static Node scalar(std::string text) { return {Type::kScalar, std::move(text)}; }

  bool is_null() const { return type == Type::kNull; }
  bool is_scalar() const { return type == Type::kScalar; }
  bool is_list() const { return type == Type::kList; }
  bool is_map() const { return type == Type::kMap; }

  /// Returns the value for `key`, or null if there is none.
  auto* find(this auto& self, std::string_view key) {
    const auto found = std::ranges::find(self.keys, key, &Node::text);
    return found == self.keys.end() ? nullptr : &self.items[found - self.keys.begin()];
  }
  /// Converts this node to a map, inserts or replaces the value for `key`, and returns it.
  Node& set(const std::string& key, Node value);

  /// Returns the items if this node is a list, and otherwise the node itself.
  std::vector<const Node*> as_list() const;
  /// Returns a description for error messages: the quoted text, `a list`, `a map` or `nothing`.
  std::string describe() const;
};

/// Collects the errors in one file, so that they are reported together.
class Diagnostics {
 public:
  explicit Diagnostics(std::filesystem::path file) : file_(std::move(file)) {}

  /// Records `message` at the line of `node`. Ignores duplicates, and all errors after the first
  /// 50.
  void add(const Node& node, const std::string& message);
  /// Records an error for each key of `map` that is not in `allowed_keys`. `key_description`
  /// completes the message "'x' is not ...", as in `a key of the report`.
  void check_keys(const Node& map, const std::vector<std::string>& allowed_keys,
                  std::string_view key_description);
  /// Throws an InputError that lists the recorded errors by line, if there are any.
  void throw_if_any() const;

  /// Returns `file:line` for `node`.
  std::string format_location(const Node& node) const;
  const std::filesystem::path& file() const { return file_; }

 private:
  std::filesystem::path file_;
  std::vector<std::pair<int, std::string>> errors_;  // Line number and message.
};

/// Throws InputError for a syntax error or an exceeded limit. Records other errors, such as
/// duplicate keys, in `diagnostics`.
Node parse_yaml(const std::string& text, Diagnostics& diagnostics);

/// Reads and parses `diagnostics.file()`. The file name `-` means standard input.
Node read_yaml(Diagnostics& diagnostics);

std::string to_yaml(const Node& node);

}  // namespace facelab
