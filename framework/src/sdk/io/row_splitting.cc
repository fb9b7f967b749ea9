#include "sdk/io/row_splitting.h"

#include <csv.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdint>
#include <numeric>

#include "facelab/huge_pages.h"
#include "facelab/parallel.h"
#include "facelab/text.h"
#include "facelab/types.h"

namespace facelab {
namespace {

using CellSpan = std::span<std::string_view>;

constexpr std::string_view kUtf8NoBreakSpace = "\u00a0";

FACELAB_VECTORIZED std::uint32_t count_occurrences(char target, std::string_view text) {
  std::uint32_t count = 0;
  for (const char character : text) count += character == target ? 1 : 0;
  return count;
}

FACELAB_VECTORIZED std::uint32_t count_whitespace_runs(std::string_view text) {
  const auto is_blank = [](char character) {
    return character == ' ' || character == '\t' ? 1U : 0U;
  };
  std::uint32_t count = 0;
  for (std::size_t i = 1; i < text.size(); ++i)
    count += is_blank(text[i]) & (1 - is_blank(text[i - 1]));
  return count;
}

/// Allocates `count` uninitialized elements, which `sheet` owns. Pages use no physical memory until
/// they are written.
template <class T>
T* allocate_storage(SheetView& sheet, std::size_t count) {
  void* memory = ::operator new(count * sizeof(T));
  sheet.storage.emplace_back(memory, [](void* block) { ::operator delete(block); });
  prefer_huge_pages(memory, count * sizeof(T));
  return static_cast<T*>(memory);
}

/// Splits one row into cells. `cells` must have capacity for all of them, and `text_buffer` for a
/// copy of the row's text.
class RowSplitter {
 public:
  RowSplitter(char delimiter, std::string_view* cells, char* text_buffer)
      : delimiter_(delimiter), begin_(cells), end_(cells), text_buffer_(text_buffer) {}

  /// Returns nullopt if `text` has a misplaced or unclosed quote.
  std::optional<CellSpan> split(std::string_view text) {
    const bool has_tabs = text.contains('\t');
    if (text.contains('"') || text.contains(kUtf8NoBreakSpace) || (has_tabs && delimiter_ == ' ')) {
      if (!split_quoted(std::string(text))) return std::nullopt;
    } else {
      split_unquoted(text,
                     (has_tabs && delimiter_ != '\t') || (text.contains(' ') && delimiter_ != ' '));
    }
    return CellSpan(begin_, end_);
  }

 private:
  void add_cell(std::string_view cell) {
    if (!cell.empty() || delimiter_ != ' ') std::construct_at(end_++, cell);
  }

  /// Fast path for a row that needs no unescaping, so that its cells are substrings of `text`.
  void split_unquoted(std::string_view text, bool is_padded) {
    for (std::size_t start = 0; start <= text.size();) {
      const std::size_t end = std::min(text.find(delimiter_, start), text.size());
      const std::string_view cell(text.data() + start, end - start);
      add_cell(is_padded ? trim(cell) : cell);
      start = end + 1;
    }
  }

  /// Parses `text` with libcsv, and copies the cells to the text buffer. Returns false on an error.
  bool split_quoted(std::string text) {
    if (delimiter_ == ' ') std::ranges::replace(text, '\t', ' ');
    has_no_break_spaces_ = text.contains(kUtf8NoBreakSpace);
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> guard(&parser, csv_free);
    csv_set_delim(&parser, delimiter_);
    return csv_parse(&parser, text.data(), text.size(), on_cell, nullptr, this) == text.size() &&
           csv_fini(&parser, on_cell, nullptr, this) == 0;
  }

  static void on_cell(void* data, std::size_t size, void* splitter) {
    auto& self = *static_cast<RowSplitter*>(splitter);
    const std::string_view cell = trim({static_cast<const char*>(data), size});
    char* const start = self.text_buffer_;
    self.text_buffer_ = self.has_no_break_spaces_
                            ? boost::replace_all_copy(start, cell, kUtf8NoBreakSpace, " ")
                            : std::ranges::copy(cell, start).out;
    self.add_cell({start, self.text_buffer_});
  }

  char delimiter_;
  std::string_view* begin_;
  std::string_view* end_;
  char* text_buffer_;
  bool has_no_break_spaces_ = false;
};

}  // namespace

std::vector<RowText> find_rows(std::string_view text) {
  const bool has_quotes = text.contains('"');
  const std::vector<std::string_view> lines = split_lines(text);
  std::vector<RowText> rows;
  rows.reserve(lines.size());
  bool is_inside_quotes = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_inside_quotes) {
      rows.back().text = {rows.back().text.begin(), lines[i].end()};
    } else if (!trim(lines[i]).empty()) {
      rows.push_back({i + 1, lines[i]});
    }
    // A quote within a quoted cell is doubled, so an odd count means that a quoted cell starts or
    // ends on this line.
    if (has_quotes && count_occurrences('"', lines[i]) % 2 == 1)
      is_inside_quotes = !is_inside_quotes;
  }
  return rows;
}

std::optional<std::size_t> split_rows(std::span<const RowText> row_texts, SheetView& sheet) {
  if (row_texts.empty()) return std::nullopt;
  // All cells are in one allocation, in which each row has capacity for its maximum cell count.
  std::vector<std::size_t> cell_offsets(row_texts.size() + 1);
  parallel_for_chunked(row_texts.size(), [&](std::size_t i) {
    const std::string_view text = row_texts[i].text;
    cell_offsets[i + 1] = 1 + (sheet.delimiter == ' ' ? count_whitespace_runs(text)
                                                      : count_occurrences(sheet.delimiter, text));
  });
  std::partial_sum(cell_offsets.begin(), cell_offsets.end(), cell_offsets.begin());
  auto* const cells = allocate_storage<std::string_view>(sheet, cell_offsets.back());
  const char* const text_begin = row_texts.front().text.data();
  char* const text_buffer = allocate_storage<char>(sheet, row_texts.back().text.end() - text_begin);

  std::vector<std::optional<CellSpan>> rows(row_texts.size());
  parallel_for_chunked(row_texts.size(), [&](std::size_t i) {
    const std::string_view text = row_texts[i].text;
    rows[i] = RowSplitter(sheet.delimiter, cells + cell_offsets[i],
                          text_buffer + (text.data() - text_begin))
                  .split(text);
  });
  sheet.rows.reserve(row_texts.size());
  for (std::size_t i = 0; i < row_texts.size(); ++i) {
    const std::optional<CellSpan>& row = rows[i];
    if (!row) return row_texts[i].line;
    if (!std::ranges::all_of(*row, &std::string_view::empty))
      sheet.rows.push_back({row_texts[i].line, *row});
  }
  return std::nullopt;
}

}  // namespace facelab
