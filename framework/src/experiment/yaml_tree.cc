#include "experiment/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "experiment/literals.h"
#include "facelab/error.h"
#include "facelab/files.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxYamlBytes = 1 << 20;
constexpr std::size_t kMaxYamlDepth = 32;
constexpr std::size_t kMaxYamlNodes = 200'000;
constexpr std::size_t kMaxDiagnostics = 50;

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Node root;
  int last_line = 1;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node null = create_node(Node::Type::kNull, mark);
    // yaml-cpp marks an absent value with the position of the next token.
    if (!stack_.empty() && !stack_.back().node.items.empty()) {
      null.line = stack_.back().node.items.back().line;
    }
    attach_node(std::move(null), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = create_node(Node::Type::kScalar, mark);
    node.text = decode_text(value, diagnostics_.file().string());
    attach_node(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    last_line = mark.line + 1;
    if (!anchors_.contains(anchor)) throw_error("this alias refers to a value that contains it");
    count_nodes(anchors_.at(anchor), stack_.size());
    attach_node(anchors_.at(anchor), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    stack_.push_back({create_node(Node::Type::kList, mark), anchor});
    if (tag == kTupleTag) stack_.back().node.text = tag;
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    stack_.push_back({create_node(Node::Type::kMap, mark), anchor});
  }
  void OnSequenceEnd() override { close_collection(); }
  void OnMapEnd() override { close_collection(); }

  [[noreturn]] void throw_error(std::string_view message) const {
    refuse("{}:{}: {}.", diagnostics_.file().string(), last_line, message);
  }

 private:
  struct OpenCollection {
    Node node;
    YAML::anchor_t anchor;
  };

  /// Enforces the size and depth limits. A long scalar counts as several nodes, so that aliases
  /// cannot multiply its size without limit.
  void count_nodes(const Node& node, std::size_t depth) {
    node_count_ += 1 + node.text.size() / 64;
    if (node_count_ > kMaxYamlNodes) {
      throw_error(fmt::format("with its aliases expanded, the file exceeds the limit of {} values",
                              kMaxYamlNodes));
    }
    if (depth > kMaxYamlDepth) {
      throw_error(fmt::format("the nesting exceeds the limit of {} levels", kMaxYamlDepth));
    }
    for (const Node& child : node.keys) count_nodes(child, depth + 1);
    for (const Node& child : node.items) count_nodes(child, depth + 1);
  }

  Node create_node(Node::Type type, const YAML::Mark& mark) {
    last_line = mark.line + 1;
    Node node{.type = type, .line = last_line};
    count_nodes(node, stack_.size());
    return node;
  }

  void close_collection() {
    OpenCollection top = std::move(stack_.back());
    stack_.pop_back();
    if (top.node.is_map()) build_map(top.node);
    attach_node(std::move(top.node), top.anchor);
  }

  void attach_node(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (!stack_.empty()) {
      stack_.back().node.items.push_back(std::move(node));
    } else if (root.is_null()) {
      root = std::move(node);
    } else if (!node.is_null()) {
      diagnostics_.add(node, "a second document starts here. Remove the '---', or use two files.");
    }
  }

  /// Converts the alternating keys and values in `map.items` to a map.
  void build_map(Node& map) {
    std::vector<Node> keys_and_values = std::exchange(map.items, {});
    std::set<std::string> seen;
    const auto try_insert = [&](Node key, Node value) {
      if (!seen.insert(key.text).second) return false;
      map.keys.push_back(std::move(key));
      map.items.push_back(std::move(value));
      return true;
    };
    std::vector<const Node*> merge_sources;
    for (std::size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
      const Node& key = keys_and_values[i];
      if (!key.is_scalar()) {
        diagnostics_.add(
            key, fmt::format(
                     "a key must be a name, not {}. Put quotes around text that contains {{ or [.",
                     key.describe()));
      } else if (key.text == "<<") {
        std::ranges::copy(keys_and_values[i + 1].as_list(), std::back_inserter(merge_sources));
      } else if (!try_insert(key, std::move(keys_and_values[i + 1]))) {
        diagnostics_.add(key, fmt::format("the key '{}' is repeated. Keep one.", key.text));
      }
    }
    for (const Node* source : merge_sources) {
      if (!source->is_map()) diagnostics_.add(*source, "'<<' takes a map, or a list of maps.");
      for (std::size_t i = 0; i < source->keys.size(); ++i)
        try_insert(source->keys[i], source->items[i]);
    }
  }

  Diagnostics& diagnostics_;
  std::vector<OpenCollection> stack_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t node_count_ = 0;
};

std::string read_standard_input() {
  std::string text(kMaxYamlBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), stdin));
  if (text.size() > kMaxYamlBytes)
    refuse("the experiment exceeds the limit of {} bytes.", kMaxYamlBytes);
  return text;
}

void emit_yaml(YAML::Emitter& emitter, const Node& node, int depth) {
  if (node.is_null()) {
    emitter << YAML::Null;
  } else if (node.is_scalar()) {
    emitter << node.text;
  } else {
    if (depth >= 3 || (node.is_list() && std::ranges::all_of(node.items, &Node::is_scalar))) {
      emitter << YAML::Flow;
    }
    emitter << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (std::size_t i = 0; i < node.items.size(); ++i) {
      if (node.is_map()) emitter << YAML::Key << node.keys[i].text << YAML::Value;
      emit_yaml(emitter, node.items[i], depth + 1);
    }
    emitter << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

Node& Node::set(const std::string& key, Node value) {
  type = Type::kMap;
  if (value.line == 0) value.line = line;
  if (Node* existing = find(key)) return *existing = std::move(value);
  keys.push_back({.type = Type::kScalar, .text = key, .line = value.line});
  return items.emplace_back(std::move(value));
}

std::vector<const Node*> Node::as_list() const {
  if (!is_list()) return {this};
  std::vector<const Node*> list;
  list.reserve(items.size());
  for (const Node& item : items) list.push_back(&item);
  return list;
}

std::string Node::describe() const {
  if (is_scalar()) return "'" + text + "'";
  return is_list() ? "a list" : is_map() ? "a map" : "nothing";
}

std::string Diagnostics::format_location(const Node& node) const {
  return fmt::format("{}:{}", file_.string(), std::max(node.line, 1));
}

void Diagnostics::add(const Node& node, const std::string& message) {
  std::pair error(node.line, format_location(node) + ": " + message);
  if (errors_.size() < kMaxDiagnostics && !std::ranges::contains(errors_, error)) {
    errors_.push_back(std::move(error));
  }
}

void Diagnostics::check_keys(const Node& map, const std::vector<std::string>& allowed_keys,
                             std::string_view key_description) {
  for (const Node& key : map.keys) {
    if (std::ranges::contains(allowed_keys, key.text)) continue;
    const bool lacks_space = key.text.find_first_of(":=") != std::string::npos;
    add(key, fmt::format("'{}' is not {}.{} Allowed: {}.", key.text, key_description,
                         lacks_space ? " Write 'name: value', with a space after the colon."
                                     : format_suggestion(key.text, allowed_keys),
                         join(allowed_keys)));
  }
}

void Diagnostics::throw_if_any() const {
  if (errors_.empty()) return;
  auto sorted = errors_;
  std::ranges::stable_sort(sorted, {}, &std::pair<int, std::string>::first);
  std::vector<std::string> lines;
  lines.reserve(sorted.size());
  for (auto& [line, message] : sorted) lines.push_back(std::move(message));
  throw InputError(join(lines, "\n"));
}

Node parse_yaml(const std::string& text, Diagnostics& diagnostics) {
  // yaml-cpp accepts an unterminated quote at the end of the file, but not at a document end
  // marker.
  std::istringstream stream(text + "\n...\n");
  TreeBuilder builder(diagnostics);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
      builder.throw_error("a quote that opens on this line, or a later one, is never closed");
    }
    const std::vector<std::string> lines = split(text, '\n');
    builder.last_line = std::clamp(error.mark.line + 1, 1, std::max<int>(lines.size(), 1));
    const bool has_tab = std::ranges::any_of(lines, [](const std::string& line) {
      return line.find('\t') < line.find_first_not_of(" \t");
    });
    builder.throw_error(fmt::format(
        "this is not valid YAML ({}). {}", error.msg,
        has_tab                   ? "Indent with spaces, not tabs"
        : text.contains("\u00a0") ? "The file has no-break spaces; replace them with plain ones"
                                  : "Check the indentation and the brackets up to here, and put "
                                    "quotes around text that contains { or *"));
  }
  return std::move(builder.root);
}

Node read_yaml(Diagnostics& diagnostics) {
  const std::filesystem::path& file = diagnostics.file();
  std::string text = decode_text(
      file == "-" ? read_standard_input() : read_file(file, kMaxYamlBytes), file.string());
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
  return parse_yaml(text, diagnostics);
}

std::string to_yaml(const Node& node) {
  YAML::Emitter emitter;
  emit_yaml(emitter, node, 0);
  return std::string(emitter.c_str()) + "\n";
}

}  // namespace facelab
