#include "measures/statistics.h"
#include "support/csv_rows.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kMinimalReport = "\nreport: {figures: times}";

std::string read_first_table(const Workspace& workspace) {
  return workspace.read("out/tables/" + list_files(workspace, "out/tables", ".md").at(0));
}

TEST_CASE("A run's p-value, wins and losses follow from its predictions") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: {synthetic: {people: 12, size: 20x24}}
protocol: {holdout: {train_per_class: 3, repeats: 6}}
methods: [lda, {eigenfaces: {dimensions: 14}}]
report: {figures: times, export: predictions})");
  arma::mat differences(12, 6);
  arma::mat confusions(12, 12);
  for (const Row& row : workspace.read_rows("out/predictions.csv")) {
    const auto get_class = [&](const char* name) { return std::stoul(row.at(name).substr(9)) - 1; };
    const double sign = row.at("method") == "lda" ? 1 : -1;
    if (row.at("class") == row.at("predicted")) {
      differences(get_class("class"), std::stoul(row.at("repeat")) - 1) += sign;
    } else if (row.at("rank") == "2") {
      confusions(get_class("class"), get_class("predicted")) += sign / (12 * 6);
    }
  }
  const arma::vec residuals =
      arma::mean(differences, 1) / 12 - arma::mean(differences.as_col()) / 12;
  const arma::vec cost = arma::sum(confusions).t() - arma::accu(confusions) / 12;
  const double competition =
      std::max(-arma::dot(residuals, residuals) / 4, arma::accu(arma::square(residuals - cost)) -
                                                         arma::dot(residuals, residuals) -
                                                         arma::accu(arma::square(confusions)));
  const Variance variance =
      Variance{arma::var(arma::vec(arma::mean(differences, 1))) / 12 + competition, 11} +
      Variance{arma::var(arma::rowvec(arma::mean(differences, 0))) / 6, 5};
  const Row pair = get_single_row(workspace.read_rows("out/comparisons.csv"));
  CHECK(get_number(pair, "statistic") ==
        Approx(compute_t_test(arma::mean(differences.as_col()), variance).statistic));
  CHECK(get_number(pair, "wins") == arma::accu(arma::sum(differences) > 0));
  CHECK(get_number(pair, "losses") == arma::accu(arma::sum(differences) < 0));
}

TEST_CASE("Under group_by, an interval's width depends on the number of groups") {
  const Workspace workspace;
  Random random(3);
  std::string text = "class,person,x,y,z\n";
  for (int person = 0; person < 40; ++person) {
    const arma::vec center = random.normal(3, 1);
    for (int i = 0; i < 20; ++i) {
      const arma::vec x = center + 0.01 * random.normal(3, 1);
      text += fmt::format("c{},p{},{},{},{}\n", person % 2, person, x[0], x[1], x[2]);
    }
  }
  workspace.write("t.csv", text);
  workspace.run_with_report(
      "datasets: {table: {path: t.csv, attributes: person}}\nprotocol: {k-fold: {group_by: "
      "person}}\nmethods: none" +
      kMinimalReport);
  const Row row = get_single_row(workspace.read_rows("out/intervals.csv"));
  CHECK(get_number(row, "high") - get_number(row, "low") > 0.3);
}

TEST_CASE("P-values are adjusted over the comparisons with the best, or with the reference") {
  const Workspace workspace;
  const std::string grid =
      "datasets: {synthetic: {size: 20x24}}\nmethods: [{eigenfaces: {dimensions: [2, 30]}}, lda, "
      "dcv, cva]";
  workspace.run_with_report(grid + kMinimalReport);
  Rows pairs = workspace.read_rows("out/comparisons.csv");
  CHECK(pairs.size() == 10);
  std::erase_if(pairs, [](const Row& row) { return row.at("p_holm_leader").empty(); });
  REQUIRE(pairs.size() == 4);
  const Row most_significant = *std::ranges::min_element(
      pairs, {}, [](const Row& row) { return get_number(row, "p_value"); });
  CHECK(get_number(most_significant, "p_holm_leader") ==
        Approx(4 * get_number(most_significant, "p_value")));
  const auto tie_count = std::ranges::count_if(pairs, [](const Row& row) {
    return get_number(row, "p_holm_leader") > 0.05 && get_number(row, "accuracy_difference") != 0;
  });
  const std::string table = read_first_table(workspace);
  CHECK(std::ranges::count_if(split(table, '\n'), [](const std::string& line) {
          return line.ends_with("† |");
        }) == tie_count);

  workspace.run_with_report(grid + "\nreport: {figures: times, reference: cva}");
  CHECK(get_column(workspace.read_rows("out/comparisons.csv"), "pipeline") ==
        std::vector<std::string>(4, "cva"));
  CHECK_CONTAINS(workspace.read("out/report.html"), "CVA has");
  CHECK_CONTAINS(workspace.run_expecting_rejection(grid + "\nreport: {reference: eigenfaces}"),
                 "eigenfaces dimensions=30");
}

TEST_CASE("One split, repeated with the same outcome, has no standard deviation and one win") {
  const Workspace workspace;
  workspace.run_with_report(
      "datasets: synthetic\nprotocol: {first: {train_per_class: 4, repeats: 3}}\nmethods: [dcv, "
      "eigenfaces]" +
      kMinimalReport);
  CHECK(!read_first_table(workspace).contains("±"));
  CHECK_CONTAINS(workspace.read("out/summary.csv"), ",3,3,");
  CHECK(get_single_row(workspace.read_rows("out/comparisons.csv")).at("wins") == "1");
}

TEST_CASE("Equal repeats do not give p = 0, and each interval contains its accuracy") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: {synthetic: {people: 6, images: 13}}
protocol: [{holdout: {train_per_class: 12, repeats: 2}}, {k-fold: {folds: 2, repeats: 6, group_by: pose}}]
methods: [{eigenfaces: {dimensions: [1, 2, 3, 4, 5, 6]}}, lda, dcv])" +
                            kMinimalReport);
  for (const Row& row : workspace.read_rows("out/comparisons.csv"))
    CHECK(get_number(row, "p_value") > 0);
  for (const Row& row : workspace.read_rows("out/intervals.csv")) {
    CHECK(get_number(row, "low") < get_number(row, "accuracy_mean"));
    CHECK(get_number(row, "high") >= get_number(row, "accuracy_mean") - 1e-15);
  }
}

}  // namespace
}  // namespace facelab::test
