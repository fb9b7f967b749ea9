#include "report/render/latex.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "facelab/text.h"
#include "report/render/figure_layout.h"
#include "report/render/latex_text.h"
#include "report/render/markup.h"

namespace facelab {
namespace {

// Lengths are in points, for \footnotesize in a 10-point document.
constexpr double kEm = 7.9;
constexpr double kPadding = 3.5;
constexpr double kMaxNameWidth = 130;
constexpr double kTexPointsPerMillimeter = 72.27 / 25.4;
constexpr std::size_t kMaxFloatLineCount = 44;

constexpr const char* kShrinkToFit =
    R"(\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!})";

/// Markers overhang into the column padding, so that the digits of a column stay aligned.
std::string format_latex_entry(const Table::Value& value) {
  std::string text =
      escape_latex(value.mean.starts_with('-') ? "−" + value.mean.substr(1) : value.mean) +
      (value.standard_deviation.empty() ? "" : "{$\\pm$}" + value.standard_deviation);
  if (value.is_best) text = "\\textbf{" + text + "}";
  const std::string markers = escape_latex(value.test_marker + (value.is_partial ? "‡" : ""));
  if (!value.annotation.empty()) return text + markers + "~" + escape_latex(value.annotation);
  return markers.empty() ? text : text + "\\rlap{" + markers + "}";
}

double estimate_entry_width(const Table::Value& value) {
  const double ems =
      estimate_text_width(value.mean + value.standard_deviation) * (value.is_best ? 1.12 : 1) +
      (value.standard_deviation.empty() ? 0 : 0.83);
  return kEm * (ems + (value.annotation.empty() ? 0 : 0.8 + estimate_text_width(value.annotation)));
}

class LatexTable {
 public:
  LatexTable(const Table& table, const ReportOptions& options, const std::string& label_prefix)
      : table_(table),
        label_(fmt::format("tab:{}:{}", label_prefix, table.name)),
        column_widths_(table.column_count()) {
    name_width_ = kEm * estimate_text_width(table.stub_heading);
    for (const Table::Row& row : table.rows) {
      name_width_ = std::max(name_width_, kEm * estimate_text_width(row.name));
      for (std::size_t j = 0; j < column_widths_.size(); ++j)
        column_widths_[j] =
            std::max(column_widths_[j], estimate_entry_width(row.values[j]) + 2 * kPadding);
    }
    entry_widths_ = column_widths_;
    for (std::size_t level = table.header_rows.size(); level-- > 0;) {
      for (const auto& [text, first, span] :
           merge_header_cells(table, level, 0, table.column_count())) {
        const double excess = std::max(
            0.0, kEm * estimate_text_width(text) + 2 * kPadding - sum_widths(first, first + span));
        for (double& width : std::span(column_widths_).subspan(first, span))
          width += excess / static_cast<double>(span);
      }
    }
    const double values_width = sum_widths(0, column_widths_.size()) + kPadding;
    is_wide_ = std::min(name_width_, kMaxNameWidth) + values_width >
               kTexPointsPerMillimeter * options.column_width;
    wraps_names_ =
        name_width_ > kMaxNameWidth &&
        name_width_ + values_width >
            kTexPointsPerMillimeter * (is_wide_ ? options.page_width : options.column_width);
    const double name_column_width = (wraps_names_ ? kMaxNameWidth : name_width_) + kPadding;
    split_into_bands(kTexPointsPerMillimeter * options.page_width - name_column_width);
    const double spare_width =
        kTexPointsPerMillimeter * (is_wide_ ? options.page_width : options.column_width) -
        name_column_width - sum_widths(0, column_widths_.size());
    padding_ += std::clamp(
        std::floor(spare_width / static_cast<double>(column_widths_.size() + 1)) / 2, 0.0, 2.5);
  }

  std::string format_floats() const {
    const std::size_t rows_per_part =
        std::max<std::size_t>(kMaxFloatLineCount / (band_boundaries_.size() - 1), 12) -
        table_.header_rows.size() - 1;
    std::string text;
    std::size_t line_count = kMaxFloatLineCount;
    std::size_t float_count = 0;
    const std::string float_end = fmt::format("\\end{{table{}}}\n", is_wide_ ? "*" : "");
    for (std::size_t row = 0, end = 0; row < table_.rows.size(); row = end) {
      end = find_part_end(row, rows_per_part);
      for (std::size_t band = 1; band < band_boundaries_.size(); ++band) {
        std::size_t required_line_count = table_.header_rows.size() + 1;
        for (std::size_t i = row; i < end; ++i)
          required_line_count +=
              i > row && table_.rows[i].group_heading != table_.rows[i - 1].group_heading ? 3 : 1;
        line_count += required_line_count;
        if (line_count > kMaxFloatLineCount) {
          text += (float_count > 0 ? float_end : "") + format_float_start(float_count);
          ++float_count;
          line_count = required_line_count;
        } else {
          text += "  \\par\\medskip\n";
        }
        text += format_tabular(row, end, band_boundaries_[band - 1], band_boundaries_[band]);
      }
    }
    return text + float_end;
  }

 private:
  double sum_widths(std::size_t first, std::size_t end) const {
    return std::reduce(column_widths_.begin() + static_cast<long>(first),
                       column_widths_.begin() + static_cast<long>(end));
  }

  /// Returns the space on each side of the column's entries that centers them under a wider
  /// heading.
  std::string format_centering_space(std::size_t column) const {
    const double space = std::floor((column_widths_[column] - entry_widths_[column]) / 2);
    return space < 2 ? "" : fmt::format("\\hspace*{{{}pt}}", space);
  }

  /// Splits the columns into bands of at most `max_width`, keeping each column group whole if it
  /// fits.
  void split_into_bands(double max_width) {
    for (const auto& [text, first, span] :
         merge_header_cells(table_, 0, 0, table_.column_count())) {
      const std::size_t step = sum_widths(first, first + span) <= max_width ? span : 1;
      for (std::size_t column = first; column < first + span; column += step) {
        if (column > band_boundaries_.back() &&
            sum_widths(band_boundaries_.back(), column + step) > max_width)
          band_boundaries_.push_back(column);
      }
    }
    band_boundaries_.push_back(table_.column_count());
  }

  /// Returns the end of the rows from `first` that fit in `max_line_count`, at a row group boundary
  /// if there is one.
  std::size_t find_part_end(std::size_t first, std::size_t max_line_count) const {
    std::size_t last_group_start = 0;
    for (std::size_t row = first, line_count = 0; row < table_.rows.size(); ++row) {
      const bool starts_group =
          row > first && table_.rows[row].group_heading != table_.rows[row - 1].group_heading;
      if (starts_group) last_group_start = row;
      line_count += starts_group ? 3 : 1;
      if (line_count > max_line_count) return last_group_start > 0 ? last_group_start : row;
    }
    return table_.rows.size();
  }

  std::string format_float_start(std::size_t float_index) const {
    return fmt::format(
        "\\begin{{table{}}}[tp]\n  \\centering\n  \\caption{{{}}}\n  \\label{{{}{}}}\n"
        "  \\medskip\\footnotesize\\setlength{{\\tabcolsep}}{{{}pt}}\n",
        is_wide_ ? "*" : "",
        float_index == 0 ? escape_latex(table_.caption)
                         : fmt::format("Table~\\ref{{{}}}, continued.", label_),
        label_, float_index == 0 ? "" : fmt::format(":{}", float_index + 1), padding_);
  }

  std::string format_header_rows(std::size_t first, std::size_t end) const {
    std::string text;
    for (std::size_t level = 0; level < table_.header_rows.size(); ++level) {
      const bool is_last = level + 1 == table_.header_rows.size();
      std::string rules;
      text += "    " + escape_latex(is_last ? table_.stub_heading : "");
      for (const auto& [heading, column, span] : merge_header_cells(table_, level, first, end)) {
        text += fmt::format(" & \\multicolumn{{{}}}{{c}}{{{}}}", span, escape_latex(heading));
        if (!heading.empty())
          rules += fmt::format(" \\cmidrule(lr){{{}-{}}}", column - first + 2,
                               column - first + span + 1);
      }
      text += " \\\\" + (level + 2 == table_.header_rows.size() ? rules : "") + "\n";
    }
    return text;
  }

  std::string format_tabular(std::size_t first_row, std::size_t end_row, std::size_t first,
                             std::size_t end) const {
    std::string alignments;
    for (std::size_t j = first; j < end; ++j) {
      alignments +=
          std::ranges::all_of(
              table_.rows, [j](const Table::Row& row) { return row.values[j].annotation.empty(); })
              ? 'r'
              : 'l';
    }
    std::string body;
    for (std::size_t i = first_row; i < end_row; ++i) {
      const Table::Row& row = table_.rows[i];
      if (i == first_row || row.group_heading != table_.rows[i - 1].group_heading) {
        body += "    \\midrule\n";
        if (!row.group_heading.empty())
          body += fmt::format("    \\multicolumn{{{}}}{{@{{}}l}}{{\\emph{{{}}}}} \\\\\n",
                              end - first + 1, escape_latex(row.group_heading));
      }
      // A wrapped name is ragged, with its later lines indented.
      body += wraps_names_ ? "    \\raggedright\\hangindent=1em " : "    ";
      body += escape_latex(row.name);
      for (std::size_t j = first; j < end; ++j)
        body += fmt::format(" & {0}{1}{0}", format_centering_space(j),
                            format_latex_entry(row.values[j]));
      body += " \\\\\n";
    }
    return fmt::format(
        "  {}{{%\n  \\begin{{tabular}}{{@{{}}{}{}}}\n    \\toprule\n{}{}    \\bottomrule\n  "
        "\\end{{tabular}}}}\n",
        kShrinkToFit, wraps_names_ ? fmt::format("p{{{}pt}}", kMaxNameWidth) : "l", alignments,
        format_header_rows(first, end), body);
  }

  const Table& table_;
  std::string label_;
  std::vector<double> column_widths_;
  std::vector<double> entry_widths_;  // What each column would need without its headings.
  double name_width_;
  double padding_ = kPadding;
  bool is_wide_;
  bool wraps_names_;
  std::vector<std::size_t> band_boundaries_ = {0};  // The first column of each band, then the end.
};

}  // namespace

std::string to_latex(const Table& table, const ReportOptions& options,
                     const std::string& label_prefix) {
  return "% Needs \\usepackage{booktabs, graphicx}.\n" +
         prepend_engine_check(LatexTable(table, options, label_prefix).format_floats());
}

std::string to_latex(const Figure& figure, const std::string& label_prefix) {
  // The PDF's path is explicit, since a search could find another run's file of the same name.
  return fmt::format("% Needs \\usepackage{{graphicx}}, and {}.pdf in the same directory.\n",
                     figure.name) +
         prepend_engine_check(fmt::format(R"(\begin{{figure{1}}}[tp]
  \centering
  \ifdefined\pdfsuppresswarningpagegroup\global\pdfsuppresswarningpagegroup=1 \fi
  \providecommand{{\CurrentFilePath}}{{figures}}%
  \edef\facelabpath{{\CurrentFilePath\if\relax\CurrentFilePath\relax\else/\fi}}%
  {2}{{\includegraphics{{\facelabpath {0}.pdf}}}}
  \caption{{{3}}}
  \label{{fig:{4}:{0}}}
\end{{figure{1}}}
)",
                                          figure.name, figure.is_wide ? "*" : "", kShrinkToFit,
                                          escape_latex(figure.caption), label_prefix));
}

std::string format_latex_paragraph(const std::string& text) {
  // In a narrow column, names that TeX cannot hyphenate make loose lines, which are not reported.
  return prepend_engine_check(
      fmt::format("{{\\emergencystretch=3em\\hbadness=10000\n{}\\par}}\n", escape_latex(text)));
}

}  // namespace facelab
