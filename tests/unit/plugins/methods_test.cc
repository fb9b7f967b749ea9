// Each method is compared with a direct implementation in feature space, or with scikit-learn 1.9.

#include "app/conformance/plugin_outputs.h"
#include "data/samples/batch.h"
#include "facelab/linalg.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

arma::mat fit_basis(const std::string& name, const std::string& parameters,
                    const TrainingSet& training) {
  return std::get<Projection>(fit_method(name, parameters, training).map).basis;
}

/// Returns the `count` leading solutions of A w = λ B w, with wᵀ B w = 1.
arma::mat solve_generalized_eigenproblem(const arma::mat& a, const arma::mat& b, Index count) {
  const arma::mat whitening = arma::inv(arma::chol(b));
  return whitening * eigen(whitening.t() * a * whitening).vectors.head_cols(count);
}

struct WideDataset {
  arma::uvec labels = {0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3};
  arma::mat x = Random(1).normal(24, 15) + 2 * Random(2).normal(24, 4).cols(labels) + 5;
  arma::mat probes = Random(3).normal(24, 6) + 5;
  TrainingSet training{x, labels, {6, 4, true}};
  arma::mat centered = x.each_col() - arma::mean(x, 1);
  arma::mat within = training.within_class(x);
  arma::mat s_t = centered * centered.t();
  arma::mat s_w = within * within.t();
  arma::mat s_b = s_t - s_w;

  arma::mat compute_method_scores(const std::string& name, const std::string& parameters) const {
    return compute_scores(std::get<Scorer>(fit_method(name, parameters, training).map), training,
                          probes);
  }
};

TEST_CASE_METHOD(WideDataset, "Eigenfaces are the eigenvectors of the total scatter matrix") {
  CHECK(relative_basis_error(fit_basis("eigenfaces", "dimensions: 4, drop: 2", training),
                             eigen(s_t).vectors.cols(2, 5)) < 1e-9);
  const TrainingSet table = make_formula_training_set();
  const arma::vec features = fit_basis("eigenfaces", "dimensions: 3, whiten: true", table).t() *
                             (make_formula_points(1, 100) - table.mean());
  CHECK(relative_error(arma::abs(features), arma::vec{0.6521964701, 0.5493350052, 0.1435498953}) <
        1e-9);
}

TEST_CASE_METHOD(WideDataset, "Fisherfaces and LDA solve their generalized eigenproblems") {
  const arma::mat pca = eigen(s_t).vectors.head_cols(11);
  const arma::mat fisher =
      pca * solve_generalized_eigenproblem(pca.t() * s_b * pca, pca.t() * s_w * pca, 3);
  CHECK(relative_basis_error(fit_basis("fisherfaces", "scaling: within", training), fisher) < 1e-7);
  CHECK(relative_basis_error(fit_basis("fisherfaces", "", training), arma::normalise(fisher)) <
        1e-7);
  const arma::mat ridge = 0.3 * arma::trace(s_w) / 11 * arma::eye(24, 24);
  CHECK(relative_basis_error(fit_basis("lda", "regularization: 0.3", training),
                             solve_generalized_eigenproblem(s_b, s_w + ridge, 3)) < 1e-8);
}

TEST_CASE_METHOD(
    WideDataset,
    "DCV has zero within-class scatter, and the null-space methods span its subspace") {
  const arma::mat null_space = arma::null(within.t());
  arma::mat common = null_space * null_space.t() * training.class_means();
  common.each_col() -= arma::mean(common, 1);
  const arma::mat dcv = fit_basis("dcv", "", training);
  CHECK(relative_basis_error(dcv, eigen(common * common.t()).vectors.head_cols(3)) < 1e-8);
  CHECK(max_abs(dcv.t() * within) < 1e-10);
  const arma::mat size_weighted =
      null_space * eigen(null_space.t() * s_b * null_space).vectors.head_cols(3);
  for (const char* name : {"null-space-lda", "pca-null"}) {
    const arma::mat other = fit_basis(name, "", training);
    CHECK(relative_basis_error(other, size_weighted) < 1e-8);
    CHECK(relative_error(other * other.t(), dcv * dcv.t()) < 1e-9);
  }
}

TEST_CASE("Generalized DCV keeps the within-class eigenvectors with the smallest eigenvalues") {
  const TrainingSet table = make_formula_training_set();
  CHECK_THROWS_AS(fit_method("dcv", "", table), Declined);
  const arma::mat within = table.within_class(table.samples());
  const Eigen within_eigen = eigen(within * within.t());
  const Index removed_count = count_for_fraction(within_eigen.values, 0.4);
  const arma::mat basis = fit_basis("dcv", "variance: 0.4", table);
  CHECK(basis.n_cols == 2);
  CHECK(max_abs(basis.t() * within_eigen.vectors.head_cols(removed_count)) < 1e-10);
}

TEST_CASE_METHOD(WideDataset, "CVA, LRC and CRC scores are negated least-squares residuals") {
  arma::mat hull_residuals(4, 6);
  arma::mat span_residuals(4, 6);
  arma::mat coding_residuals(4, 6);
  const arma::mat unit = arma::normalise(x);
  const arma::mat y = arma::normalise(probes);
  const arma::mat codes = arma::solve(unit.t() * unit + 0.01 * arma::eye(15, 15), unit.t() * y);
  for (Index k = 0; k < 4; ++k) {
    const arma::uvec& members = training.members(k);
    const arma::mat offsets = probes.each_col() - x.col(members[0]);
    const arma::mat deviations = within.cols(members);
    hull_residuals.row(k) =
        squared_norms(offsets - deviations * arma::pinv(deviations, 1e-8) * offsets);
    span_residuals.row(k) =
        squared_norms(probes - x.cols(members) * arma::pinv(x.cols(members)) * probes);
    coding_residuals.row(k) = squared_norms(y - unit.cols(members) * codes.rows(members)) /
                              squared_norms(codes.rows(members));
  }
  CHECK(relative_error(compute_method_scores("cva", ""), -arma::sqrt(hull_residuals)) < 1e-9);
  CHECK(relative_error(compute_method_scores("lrc", ""), -arma::sqrt(span_residuals)) < 1e-9);
  CHECK(relative_error(compute_method_scores("crc", ""), -arma::sqrt(coding_residuals)) < 1e-8);
  CHECK(relative_error(compute_method_scores("cva", "variance: 0"),
                       -arma::sqrt(squared_distances(training.class_means(), probes))) < 1e-9);
}

TEST_CASE_METHOD(WideDataset,
                 "CVA projects each training sample onto the common vector of its class") {
  const arma::mat training_scores =
      compute_scores(std::get<Scorer>(fit_method("cva", "", training).map), training, x);
  for (Index i = 0; i < x.n_cols; ++i) CHECK(training_scores(labels[i], i) == 0);
}

TEST_CASE_METHOD(WideDataset, "Direct LDA and LPP solve their generalized eigenproblems") {
  const arma::mat range = eigen(s_b).vectors.head_cols(3);
  CHECK(relative_basis_error(fit_basis("direct-lda", "", training),
                             range * solve_generalized_eigenproblem(range.t() * s_b * range,
                                                                    range.t() * s_w * range, 3)) <
        1e-8);

  const arma::mat pca = eigen(s_t).vectors.head_cols(8);
  const arma::mat z = pca.t() * centered;
  const arma::mat heat = arma::exp(-squared_distances(z, z) / (2 * arma::mean(squared_norms(z))));
  const auto compute_expected_basis = [&](const arma::mat& adjacency) {
    const arma::mat w = heat % (adjacency + adjacency.t()) / 2;
    return arma::mat(
        arma::normalise(pca * solve_generalized_eigenproblem(
                                  z * w * z.t(), z * arma::diagmat(arma::sum(w)) * z.t(), 3)));
  };
  arma::mat same_class(15, 15);
  arma::mat nearest(15, 15);
  for (Index j = 0; j < 15; ++j) {
    same_class(training.members(labels[j]), arma::uvec{j}).ones();
    nearest(arma::uvec(arma::sort_index(heat.col(j), "descend")).subvec(1, 4), arma::uvec{j})
        .ones();
  }
  CHECK(relative_basis_error(fit_basis("lpp", "pca_dimensions: 8", training),
                             compute_expected_basis(same_class)) < 1e-7);
  CHECK(relative_basis_error(fit_basis("lpp", "pca_dimensions: 8, neighbors: 4", training),
                             compute_expected_basis(nearest)) < 1e-7);
}

TEST_CASE_METHOD(WideDataset, "2DPCA projects the rows of an image") {
  arma::mat covariance(6, 6);
  for (Index i = 0; i < 15; ++i) {
    const arma::mat image = arma::reshape(centered.col(i), 6, 4);
    covariance += image * image.t();
  }
  const arma::mat probe = arma::reshape(probes.col(0) - training.mean(), 6, 4);
  CHECK(relative_error(compute_embedding("2dpca", "axes: 2", training, probes.col(0)),
                       arma::vectorise(eigen(covariance).vectors.head_cols(2).t() * probe)) <
        1e-10);
}

TEST_CASE_METHOD(WideDataset, "Kernel methods match scikit-learn and their linear counterparts") {
  const TrainingSet table = make_formula_training_set();
  const arma::mat probe = make_formula_points(1, 100);
  CHECK(relative_error(
            arma::abs(compute_embedding("kernel-pca", "gamma: 0.3, dimensions: 3", table, probe)),
            arma::vec{0.1910568272, 0.2980799243, 0.3325296385}) < 1e-9);
  CHECK(relative_error(
            arma::abs(compute_embedding(
                "kernel-pca", "gamma: 0.3, dimensions: 3, kernel: polynomial", table, probe)),
            arma::vec{0.2766012431, 0.4116320273, 0.7652058924}) < 1e-9);
  const arma::mat offsets = probes.each_col() - training.mean();
  for (const auto& [kernel, linear] :
       {std::pair("kernel-fisher", "lda"), std::pair("kernel-dcv", "dcv")}) {
    CHECK(relative_basis_error(compute_embedding(kernel, "kernel: linear", training, probes).t(),
                               offsets.t() * fit_basis(linear, "", training)) < 1e-7);
  }
  const arma::mat features = compute_embedding("kernel-dcv", "", table, table.samples());
  CHECK(max_abs(table.within_class(features)) < 1e-7 * max_abs(features));
}

TEST_CASE("CVA separates near-duplicates in two classes, and identical classes tie exactly") {
  const arma::uvec labels = arma::repelem(arma::regspace<arma::uvec>(0, 4), 3, 1);
  arma::mat x = Random(1).normal(60, labels.n_elem) + 5;
  const auto compute_class_scores = [&](const std::string& name, const arma::mat& probes) {
    const auto make_images = [](const arma::mat& values) {
      return Batch(std::make_shared<Samples>(Format{10, 6, true}, values));
    };
    const ToyData toy{"", {make_images(x), labels}, make_images(probes), {}};
    return arma::mat(
        fit_plugin(make_spec(Kind::kMethod, name), toy)(toy).rows(arma::uvec{0, 3, 6, 9, 12}));
  };
  // The first difference is above the rank tolerance of the span; the second is below it.
  for (const double difference : {1e-3, 3e-5}) {
    x.col(3) = x.col(0);
    x(0, 3) += difference;
    const arma::mat training_scores = compute_class_scores("cva", x);
    CHECK(arma::all(arma::index_max(training_scores, 0).t() == labels));
    // From the Gram matrix, a zero distance is the square root of a rounding error that depends on
    // the BLAS kernel. It must stay well below `difference`.
    CHECK(max_abs(arma::max(training_scores, 0)) < std::max(3e-5, difference / 10));
  }
  x.cols(6, 8) = x.cols(arma::uvec{2, 0, 1});
  for (const std::string name : {"cva", "lrc"}) {
    const arma::mat tied =
        compute_class_scores(name, Random(2).normal(60, 30).eval().each_col() + 3 * x.col(1) - 10);
    CHECK(relative_error(tied.row(2), tied.row(0)) == 0);
  }
}

}  // namespace
}  // namespace facelab::test
