#include "experiment/protocol/pair_file.h"

#include <set>

#include "common/path_index.h"
#include "common/support/csv.h"
#include "experiment/protocol/pair_sampling.h"
#include "facelab/error.h"
#include "facelab/files.h"
#include "facelab/sheet.h"
#include "facelab/text.h"

namespace facelab {
namespace {

struct ListedPair {
  std::size_t line;
  std::uint32_t reference;
  std::uint32_t probe;
  bool is_genuine;
  std::uint32_t fold = 0;
};

std::optional<Index> parse_unsigned(std::string_view text) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Finds samples by path or, as LFW's file names them, by class and number.
class SampleFinder {
 public:
  explicit SampleFinder(const DatasetMetadata& metadata) : metadata_(metadata) {
    for (Index i = 0; i < metadata.size(); ++i) {
      const std::string& name = metadata.sample_metadata[i].name;
      paths_.add(std::string(trim(name)), i);
      const std::string stem = std::filesystem::path(name).stem();
      if (const auto number = parse_unsigned(stem.substr(stem.find_last_not_of("0123456789") + 1)))
        indices_by_number_[{metadata.classes[metadata.labels[i]], *number}].push_back(i);
    }
  }

  bool contains(const std::string& path) const { return !paths_.find_matches(path).empty(); }

  std::uint32_t find_by_path(const std::string& path, const std::string& location) const {
    return require_one(paths_.find_matches(path), fmt::format("sample '{}'", path), location);
  }

  /// `number` ends the file's name, as 4 does in Abel_Pacheco_0004.jpg.
  std::uint32_t find_by_number(const std::string& class_name, const std::string& number,
                               const std::string& location) const {
    const std::optional<Index> value = parse_unsigned(number);
    if (!value) refuse("{}: '{}' is not the number of an image.", location, number);
    const auto found = indices_by_number_.find({normalize_unicode(class_name), *value});
    return require_one(
        found != indices_by_number_.end() ? found->second : std::vector<std::size_t>(),
        fmt::format("image {} of '{}'", *value, class_name), location);
  }

 private:
  std::uint32_t require_one(const std::vector<std::size_t>& matches, const std::string& description,
                            const std::string& location) const {
    if (matches.size() == 1) return matches[0];
    if (!matches.empty()) {
      refuse("{}: {} is ambiguous: it matches {} and {}.", location, description,
             metadata_.sample_metadata[matches[0]].name,
             metadata_.sample_metadata[matches[1]].name);
    }
    refuse("{}: the dataset has no {}, and a pair is never dropped.{}", location, description,
           metadata_.no_face_names.empty()
               ? ""
               : fmt::format(" No face was found in {}; 'no_face: center-crop' keeps such images.",
                             join_truncated(metadata_.no_face_names, 3)));
  }

  const DatasetMetadata& metadata_;
  PathIndex paths_;
  std::map<std::pair<std::string, Index>, std::vector<std::size_t>> indices_by_number_;
};

/// Splits a line of LFW's file, which has tabs unless an editor or a spreadsheet has saved it.
std::vector<std::string> split_lfw_line(std::string_view line) {
  line = trim(line);
  const std::size_t separator = line.contains('\t') ? line.find('\t') : line.find_first_of(",;");
  std::vector<std::string> fields;
  for (const std::string& field :
       split(line, separator != std::string_view::npos ? line[separator] : ' ')) {
    if (!trim(field).empty()) fields.emplace_back(trim(field));
  }
  return fields;
}

using NumberedLines = std::vector<std::pair<std::size_t, std::vector<std::string>>>;

/// Returns the numbers and fields of the lines that are not blank, or nothing unless the first has
/// one or two integers, as in LFW's files.
NumberedLines read_lfw_lines(std::string_view text) {
  NumberedLines lines;
  for (std::size_t number = 0; const std::string_view line : split_lines(text)) {
    std::vector<std::string> fields = split_lfw_line(line);
    ++number;
    if (fields.empty() || fields[0].starts_with('#')) continue;
    const auto is_integer = [](const std::string& field) {
      return parse_unsigned(field).has_value();
    };
    if (lines.empty() && (fields.size() > 2 || !std::ranges::all_of(fields, is_integer))) break;
    lines.emplace_back(number, std::move(fields));
  }
  return lines;
}

/// The first line has the number of folds, which a development set omits, and N. Each fold then has
/// N lines `name i j` and N lines `name1 i name2 j`.
std::vector<ListedPair> parse_lfw_pairs(const NumberedLines& lines, const std::string& source,
                                        const SampleFinder& finder) {
  const auto& [header_line, header] = lines[0];
  const Index fold_count = header.size() == 2 ? std::stoull(header[0]) : 1;
  const Index half_size = std::stoull(header.back());
  if (fold_count == 0 || half_size == 0 || std::max(fold_count, half_size) > kMaxPairCount)
    refuse("{}:{}: the counts of folds and pairs must be from 1 to {}.", source, header_line,
           kMaxPairCount);
  const Index pair_count = 2 * half_size * fold_count;
  std::vector<ListedPair> pairs;
  for (const auto& [line, fields] : std::span(lines).subspan(1)) {
    const std::string location = fmt::format("{}:{}", source, line);
    if (pairs.size() == pair_count)
      refuse("{}: line {} declares only {}.", location, header_line, pluralize(pair_count, "pair"));
    const bool is_genuine = pairs.size() / half_size % 2 == 0;
    if (fields.size() != (is_genuine ? 3 : 4) || (!is_genuine && fields[0] == fields[2])) {
      refuse("{}: expected {}, since each fold has {} of each kind; got '{}'.", location,
             is_genuine ? "a genuine pair, 'name i j'" : "an impostor pair, 'name1 i name2 j'",
             half_size, join(fields, " "));
    }
    pairs.push_back({line, finder.find_by_number(fields[0], fields[1], location),
                     finder.find_by_number(fields[is_genuine ? 0 : 2], fields.back(), location),
                     is_genuine, static_cast<std::uint32_t>(pairs.size() / (2 * half_size))});
  }
  if (pairs.size() < pair_count) {
    refuse("{}:{}: the file ends after {} of the {} that line {} declares.", source,
           lines.back().first, pairs.size(), pluralize(pair_count, "pair"), header_line);
  }
  return pairs;
}

std::optional<bool> parse_pair_label(const std::string& cell) {
  static const std::map<std::string, bool> words = {
      {"true", true}, {"false", false},     {"yes", true},     {"no", false},
      {"same", true}, {"different", false}, {"genuine", true}, {"impostor", false}};
  if (const auto word = words.find(to_lowercase(cell)); word != words.end()) return word->second;
  const std::optional<double> number = parse_decimal(cell);
  return number == 1 || number == 0 || number == -1 ? std::optional(number == 1) : std::nullopt;
}

/// The columns of a table of pairs.
struct PairColumns {
  /// Extracts the header of `sheet`, if it has one.
  PairColumns(Sheet& sheet, const SampleFinder& finder) {
    if (sheet.width() < 3) {
      refuse(
          "{}:{}: expected the columns file, file, label and optionally fold, or LFW's first line, "
          "as in '10 300'.",
          sheet.source, sheet.rows[0].line);
    }
    if (!sheet.rows[0].is_zero_based_sequence() &&
        std::ranges::any_of(sheet.rows[0].cells, [&](const std::string& cell) {
          return has_image_extension(cell) || finder.contains(cell) || parse_decimal(cell);
        })) {
      if (sheet.width() > 4) {
        refuse("{}:{}: {} columns need a header that names first, second, label and fold.",
               sheet.source, sheet.rows[0].line, sheet.width());
      }
      if (sheet.width() == 4) fold = 3;
      return;
    }
    // A header may name both files alike, which extract_header() refuses.
    std::vector<std::string>& names = sheet.rows[0].cells;
    if (names[0] == names[1]) names[1] += "_2";
    sheet.extract_header();
    fold = sheet.find_column({"fold", "split", "set"});
    const std::array named_columns = {sheet.find_column({"first", "reference", "gallery"}),
                                      sheet.find_column({"second", "probe"}),
                                      sheet.find_column({"label", "is_genuine", "genuine", "same",
                                                         "is_same", "issame", "match"})};
    // A column with none of those names is the leftmost that remains. An unnamed one is an index.
    std::size_t next = 0;
    const auto resolve = [&](std::optional<std::size_t> column) {
      for (; !column && next < sheet.width(); ++next) {
        if (next != fold && !sheet.header[next].empty() &&
            !std::ranges::contains(named_columns, next))
          column = next;
      }
      if (!column)
        refuse(
            "{}: the header must name two columns of files and one of labels, as in first, second, "
            "label.",
            sheet.source);
      return *column;
    };
    reference = resolve(named_columns[0]);
    probe = resolve(named_columns[1]);
    label = resolve(named_columns[2]);
  }

  std::size_t reference = 0;
  std::size_t probe = 1;
  std::size_t label = 2;
  std::optional<std::size_t> fold;
};

/// The folds are numbered in the natural order of their names.
std::vector<ListedPair> parse_pair_table(Sheet sheet, const SampleFinder& finder) {
  const PairColumns columns(sheet, finder);
  const auto get_fold_name = [&](const Sheet::Row& row) {
    return columns.fold ? row.cells[*columns.fold] : "1";
  };
  std::map<std::string, std::uint32_t, decltype(&natural_less)> folds(natural_less);
  for (const Sheet::Row& row : sheet.rows) folds[get_fold_name(row)];
  for (std::uint32_t index = 0; auto& [name, fold] : folds) fold = index++;
  std::vector<ListedPair> pairs;
  for (const Sheet::Row& row : sheet.rows) {
    const std::string location = fmt::format("{}:{}", sheet.source, row.line);
    const std::optional<bool> label = parse_pair_label(row.cells[columns.label]);
    if (!label) {
      refuse(
          "{}: the label must be 1 for one identity or 0 for two; got '{}'. It is the third "
          "column, unless a header names first, second and label.",
          location, row.cells[columns.label]);
    }
    if (get_fold_name(row).empty()) refuse("{}: the fold is missing.", location);
    pairs.push_back({row.line,
                     finder.find_by_path(unescape_formula(row.cells[columns.reference]), location),
                     finder.find_by_path(unescape_formula(row.cells[columns.probe]), location),
                     *label, folds.at(get_fold_name(row))});
  }
  return pairs;
}

Sheet parse_pair_sheet(const std::string& text, const std::string& source) {
  try {
    return parse_sheet(text, source);
  } catch (const InputError& error) {
    refuse("{} A file in LFW's format must start with a line such as '10 300'.", error.what());
  }
}

/// Assigns the pairs of each label to the folds in turn, in an order that ignores the file's.
void distribute_pairs(std::vector<ListedPair>& pairs, Index fold_count) {
  std::ranges::stable_sort(pairs, {}, [](const ListedPair& pair) {
    return std::tuple(pair.is_genuine, pair.reference, pair.probe);
  });
  std::array<Index, 2> counts{};  // By label.
  for (ListedPair& pair : pairs) pair.fold = counts.at(pair.is_genuine ? 1 : 0)++ % fold_count;
}

void check_disjoint_identities(const std::vector<ListedPair>& pairs,
                               const DatasetMetadata& metadata, const std::string& source,
                               const char* remedy) {
  std::vector<const ListedPair*> first_pairs(metadata.classes.size());
  for (const ListedPair& pair : pairs) {
    for (const Index label : {metadata.labels[pair.reference], metadata.labels[pair.probe]}) {
      if (first_pairs[label] == nullptr) first_pairs[label] = &pair;
      if (first_pairs[label]->fold == pair.fold) continue;
      refuse(
          "{}:{}: '{}' is in fold {} here, and in fold {} on line {}, so a fitted method would be "
          "tested on an identity that it was fitted to. {}, or use only the method 'none' with "
          "fixed steps.",
          source, pair.line, metadata.classes[label], pair.fold + 1, first_pairs[label]->fold + 1,
          first_pairs[label]->line, remedy);
    }
  }
}

/// A dataset in which every sample is its own class has no identities to contradict.
std::string describe_contradictions(const std::vector<ListedPair>& pairs,
                                    const DatasetMetadata& metadata) {
  std::set<std::size_t> lines;
  for (const ListedPair& pair : pairs) {
    if (pair.is_genuine != (metadata.labels[pair.reference] == metadata.labels[pair.probe]))
      lines.insert(pair.line);
  }
  if (lines.empty() || metadata.classes.size() == metadata.size()) return "";
  return fmt::format(
      "the labels of {} of {} contradict the dataset's classes, first on line {}; the labels are "
      "used",
      lines.size(), pluralize(pairs.size(), "pair"), *lines.begin());
}

}  // namespace

std::vector<PairList> read_pair_file(const std::filesystem::path& file, const SplitRequest& request,
                                     std::optional<Index> fold_count, std::string& note) {
  const std::string source = file.string();
  const std::string text = decode_text(read_decompressed(file), source);
  const SampleFinder finder(request.metadata);
  const NumberedLines lfw_lines = read_lfw_lines(text);
  std::vector<ListedPair> pairs = lfw_lines.empty()
                                      ? parse_pair_table(parse_pair_sheet(text, source), finder)
                                      : parse_lfw_pairs(lfw_lines, source, finder);
  const Index listed_fold_count = std::ranges::max(pairs, {}, &ListedPair::fold).fold + 1;
  if (listed_fold_count > kMaxPairFoldCount)
    refuse("{}: {} folds exceed the limit of {}.", source, listed_fold_count, kMaxPairFoldCount);
  const bool lists_folds = listed_fold_count > 1;
  if (lists_folds && fold_count.value_or(listed_fold_count) != listed_fold_count)
    refuse("'folds' is {}, but {} has {}.", fold_count.value_or(0), source, listed_fold_count);
  const Index genuine_count = std::ranges::count_if(pairs, &ListedPair::is_genuine);
  std::vector<PairList> folds(
      lists_folds
          ? listed_fold_count
          : fold_count.value_or(std::clamp<Index>(
                std::min(genuine_count, pairs.size() - genuine_count), 2, kDefaultPairFoldCount)));
  if (!lists_folds) distribute_pairs(pairs, folds.size());
  if (request.has_fitted_pipeline) {
    check_disjoint_identities(pairs, request.metadata, source,
                              lists_folds
                                  ? "Keep each identity in one fold"
                                  : "Add a column 'fold' that keeps each identity in one fold");
  }
  for (const ListedPair& pair : pairs)
    folds[pair.fold].add(pair.reference, pair.probe, pair.is_genuine);
  for (Index k = 0; k < folds.size(); ++k) {
    for (const bool is_genuine : {true, false}) {
      if (!std::ranges::contains(folds[k].is_genuine, is_genuine))
        refuse("{}: fold {} of {} has no {} pair.", source, k + 1, folds.size(),
               is_genuine ? "genuine" : "impostor");
    }
  }
  note = describe_contradictions(pairs, request.metadata);
  return folds;
}

}  // namespace facelab
