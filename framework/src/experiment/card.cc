#include "experiment/card.h"

#include "experiment/values.h"
#include "facelab/files.h"
#include "facelab/text.h"
#include "sdk/io/installation.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

constexpr std::array kDataSuffixes = {"",         ".zip",   ".tar", ".tar.gz", ".tgz", ".tar.xz",
                                      ".tar.bz2", ".tar.Z", ".mat", ".npz",    ".csv"};

Card::DerivedAttribute read_derived_attribute(const Node& name, const Node& rule,
                                              Diagnostics& diagnostics) {
  Card::DerivedAttribute derived{name.text, "", {}};
  diagnostics.check_keys(rule, {"from", "values"}, "a key of an attribute");
  const Node* from = rule.find("from");
  if (from == nullptr) {
    diagnostics.add(name, "an attribute requires 'from', as in from: '{shot}'.");
  } else if (const auto text = check_value(Text("from", ""), *from, diagnostics)) {
    derived.from = text->text;
  }
  const Node* values = rule.find("values");
  const auto table =
      values != nullptr ? check_value(Filter("values", ""), *values, diagnostics) : std::nullopt;
  for (const auto& [value, sources] : table.value_or(ParameterValue()).fields.value_or(Fields())) {
    for (const std::string& source : sources) {
      if (!derived.values.emplace(source, value).second) {
        diagnostics.add(*values, fmt::format("'{}' is listed twice.", source));
      }
    }
  }
  return derived;
}

}  // namespace

std::string Card::format_attribution() const {
  return std::string(
      trim(fmt::format("{}{} {} {}", title, title.empty() ? "" : ".", credit, terms)));
}

std::optional<fs::path> Card::find_pair_file(const fs::path& location) const {
  if (pair_file.empty()) return std::nullopt;
  std::vector<fs::path> directories;
  if (fs::is_directory(location)) {
    directories.assign(fs::directory_iterator(location), {});
    std::ranges::sort(directories);
    directories.insert(directories.begin(), location);
  }
  directories.push_back((fs::absolute(location) / "..").lexically_normal());
  const auto found = std::ranges::find_if(
      directories, [&](const fs::path& directory) { return fs::exists(directory / pair_file); });
  return (found != directories.end() ? *found : directories[0]) / pair_file;
}

Card read_card(const fs::path& file) {
  Diagnostics diagnostics(file);
  const Node root = read_yaml(diagnostics);
  diagnostics.check_keys(
      root,
      {"title", "label", "credit", "terms", "url", "ask", "installed", "also_at", "fingerprint",
       "samples", "reader", "files", "attributes", "one_per", "pairs"},
      "a key of a card");
  const auto read_value = [&](const Parameter& parameter) {
    const Node* node = root.find(parameter.name);
    return (node != nullptr ? check_value(parameter, *node, diagnostics) : std::nullopt)
        .value_or(ParameterValue());
  };
  const auto read_text = [&](std::string_view key) { return read_value(Text(key, "")).text; };

  Card card;
  card.name = file.stem().string();
  card.file = file;
  card.title = read_text("title");
  card.label = read_text("label");
  card.credit = read_text("credit");
  card.terms = read_text("terms");
  card.url = read_text("url");
  card.download_instructions = read_text("ask");
  card.system_path = read_text("installed");
  if (const auto names = read_value(Names("also_at", "")).fields)
    card.alternative_names = names->front().second;
  card.pair_file = read_text("pairs");
  card.fingerprint = read_text("fingerprint");
  card.sample_count =
      static_cast<std::size_t>(parse_number(read_value(Integer("samples", "")).text).value_or(0));
  if (const auto names = read_value(Names("one_per", "")).fields)
    card.identity_attributes = names->front().second;

  card.files = read_value(Filter("files", "")).fields.value_or(Fields());
  const Node* reader = root.find("reader");
  if (reader != nullptr && reader->is_scalar()) {
    card.reader = reader->text;
  } else if (reader != nullptr && reader->keys.size() == 1) {
    card.reader = reader->keys[0].text;
    card.reader_parameters = reader->items[0];
  } else {
    diagnostics.add(
        reader != nullptr ? *reader : root,
        "a card requires exactly one reader, as in reader: {folder: {pattern: '{class}/*'}}.");
  }
  if (const Node* attributes = root.find("attributes")) {
    if (!attributes->is_map()) diagnostics.add(*attributes, "'attributes' must be a map.");
    for (std::size_t i = 0; i < attributes->keys.size(); ++i) {
      card.attributes.push_back(
          read_derived_attribute(attributes->keys[i], attributes->items[i], diagnostics));
    }
  }
  diagnostics.throw_if_any();
  return card;
}

DataDirectory::DataDirectory(const std::optional<fs::path>& directory)
    : path_(fs::absolute(directory.value_or(get_default_data_directory())).lexically_normal()) {
  for (const fs::path& card_directory :
       {get_installation_root() / "share/facelab/datasets", path_ / "cards"}) {
    std::error_code ignored_error;
    for (const fs::directory_entry& entry : fs::directory_iterator(card_directory, ignored_error)) {
      if (entry.path().extension() == ".yaml") cards_[entry.path().stem().string()] = entry.path();
    }
  }
}

std::vector<std::string> DataDirectory::list_card_names() const {
  std::vector<std::string> names;
  names.reserve(cards_.size());
  for (const auto& [name, file] : cards_) names.push_back(name);
  return names;
}

Card DataDirectory::load_card(const std::string& name) const {
  if (!has_card(name)) {
    refuse("there is no dataset named '{}'.{} Known: {}.", name,
           format_suggestion(name, list_card_names()), join(list_card_names()));
  }
  return read_card(cards_.at(name));
}

std::optional<fs::path> DataDirectory::find_dataset(const Card& card) const {
  if (const Node* path_node = card.reader_parameters.find("path"))
    return card.file.parent_path() / path_node->text;
  for (const char* suffix : kDataSuffixes) {
    fs::path path = path_ / (card.name + suffix);
    if (fs::exists(path)) return path;
  }
  for (const std::string& name : card.alternative_names) {
    if (fs::exists(path_ / name)) return path_ / name;
  }
  if (fs::exists(card.system_path)) return card.system_path;
  return std::nullopt;
}

std::string DataDirectory::get_download_suffix(std::string_view url) {
  const auto found = std::find_if(kDataSuffixes.begin() + 1, kDataSuffixes.end(),
                                  [&](const char* suffix) { return url.ends_with(suffix); });
  // The archive format is detected from the content.
  return found != kDataSuffixes.end() ? *found : ".zip";
}

std::string DataDirectory::format_not_found_message(const Card& card) const {
  return fmt::format(
      "'{0}' was not found at {1}, as a directory or an archive ({0}.zip, {0}.tar.gz). {2} To "
      "search another directory, pass --data-dir or set FACELAB_DATA.",
      card.name, (path_ / card.name).string(),
      card.url.empty() ? card.download_instructions + " Copy it there unmodified."
                       : fmt::format("Get it with 'facelab fetch {}'.", card.name));
}

}  // namespace facelab
