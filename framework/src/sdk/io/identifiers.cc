#include "facelab/identifiers.h"

#include <algorithm>
#include <set>

#include "facelab/text.h"

namespace facelab {
namespace {

/// Returns the lowercase words of `name`, split at separators and at camelCase boundaries.
std::vector<std::string> split_words(std::string_view name) {
  std::string spaced;
  char previous = ' ';
  for (const char character : name) {
    if (previous >= 'a' && previous <= 'z' && character >= 'A' && character <= 'Z') spaced += ' ';
    spaced += std::string_view("_-.#()[]").contains(character) ? ' ' : character;
    previous = character;
  }
  std::vector<std::string> words = split(to_lowercase(spaced), ' ');
  std::erase(words, "");
  return words;
}

}  // namespace

bool is_identifier_name(std::string_view name) {
  static const std::set<std::string> entities = {
      "animal", "donor",  "individual", "mouse",   "name",     "participant", "patient",
      "person", "sample", "speaker",    "subject", "specimen", "subj",        "user"};
  static const std::set<std::string> suffixes = {"code", "id", "idx", "index", "name",
                                                 "nbr",  "no", "nr",  "num",   "number"};
  static const std::set<std::string> final_words = {
      "caseid", "eid", "rid", "id", "identifier", "ids", "mrn", "pid", "ptid", "usubjid", "uuid"};
  const std::vector<std::string> words = split_words(name);
  if (words.empty()) return false;
  if (final_words.contains(words.back())) return true;
  const std::string& first = words[0];
  if (words.size() == 2 && first == "id") return entities.contains(words[1]);
  // By itself, `case` is more often the opposite of `control`.
  const bool starts_with_entity =
      (first == "case" && words.size() > 1) || entities.contains(first) ||
      (first.ends_with("id") && entities.contains(first.substr(0, first.size() - 2)));
  return starts_with_entity &&
         std::all_of(words.begin() + 1, words.end(),
                     [](const std::string& word) { return suffixes.contains(word); });
}

}  // namespace facelab
