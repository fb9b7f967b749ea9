// Comparisons with independent implementations. Skipped unless FACELAB_DATA is set.

#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

struct ExpectedCount {
  std::string method;
  int correct;
  int dimensions = 0;
};

void check_counts(const std::string& dataset, const std::string& protocol,
                  const std::string& preprocess, int test_count,
                  const std::vector<ExpectedCount>& counts) {
  std::string yaml = fmt::format(
      "provenance: &cosine {{nearest-neighbor: {{metric: cosine}}}}\ndatasets: [{}]\n"
      "protocol: {}\npreprocess: {}\nmethods:\n",
      dataset, protocol, preprocess);
  for (const ExpectedCount& count : counts) yaml += "  - " + count.method + "\n";
  const Rows rows = Workspace().run(yaml);
  REQUIRE(rows.size() == counts.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    INFO(dataset << ", " << protocol << ", " << counts[i].method);
    CHECK(get_number(rows[i], "correct") == counts[i].correct);
    CHECK(get_number(rows[i], "n_test") == test_count);
    if (counts[i].dimensions > 0) CHECK(get_number(rows[i], "dimensions") == counts[i].dimensions);
  }
}

TEST_CASE("Correct counts on fixed splits match an SVD in pixel space", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  check_counts("orl", "{first: {train_per_class: 3}}", "none", 280,
               {{"none", 240},
                {"eigenfaces", 235, 74},
                {"fisherfaces", 236, 39},
                {"lda", 244, 39},
                {"cva", 233},
                {"dcv", 244, 39},
                {"sirface: {choose_by: chi-square}", 227, 38},
                {"eigenfaces: {dimensions: 30, drop: 3}", 194, 30},
                {"fisherfaces: {classifier: *cosine}", 241, 39},
                {"dcv: {classifier: *cosine}", 252, 39},
                {"fisherfaces: {scaling: orthonormal}", 244, 39},
                {"fisherfaces: {scaling: total}", 226, 39},
                {"fisherfaces: {scaling: within}", 50, 39},
                {"sirface: {pca_dimensions: all, dimensions: 39}", 232, 39},
                {"saveface: {pca_dimensions: 30, dimensions: 20}", 176, 20}});
  check_counts("orl", "{first: {train_per_class: 5}}", "none", 200,
               {{"none", 180},
                {"eigenfaces", 176, 110},
                {"fisherfaces", 163, 39},
                {"lda", 182, 39},
                {"cva", 177},
                {"dcv", 182, 39},
                {"sirface: {choose_by: chi-square}", 169, 39},
                {"eigenfaces: {dimensions: 30, drop: 3}", 160, 30},
                {"fisherfaces: {classifier: *cosine}", 181, 39},
                {"dcv: {classifier: *cosine}", 189, 39},
                {"fisherfaces: {scaling: orthonormal}", 182, 39},
                {"fisherfaces: {scaling: total}", 169, 39},
                {"fisherfaces: {scaling: within}", 83, 39},
                {"sirface: {pca_dimensions: all, dimensions: 39}", 170, 39},
                {"saveface: {pca_dimensions: 30, dimensions: 20}", 148, 20}});
  check_counts("orl", "{first: {train_per_class: 5}}", "standardize", 200,
               {{"none", 177},
                {"eigenfaces", 173, 119},
                {"fisherfaces", 165, 39},
                {"lda", 174, 39},
                {"cva", 176},
                {"dcv", 174, 39},
                {"sirface: {choose_by: chi-square}", 172, 39}});
  check_counts("yaleb", "{by-attribute: {train: {subset: 1}, test: {subset: 2}}}", "standardize",
               456,
               {{"none", 453},
                {"eigenfaces", 451, 52},
                {"fisherfaces", 456, 37},
                {"lda", 456, 37},
                {"cva", 456},
                {"dcv", 456, 37},
                {"sirface: {choose_by: chi-square}", 456, 37}});
  check_counts("yaleb", "{by-attribute: {train: {subset: 1}, test: {subset: 3}}}", "standardize",
               455,
               {{"none", 389},
                {"eigenfaces", 371, 52},
                {"fisherfaces", 455, 37},
                {"lda", 450, 37},
                {"cva", 446},
                {"dcv", 450, 37},
                {"sirface: {choose_by: chi-square}", 455, 37}});
  check_counts("yaleb", "{by-attribute: {train: {subset: 1}, test: {subset: 4}}}", "standardize",
               526,
               {{"none", 76},
                {"eigenfaces", 61, 52},
                {"fisherfaces", 179, 37},
                {"lda", 171, 37},
                {"cva", 178},
                {"dcv", 169, 37},
                {"sirface: {choose_by: chi-square}", 208, 37}});
  check_counts("yaleb", "{by-attribute: {train: {subset: 1}, test: {subset: 5}}}", "standardize",
               714,
               {{"none", 39},
                {"eigenfaces", 34, 52},
                {"fisherfaces", 47, 37},
                {"lda", 40, 37},
                {"cva", 51},
                {"dcv", 43, 37},
                {"sirface: {choose_by: chi-square}", 48, 37}});
  check_counts("yale: {copies: keep}", "leave-one-out", "standardize", 165,
               {{"none", 132},
                {"eigenfaces", 132},
                {"fisherfaces", 161},
                {"lda", 163},
                {"cva", 134},
                {"dcv", 162},
                {"eigenfaces: {dimensions: 30}", 130},
                {"eigenfaces: {dimensions: 30, drop: 3}", 138}});
}

TEST_CASE("The ORL noise curves match an independent NumPy implementation", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  // Means of 200 repeats: six levels of salt-pepper, then five of rotate-blur.
  const std::map<std::string, std::vector<double>> expected = {
      {"cva",
       {0.9620, 0.9349, 0.9112, 0.8741, 0.7969, 0.6245, 0.9620, 0.9599, 0.9539, 0.9412, 0.9230}},
      {"dcv",
       {0.9607, 0.9433, 0.9204, 0.8755, 0.7831, 0.6022, 0.9607, 0.9567, 0.9419, 0.9114, 0.8705}},
      {"eigenfaces",
       {0.9376, 0.3321, 0.1463, 0.1422, 0.1507, 0.1398, 0.9376, 0.9375, 0.9270, 0.9027, 0.8800}},
      {"fisherfaces",
       {0.9228, 0.7775, 0.6785, 0.6103, 0.4516, 0.2878, 0.9228, 0.9245, 0.8993, 0.8549, 0.7990}},
      {"lda",
       {0.9612, 0.9437, 0.9208, 0.8757, 0.7832, 0.6024, 0.9612, 0.9576, 0.9438, 0.9158, 0.8800}}};
  std::string yaml = read_bundled_experiment("orl-noise.yaml");
  yaml.insert(yaml.find("repeats: 10") + 11, "0");
  const Workspace workspace;
  workspace.run(yaml);
  for (const auto& [method, curve] : expected) {
    const Rows rows = filter_rows(workspace.read_rows("out/summary.csv"), {{"method", method}});
    for (std::size_t i = 0; i < curve.size(); ++i)
      CHECK(get_number(rows.at(i), "accuracy_mean") == Approx(curve[i]).margin(0.03));
  }
}

TEST_CASE("The banknote results match the R package dr", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace;
  workspace.run_with_report(
      fmt::format(R"(
datasets: {{table: {{path: '{}', class_column: y}}}}
protocol: resubstitution
methods:
  - sirface: {{choose_by: chi-square, pca_dimensions: 6}}
  - saveface: {{choose_by: [chi-square, permutation], permutations: 999, test_up_to: 4, pca_dimensions: 6}}
report: {{export: bases, figures: spectrum}})",
                  get_real_data_path(GENERATE("tables/banknote.csv", "tables/banknote.txt"))));
  const auto read_test_values = [&](const char* method, const char* test, const char* name) {
    std::vector<double> values;
    for (const Row& row : filter_rows(workspace.read_rows("out/dimension_tests.csv"),
                                      {{"method", method}, {"test", test}}))
      values.push_back(get_number(row, name));
    return arma::vec(values);
  };
  const auto is_close = [](const arma::vec& actual, const arma::vec& expected) {
    return arma::approx_equal(actual, expected, "reldiff", 1e-7);
  };
  CHECK(is_close(read_test_values("sirface", "chi-square", "eigenvalue"), {0.9241510284}));
  CHECK(is_close(read_test_values("sirface", "chi-square", "statistic"), {184.8302057}));
  CHECK(is_close(read_test_values("sirface", "chi-square", "df"), {6}));
  CHECK(is_close(read_test_values("saveface", "chi-square", "eigenvalue"),
                 {0.8723940368, 0.4228835130, 0.1279211657, 0.0377128375, 0.0162183318}));
  CHECK(is_close(read_test_values("saveface", "chi-square", "statistic"),
                 {147.762981209, 57.209585847, 17.021725220, 4.622063046, 1.139433067}));
  CHECK(is_close(read_test_values("saveface", "chi-square", "df"), {21, 15, 10, 6, 3}));
  CHECK(is_close(read_test_values("saveface", "chi-square", "p_value").tail(4),
                 {7.5611968e-07, 0.0738846362, 0.5931155615, 0.7675643102}));
  CHECK(is_close(read_test_values("saveface", "permutation", "statistic"),
                 {295.525962419, 121.047155055, 36.470452446, 10.886219310, 3.343651814}));
  CHECK(arma::approx_equal(read_test_values("saveface", "permutation", "p_value"),
                           arma::vec{0.001, 0.001, 0.155, 0.66, 0.75}, "absdiff", 0.05));
  CHECK(get_column(workspace.read_rows("out/results.csv"), "dimensions") ==
        std::vector<std::string>{"1", "2", "2"});

  const arma::mat directions = {
      {0.001969353, 0.327143605, -0.333651862, -0.439109700, -0.463298230, 0.611708296},
      {0.030820692, 0.203093931, -0.253146427, -0.589313365, -0.568016322, 0.473061352}};
  for (Index i = 0; i < 2; ++i) {
    arma::vec first_direction(6);
    const std::string file =
        filter_rows(workspace.read_rows("out/arrays.csv"), {{"array", "basis"}}).at(i).at("file");
    workspace.read("out/" + file).copy(reinterpret_cast<char*>(first_direction.memptr()), 48, 128);
    CHECK(relative_error(arma::normalise(first_direction * first_direction[5]),
                         directions.row(i).t()) < 1e-8);
  }
}

TEST_CASE("The equal error rate on ORL matches the PhD toolbox", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace;
  workspace.run_with_report(
      "datasets: orl\nprotocol: {first: {train_per_class: 3}}\nmethods: fisherfaces\n"
      "classifiers: {nearest-mean: {metric: cosine}}\nreport: {figures: det}");
  CHECK(get_number(get_single_row(workspace.read_rows("out/measures.csv")), "eer_mean") ==
        Approx(0.0428).margin(0.003));
}

}  // namespace
}  // namespace facelab::test
