#include <unistd.h>

#include "measures/measures.h"
#include "support/csv_rows.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kNoiseSweep = R"(
datasets: [{synthetic: {people: 5, images: 8, size: 20x24}}]
protocol: {holdout: {train_per_class: 4, repeats: 4}}
noise: [{salt-pepper: {probability: [0, 0.2, 0.6]}}]
methods: [eigenfaces, dcv, cva]
)";

const std::string kSpecialCharacterNames = R"(
datasets: [{folder: {path: faces, as: '50%_a&b'}}]
protocol: {holdout: {train_per_class: [2, 3], repeats: 3}}
methods:
  - lda: {as: '=1+1'}
  - dcv: {as: '<b>'}
  - cva: {as: "`touch pwned` it's \"x\" @y \\z {$^#~|} %s\nnext"}
  - none: {as: '[*/../..'}
report: {title: '</title><script>document.write("pw" + "ned")</script>', export: [predictions, splits, bases]})";

void write_special_character_classes(const Workspace& workspace) {
  Index seed = 0;
  for (const char* name : {"-2+3", "<i>", "`touch pwned`", "it's 9%d"}) {
    for (int i = 0; i < 5; ++i) {
      workspace.write(
          fmt::format("faces/{}/{}.pgm", name, i),
          encode_pgm({arma::conv_to<arma::fmat>::from(128 + 20 * Random(++seed).normal(8, 8))}));
    }
  }
}

TEST_CASE("The exported features of method none are the preprocessed samples") {
  const Workspace workspace;
  write_images(workspace, {3, 3});
  workspace.run_with_report(
      "datasets: {folder: {path: faces}}\nprotocol: {first: {train_per_class: 2}}\nmethods: "
      "none\nreport: {export: features, figures: times}");
  const std::string bytes = workspace.read(
      "out/" + get_single_row(workspace.read_rows("out/arrays.csv"), {{"array", "test_features"}})
                   .at("file"));
  REQUIRE(bytes.size() == 128 + sizeof(double) * 2 * 120);
  arma::vec first_sample(120);
  bytes.copy(reinterpret_cast<char*>(first_sample.memptr()), 120 * sizeof(double), 128);
  CHECK(relative_error(first_sample,
                       arma::conv_to<arma::vec>::from(
                           read_image(workspace.path("faces/1/3.pgm")).pixels.as_col())) == 0);
}

TEST_CASE("A run writes figures, tables and tests, which can be regenerated from the store") {
  const Workspace workspace;
  const ProgramResult run = workspace.run_with_report(kNoiseSweep);
  CHECK(run.output.ends_with("Report: out/report.html\n"));
  CHECK(!run.errors.contains("warning"));
  const std::string figures = join(list_files(workspace, "out/figures", ".pdf"));
  for (const char* kind : {"overview", "by-probability", "times", "cmc", "roc", "det", "confusion",
                           "spectrum", "scatter"})
    CHECK_CONTAINS(figures, kind);
  for (const char* suffix : {".svg", ".png", ".gp", ".csv"}) {
    CHECK(list_files(workspace, "out/figures", suffix).size() ==
          list_files(workspace, "out/figures", ".pdf").size());
  }
  const std::string pictures = join(list_files(workspace, "out/pictures", ".png"));
  for (const char* kind : {"mean-face", "basis-images-dcv", "common-vectors-cva",
                           "common-vectors-dcv", "one-image", "worst"})
    CHECK_CONTAINS(pictures, kind);

  const std::string page = workspace.read("out/report.html");
  fs::remove(workspace.path("out/report.html"));
  fs::remove(workspace.path("e.yaml"));
  workspace.run_tool({get_program_path(), "report", "out", "--export", "predictions"});
  CHECK(workspace.read("out/report.html") == page);
  CHECK(workspace.read_rows("out/predictions.csv").size() == 3UL * 3 * 4 * 20);
}

TEST_CASE("Every declared measure can be requested, and has its columns and table") {
  const Workspace workspace;
  std::vector<std::string> names;
  for (const MeasureDefinition& measure : MeasureSet()) names.push_back(measure.name);
  CHECK(names[kAccuracyIndex] == "accuracy");
  workspace.run_with_report(
      fmt::format("datasets: synthetic\nprotocol: [holdout, pairs]\nmethods: eigenfaces\n"
                  "report: {{figures: times, measures: [{}]}}",
                  join(names)));
  const Row row = workspace.read_rows("out/measures.csv").at(0);
  const std::string page = workspace.read("out/report.html");
  for (const MeasureDefinition& measure : MeasureSet()) {
    CAPTURE(measure.name);
    CHECK(std::ranges::count(names, measure.name) == 1);
    CHECK(row.contains(measure.name + "_mean"));
    CHECK_CONTAINS(page, measure.title);
  }
  CHECK_CONTAINS(workspace.run_expecting_rejection(kNoiseSweep + "report: {measures: acuracy}"),
                 "accuracy");
}

TEST_CASE("A changed experiment replaces its report, but keeps user-edited files") {
  const Workspace workspace;
  workspace.run_with_report(kNoiseSweep + "report: {figures: [cmc, roc, det]}");
  workspace.write("out/figures/cmc-synthetic.gp", "# edited");
  workspace.write("out/figures/roc-synthetic.gp", "# also edited");
  workspace.run_with_report(kNoiseSweep + "report: {figures: cmc}");
  CHECK(list_files(workspace, "out/figures", ".gp").size() == 3);
  CHECK(workspace.read("out/figures/" + list_files(workspace, "out/figures", ".gp").at(0)) ==
        "# edited");
  CHECK(workspace.read("out/figures/roc-synthetic.gp") == "# also edited");
}

TEST_CASE("Without gnuplot the data files are written, and a warning names the package") {
  const Workspace workspace;
  workspace.write("e.yaml", kNoiseSweep);
  const ProgramResult run =
      run_program({"env", "PATH=/nowhere", get_program_path(), "run", "e.yaml", "--out", "out"},
                  workspace.path());
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.errors, "apt-get install gnuplot-nox");
  CHECK(workspace.read_rows("out/summary.csv").size() == 9);
  CHECK(list_files(workspace, "out/figures", ".svg").empty());
}

TEST_CASE("User-supplied names are escaped in CSV, Markdown, gnuplot and file names") {
  const Workspace workspace;
  write_special_character_classes(workspace);
  CHECK(!workspace.run_with_report(kSpecialCharacterNames).errors.contains("could not draw"));
  CHECK(workspace.read_rows("out/results.csv")[0].at("method") == "'=1+1");
  CHECK(workspace.read_rows("out/predictions.csv")[0].at("class") == "'-2+3");
  CHECK_CONTAINS(workspace.read("out/tables/" + list_files(workspace, "out/tables", ".md").at(0)),
                 "| &lt;b&gt; |");
  const std::string svg = workspace.read("out/figures/times-50-a-b.svg");
  for (const char* text : {"=1+1", "&lt;b>", "`touch pwned` it's", "{$^#~|} %s"})
    CHECK_CONTAINS(svg, text);
  CHECK_CONTAINS(workspace.read("out/figures/confusion-50-a-b-b.svg"), "it's 9%d");
  run_program({"gnuplot", "times-50-a-b.gp"}, workspace.path("out/figures"));
  for (const std::string& name : list_files(workspace, "", ""))
    CHECK_FALSE(name.ends_with("/pwned"));
  CHECK(list_files(workspace, "out/arrays", ".npy").size() == 24);
}

TEST_CASE("The HTML report renders in a browser, with images and escaped names") {
  SKIP_WITHOUT_PROGRAM("chromium");
  const Workspace workspace;
  write_special_character_classes(workspace);
  workspace.run_with_report(kSpecialCharacterNames);
  // The injected script counts broken images, and sorts the overview by its names.
  std::string page = workspace.read("out/report.html");
  page.insert(page.find("script-src ") + 11, "'nonce-test' ");
  workspace.write("page.html", page + R"(<script nonce=test>onload = () => document.body.append(
      [1, 2].forEach(() => document.querySelector("thead tr:last-child th").click()) ??
      `first=${document.querySelector("td").textContent[0]} `,
      `broken=${[...document.images].filter(i => !i.naturalWidth).length} many=${document.images.length > 20}` +
      ` overflows=${document.documentElement.scrollWidth > innerWidth}`)</script>)");
  std::vector<std::string> browser = {"chromium",
                                      "--headless",
                                      "--disable-gpu",
                                      "--no-first-run",
                                      "--disable-background-networking",
                                      "--disable-component-update",
                                      "--disable-sync",
                                      "--window-size=500,900",
                                      "--user-data-dir=" + workspace.path("profile").string(),
                                      "--dump-dom",
                                      "page.html"};
  if (geteuid() == 0) browser.emplace_back("--no-sandbox");
  const std::string dom = workspace.run_tool(browser);
  CHECK_CONTAINS(dom, "first=[ broken=0 many=true overflows=false");
  CHECK_CONTAINS(dom, "<td>&lt;b&gt;</td>");
  CHECK_CONTAINS(dom, "<h1>&lt;/title&gt;&lt;script&gt;");
}

TEST_CASE("The LaTeX tables and figures compile") {
  SKIP_WITHOUT_PROGRAM("pdflatex");
  const Workspace workspace;
  write_special_character_classes(workspace);
  workspace.run_with_report(kSpecialCharacterNames);
  std::string text = R"(\documentclass{article}\usepackage{booktabs,graphicx}\begin{document})";
  for (const std::string& name : list_files(workspace, "out", ".tex"))
    text += "\\input{out/" + name + "}\\clearpage\n";
  workspace.write("paper.tex", text + "\\end{document}");
  CHECK_CONTAINS(
      workspace.run_tool({"pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"}),
      "Output written");
}

TEST_CASE("Entries that differ only in zipped values stay separate curves") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: {synthetic: {people: 3}}
noise:
  - rotate-blur: {degrees: [3, 6], mask: [1, 2], zip: [mask, degrees]}
  - rotate-blur: {degrees: [3, 6], mask: [4, 5], zip: [mask, degrees]}
methods: dcv
report: {figures: times})");
  CHECK(get_column(workspace.read_rows("out/robustness.csv"), "noise_level") ==
        std::vector<std::string>{"3 6", "3 6"});
}

TEST_CASE("A noise chain is labeled by its swept step and its apply_to") {
  const Workspace workspace;
  const ProgramResult run = workspace.run_with_report(R"(
datasets: {synthetic: {people: 3, size: 10x12}}
noise: {blur: {sigma: 1, apply_to: both, then: {salt-pepper: {probability: [0.1, 0.3]}}}}
methods: dcv
report: {figures: curves})");
  CHECK(get_column(workspace.read_rows("out/summary.csv"), "noise_level") ==
        std::vector<std::string>{"0.1", "0.3"});
  CHECK(get_single_row(workspace.read_rows("out/robustness.csv")).at("noise_level") == "0.1 0.3");
  CHECK_CONTAINS(run.output, "blur + salt and pepper (sigma 1); by fraction of corrupted pixels");
  CHECK_CONTAINS(
      workspace.read("out/figures/" + list_files(workspace, "out/figures", ".tex").at(0)),
      "Noise on the training and test images");
}

}  // namespace
}  // namespace facelab::test
