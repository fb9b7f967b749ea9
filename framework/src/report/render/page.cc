#include "report/render/page.h"

#include <fmt/format.h>

#include <boost/beast/core/detail/base64.hpp>

#include "facelab/text.h"
#include "report/render/markup.h"

namespace facelab {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 72rem;
  margin: 0 auto; padding: 1rem 1rem 4rem; overflow-wrap: anywhere; }
h1 { margin-bottom: .6rem; line-height: 1.2; }
h3 { font-size: 1rem; margin: 1.6rem 0 .4rem; }
details { border-top: 1px solid #ddd; padding: .6rem 0; }
summary { font-size: 1.15rem; font-weight: 600; cursor: pointer; }
li { margin-bottom: .4rem; }
figure { margin: 0; }
figcaption, .note { font-size: .85rem; color: #555; }
.warning { border-left: 4px solid #d55e00; padding-left: .8rem; }
.plots { display: grid; gap: 2rem; align-items: start; margin: 1.2rem 0;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr)); }
.plots img { width: 100%; display: block; }
.wide { grid-column: 1 / -1; max-width: 56rem; }
.strip { display: flex; flex-wrap: wrap; gap: .6rem; }
.strip figure { width: 7rem; }
.strip img { width: 100%; display: block; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; border-block: 2px solid #333; font-size: .9rem; }
thead { border-bottom: 1px solid #333; }
thead tr:last-child th { cursor: pointer; }
th, td { padding: .15rem .55rem; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
th { font-weight: 600; }
th.group { text-align: center; white-space: normal; overflow-wrap: normal; box-shadow: 0 -1px #bbb inset; }
tr > :first-child { text-align: left; }
td:first-child { position: sticky; left: 0; background: #fff; white-space: normal; min-width: 6.5rem; overflow-wrap: normal; }
tbody th { font-weight: 400; font-style: italic; padding-top: .5rem; }
tbody tr:nth-child(even) td { background: #f5f5f5; }
[aria-sort=descending]::after { content: " ↓"; }
[aria-sort=ascending]::after { content: " ↑"; }
@media (max-width: 40rem) { table { font-size: .78rem; } th, td { padding: .15rem .35rem; } }
pre { background: #f5f5f5; padding: 1rem; white-space: pre-wrap; font-size: .85rem; }
)";

constexpr std::string_view kScript = R"js(
// A click on a column's heading sorts the rows of each block by it.
for (const heading of document.querySelectorAll("thead tr:last-child th")) {
  heading.onclick = () => {
    const sign = heading.ariaSort == "descending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = "none";
    heading.ariaSort = sign > 0 ? "descending" : "ascending";
    const text = row => row.cells[heading.cellIndex].textContent;
    const number = row => isNaN(parseFloat(text(row))) ? -sign * 1e300 : parseFloat(text(row));
    for (const body of heading.closest("table").tBodies) {
      const rows = [...body.rows].filter(row => row.cells.length > 1);
      body.append(...rows.sort((a, b) => sign * (heading.cellIndex ? number(b) - number(a)
          : text(b).localeCompare(text(a), "en", {numeric: true}))));
    }
  };
  heading.onkeydown = event => { if (event.key == "Enter") heading.click(); };
}
)js";

/// The Base64 SHA-256 digest of kScript, for the Content Security Policy.
constexpr std::string_view kScriptHash = "5ua/DmxU+JrnW/uoaSWPXtLkzBFOz7X8aFMleUv+myE=";

std::string format_html_figure(std::string_view type, const std::string& bytes,
                               const std::string& description, const std::string& caption,
                               bool is_wide = false) {
  namespace base64 = boost::beast::detail::base64;
  std::string encoded(base64::encoded_size(bytes.size()), '\0');
  base64::encode(encoded.data(), bytes.data(), bytes.size());
  return fmt::format(
      "<figure{}><img alt=\"{}\" "
      "src=\"data:image/{};base64,{}\"><figcaption>{}</figcaption></figure>\n",
      is_wide ? " class=wide" : "", escape_html(description), type, encoded, escape_html(caption));
}

std::string format_html_list(const std::vector<std::string>& items) {
  return items.empty() ? "" : "<ul>\n<li>" + join(items, "\n<li>") + "\n</ul>\n";
}

std::string format_labeled_text(const std::string& label, const std::string& text) {
  return fmt::format("<b>{}.</b> {}", escape_html(label), escape_html(text));
}

std::string format_paragraphs(const std::vector<std::string>& texts, const char* css_class) {
  std::string html;
  for (const std::string& text : texts)
    html += fmt::format("<p class={}>{}</p>\n", css_class, escape_html(text));
  return html;
}

std::string format_findings_section(const Page& page) {
  std::vector<std::string> items;
  for (const auto& [subject, text] : page.findings)
    items.push_back(format_labeled_text(subject, text));
  return format_html_list(items) +
         format_paragraphs({"The significance tests assess whether a difference generalizes to new "
                            "data of the same kind. comparisons.csv has the "
                            "p-values, and intervals.csv the confidence intervals."},
                           "note");
}

std::string format_figures_section(const Page& page, bool is_overview) {
  std::string html;
  for (std::size_t i = 0; i < page.figures.size(); ++i) {
    const Figure& figure = page.figures[i];
    if (page.svgs[i].empty() || (figure.kind == "overview") != is_overview) continue;
    html += format_html_figure("svg+xml", page.svgs[i], figure.name,
                               fmt::format("{} (figures/{}.pdf)", figure.caption, figure.name),
                               figure.is_wide);
  }
  return html.empty() ? "" : "<div class=plots>\n" + html + "</div>\n";
}

std::string format_tables_section(const Page& page) {
  constexpr std::size_t kMaxRowCount = 3000;
  std::string html;
  std::size_t row_count = 0;
  for (const Table& table : std::span(page.tables).subspan(1)) {
    row_count += table.rows.size();
    if (row_count > kMaxRowCount)
      return html + format_paragraphs({"summary.csv has the remaining results."}, "note");
    html += fmt::format("<h3>{}</h3>\n{}", escape_html(table.title), to_html(table));
  }
  return html;
}

std::string format_pictures_section(const Page& page) {
  std::string html;
  for (const Montage& montage : page.montages) {
    html += fmt::format("<h3>{}</h3>\n<div class=strip>\n", escape_html(montage.title));
    for (const Picture& picture : montage.pictures) {
      html += format_html_figure("png", encode_png(picture), montage.title, picture.caption);
    }
    html += "</div>\n";
  }
  return html;
}

/// Lists each distinct pipeline and reason, with the first condition in which it occurred.
std::string format_remarks_section(const Study& study) {
  const Results& results = study.results;
  constexpr std::size_t kMaxRowCount = 200;
  using Remark = std::tuple<Status, std::uint32_t, std::string>;
  std::map<Remark, std::pair<TestCondition, std::size_t>> remarks;
  for (const TestCondition condition : results.list_conditions()) {
    for (std::uint32_t i = 0; i < results.manifest().pipelines.size(); ++i) {
      const Summary& summary = study.summary({condition.split_set, condition.noise, i});
      const Remark remark(summary.status, i, summary.reason);
      if (summary.reason.empty() || (remarks.size() == kMaxRowCount && !remarks.contains(remark)))
        continue;
      ++remarks.try_emplace(remark, condition, 0).first->second.second;
    }
  }
  std::vector<std::string> items;
  for (const auto& [remark, occurrences] : remarks) {
    const auto& [status, pipeline, reason] = remark;
    items.push_back(format_labeled_text(
        fmt::format("{}: {}", study.caption_formatter.format_pipeline(pipeline),
                    status == Status::kOk ? "note" : get_status_name(status)),
        fmt::format(
            "{} ({}{})", reason, study.caption_formatter.format_condition(occurrences.first),
            occurrences.second > 1 ? fmt::format(", and {} more", occurrences.second - 1) : "")));
  }
  std::ranges::reverse(items);
  return format_html_list(items);
}

std::string format_data_section(const Manifest& manifest) {
  std::vector<std::string> items;
  for (const DatasetInfo& dataset : manifest.datasets) {
    std::vector<std::string> warnings;
    for (const std::string& warning : dataset.warnings)
      warnings.push_back(format_labeled_text("Warning", warning));
    items.push_back(
        format_labeled_text(std::string(trim(dataset.label.name + " " + dataset.label.settings)),
                            dataset.description + ". " + dataset.credit) +
        format_html_list(warnings));
  }
  return format_html_list(items);
}

}  // namespace

std::string to_html(const Page& page, const Study& study) {
  const Manifest& manifest = study.manifest();
  std::size_t warning_count = 0;
  for (const DatasetInfo& dataset : manifest.datasets) warning_count += dataset.warnings.size();
  const std::vector<std::pair<std::string, std::string>> sections = {
      {"Findings in each condition", format_findings_section(page)},
      {"More figures", format_figures_section(page, false) + format_paragraphs(page.notes, "note")},
      {"More tables", format_tables_section(page)},
      {"Pictures", format_pictures_section(page)},
      {"Skipped cells and notes", format_remarks_section(study)},
      {warning_count > 0 ? "Data, with " + pluralize(warning_count, "warning") : "Data",
       format_data_section(manifest)},
      {"Experiment", "<pre>" + escape_html(manifest.experiment) + "</pre>\n"}};
  std::string body = format_paragraphs(page.warnings, "warning") +
                     format_paragraphs({join(page.sentences, " ")}, "findings") +
                     format_figures_section(page, true) + to_html(page.tables[0]);
  for (const auto& [title, html] : sections) {
    if (!html.empty())
      body += fmt::format("<details><summary>{}</summary>\n{}</details>\n", title, html);
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{4}'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}<script>{3}</script>
</html>
)",
                     escape_html(manifest.report.title), kStyle, body, kScript, kScriptHash);
}

}  // namespace facelab
