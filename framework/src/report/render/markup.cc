#include "report/render/markup.h"

#include <fmt/format.h>
#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "common/support/console.h"
#include "facelab/text.h"

namespace facelab {
namespace {

std::string escape_markdown(std::string_view text) {
  return escape_text(text, {{'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}}, "\\`*_[]|#~$");
}

std::string format_plain_entry(const Table::Value& value) {
  return value.mean + (value.standard_deviation.empty() ? "" : " ± " + value.standard_deviation) +
         value.test_marker + (value.is_partial ? "‡" : "") +
         (value.annotation.empty() ? "" : " " + value.annotation);
}

/// Returns the escaped body rows, with the best values between `best_prefix` and `best_suffix`. A
/// group heading is a row with one field.
std::vector<CsvRow> format_body_rows(const Table& table,
                                     std::string (*escape_field)(std::string_view),
                                     std::string_view best_prefix, std::string_view best_suffix) {
  std::vector<CsvRow> rows;
  std::string group_heading;
  for (const Table::Row& table_row : table.rows) {
    if (std::exchange(group_heading, table_row.group_heading) != table_row.group_heading)
      rows.push_back({escape_field(group_heading)});
    CsvRow& row = rows.emplace_back(1, escape_field(table_row.name));
    for (const Table::Value& value : table_row.values) {
      row.push_back(value.is_best
                        ? fmt::format("{}{}{}", best_prefix,
                                      escape_field(format_plain_entry(value)), best_suffix)
                        : escape_field(format_plain_entry(value)));
    }
  }
  return rows;
}

}  // namespace

std::string escape_text(std::string_view text, const std::map<char, std::string_view>& replacements,
                        std::string_view backslash_escaped) {
  std::string result;
  for (const char c : text) {
    if (replacements.contains(c)) {
      result += replacements.at(c);
    } else if (static_cast<unsigned char>(c) < ' ') {
      result += ' ';
    } else {
      if (backslash_escaped.contains(c)) result += '\\';
      result += c;
    }
  }
  return result;
}

std::vector<HeaderCell> merge_header_cells(const Table& table, std::size_t level, std::size_t first,
                                           std::size_t end) {
  std::vector<HeaderCell> cells;
  for (std::size_t column = first; column < end; ++column) {
    const auto equals_previous_column = [column](const std::vector<std::string>& row) {
      return row[column] == row[column - 1];
    };
    const bool extends_previous_cell =
        column > first && level + 1 < table.header_rows.size() &&
        std::ranges::all_of(std::span(table.header_rows).first(level + 1), equals_previous_column);
    if (!extends_previous_cell) cells.push_back({table.header_rows[level][column], column, 0});
    ++cells.back().span;
  }
  return cells;
}

std::string escape_html(std::string_view text) {
  return escape_text(text,
                     {{'<', "&lt;"},
                      {'>', "&gt;"},
                      {'&', "&amp;"},
                      {'"', "&quot;"},
                      {'\'', "&#39;"},
                      {'\n', "\n"}},
                     "");
}

std::string to_markdown(const Table& table) {
  // Markdown allows one header row, so each column's headings are joined.
  CsvRow header = {escape_markdown(table.stub_heading)};
  for (std::size_t column = 0; column < table.column_count(); ++column) {
    std::vector<std::string> parts;
    for (const std::vector<std::string>& row : table.header_rows)
      parts.push_back(escape_markdown(row[column]));
    std::erase(parts, "");
    header.push_back(join(parts, "<br>"));
  }
  std::string text =
      fmt::format("### {}\n\n| {} |\n| :-- | {} |\n", escape_markdown(table.title),
                  join(header, " | "), join(CsvRow(table.column_count(), "--:"), " | "));
  for (const CsvRow& row : format_body_rows(table, escape_markdown, "**", "**")) {
    text += row.size() == 1 ? "| *" + row[0] + "* |\n" : "| " + join(row, " | ") + " |\n";
  }
  return text + "\n" + escape_markdown(table.caption) + "\n";
}

std::string to_html(const Table& table) {
  std::string html = "<div class=scroll><table class=numbers>\n<thead>";
  for (std::size_t level = 0; level < table.header_rows.size(); ++level) {
    const bool is_last = level + 1 == table.header_rows.size();
    html += "<tr><th>" + escape_html(is_last ? table.stub_heading : "");
    for (const auto& [text, first, span] :
         merge_header_cells(table, level, 0, table.column_count())) {
      html +=
          (is_last ? "<th tabindex=0>"
                   : fmt::format("<th colspan={}{}>", span, text.empty() ? "" : " class=group")) +
          escape_html(text);
    }
    html += "\n";
  }
  html += "<tbody>";
  for (const CsvRow& row : format_body_rows(table, escape_html, "<b>", "</b>")) {
    html += row.size() == 1
                ? fmt::format("<tbody><tr><th colspan={}>{}\n", table.column_count() + 1, row[0])
                : "<tr><td>" + join(row, "<td>") + "\n";
  }
  return fmt::format("{}</table></div>\n<p class=note>{} (tables/{}.tex)</p>\n", html,
                     escape_html(table.caption), table.name);
}

void print_table(const Table& table) {
  std::vector<CsvRow> rows =
      format_body_rows(table, [](std::string_view text) { return std::string(text); }, "*", "");
  // A clean column has no label, and may come first or last.
  const std::string label = table.header_rows.size() == 1         ? ""
                            : table.header_rows[0].back().empty() ? table.header_rows[0].front()
                                                                  : table.header_rows[0].back();
  rows.insert(rows.begin(), table.header_rows.back());
  rows[0].insert(rows[0].begin(), table.stub_heading);
  print_output(
      "{}\n",
      escape_text(table.title + (label.empty() ? "" : "; by " + to_lowercase(label)), {}, ""));
  print_columns(rows, 1);
  print_output("\n");
}

}  // namespace facelab
