#pragma once

#include "experiment/plugin_spec.h"

namespace facelab {

/// A dataset card: how to read a named dataset in its original distribution format, and whom to
/// credit. See docs/data.md.
struct Card {
  /// An attribute that is computed from other attributes.
  struct DerivedAttribute {
    std::string name;
    std::string from;                           ///< A template with `{attribute}` fields.
    std::map<std::string, std::string> values;  ///< Maps an expansion of `from` to its replacement.
  };

  std::string name;
  std::filesystem::path file;
  std::string title;
  std::string label;  ///< The abbreviation used in publications.
  std::string credit;
  std::string terms;
  std::string url;                    ///< The URL of the original archive, if it is public.
  std::string download_instructions;  ///< How to obtain the dataset if it has no `url`.
  std::filesystem::path system_path;  ///< The path at which a system package installs the dataset.
  std::vector<std::string> alternative_names;  ///< Alternative file names in the data directory.
  std::string fingerprint;
  std::size_t sample_count = 0;
  std::string reader;
  Node reader_parameters;
  Fields files;  ///< Reader parameters that name files in the dataset's directory.
  std::vector<DerivedAttribute> attributes;
  /// The attributes that identify a sample. Later samples with the same values are skipped.
  std::vector<std::string> identity_attributes;
  std::string pair_file;  ///< The name of the dataset's own file for the protocol `pairs`.

  /// Returns the path of `pair_file` for the dataset at `location`: in it, in one of its
  /// subdirectories, or next to it. The path need not exist. Returns nullopt without a `pair_file`.
  std::optional<std::filesystem::path> find_pair_file(const std::filesystem::path& location) const;

  /// Returns the title, the credit and the terms of use as one string.
  std::string format_attribution() const;
};

/// Parses the card in `file`. Throws one InputError that lists all errors.
Card read_card(const std::filesystem::path& file);

/// The data directory, with the bundled cards and the user's cards in its `cards` subdirectory.
class DataDirectory {
 public:
  /// `directory` defaults to $FACELAB_DATA, or else to $XDG_DATA_HOME/facelab.
  explicit DataDirectory(const std::optional<std::filesystem::path>& directory);

  const std::filesystem::path& path() const { return path_; }
  std::vector<std::string> list_card_names() const;
  bool has_card(const std::string& name) const { return cards_.contains(name); }
  /// Reads the card called `name`. Throws InputError if there is none.
  Card load_card(const std::string& name) const;

  /// Returns the `path` parameter of the card's reader, or else the directory, archive or file
  /// named after the card, or else its system path. Returns nullopt if the dataset is not found.
  std::optional<std::filesystem::path> find_dataset(const Card& card) const;
  /// Returns the file suffix with which find_dataset() finds the download from `url`.
  static std::string get_download_suffix(std::string_view url);
  /// Returns a message with the path that was searched and instructions for obtaining the dataset.
  std::string format_not_found_message(const Card& card) const;

 private:
  std::filesystem::path path_;
  std::map<std::string, std::filesystem::path> cards_;
};

}  // namespace facelab
