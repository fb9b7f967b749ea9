#include "facelab/inverse_regression.h"

#include "facelab/discriminant.h"
#include "sdk/numerics/dimension_tests.h"

namespace facelab {
namespace {

constexpr auto kChooseBy =
    Choice("choose_by", "How the number of directions d is selected if `dimensions` is not set.")
        .among("cross-validation permutation chi-square")
        .by_default("cross-validation");
constexpr auto kAlpha = Real("alpha",
                             "The significance level. Sequential testing selects the smallest d "
                             "whose p-value exceeds it.")
                            .above(0)
                            .below(1)
                            .by_default(0.05);
constexpr auto kPermutations =
    Integer("permutations", "The number of random permutations for each hypothesis.")
        .between(1, 1e6)
        .by_default(199);
constexpr auto kTestUpTo =
    Integer("test_up_to",
            "Continues to test and report hypotheses up to this d, even after one is accepted.")
        .derived("up to the first accepted hypothesis");

Index choose_component_count(const InverseRegression& method, const TrainingSet& training,
                             const Settings& settings) {
  if (method.compute_matrix == nullptr || settings.has(kPcaDimensions)) {
    return get_pca_dimensions(training, settings);
  }
  const auto min_class_size = static_cast<Index>(training.class_sizes().min());
  if (min_class_size < 2) {
    decline("a class has one training sample, so its covariance is undefined; set pca_dimensions");
  }
  return std::min(min_class_size - 1, training.components().rank());
}

Slices make_whitened_slices(const TrainingSet& training, const arma::vec& variances) {
  arma::mat z = training.components().scores.head_rows(variances.n_elem);
  z.each_col() /= arma::sqrt(variances);
  return {z.cols(arma::stable_sort_index(training.labels())), training.class_sizes()};
}

arma::vec get_component_variances(const TrainingSet& training, Index component_count) {
  return training.components().scatter.head(component_count) / static_cast<double>(training.size());
}

/// Returns the reason for declining when the test accepts d = 0, with a remedy.
std::string format_zero_dimension_reason(const DimensionTestResult& result, const Slices& slices,
                                         double alpha) {
  const std::string accepted = fmt::format("the {} test accepts d = 0 (p = {:.3g})",
                                           result.hypothesis.test, result.hypothesis.p_value);
  if (slices.dimension_count() + 1 == slices.sample_count()) {
    return accepted +
           ", and could not have rejected: with all n − 1 components the whitened samples form a "
           "regular simplex, regardless of the data. Lower pca_dimensions, or use cross-validation";
  }
  if (result.min_p_value <= alpha) {
    return accepted + ". Use more training samples, a lower pca_dimensions, or cross-validation";
  }
  return accepted + ", and could not have rejected: " +
         (result.hypothesis.degrees_of_freedom > 0
              ? "no data of this size gives a statistic large enough. Lower pca_dimensions, or "
                "use cross-validation"
              : "there are too few permutations for this alpha. Increase permutations");
}

/// Tests d = 0, 1, … sequentially, and appends each result to `tests`. Returns the first accepted
/// d, or the number of eigenvalues if all are rejected. Throws DeclinedAfterTests if d = 0 is
/// accepted.
Index select_dimension_by_tests(const InverseRegression& method, const Slices& slices,
                                const arma::vec& class_sizes, const Eigen& eigenpairs,
                                const Settings& settings, const Random& random,
                                std::vector<Hypothesis>& tests) {
  const Index max_d = eigenpairs.values.n_elem;
  const double alpha = settings[kAlpha];
  Index accepted = max_d;
  std::string decline_reason;
  for (Index m = 0; m < max_d && (m < accepted || m <= settings.find(kTestUpTo).value_or(0)); ++m) {
    const DimensionTestResult result =
        settings.is(kChooseBy, "chi-square")
            ? run_chi_square_test(method, slices, eigenpairs, m)
            : run_permutation_test(method, slices, class_sizes, eigenpairs, m,
                                   settings[kPermutations], random);
    tests.push_back(result.hypothesis);
    if (result.hypothesis.p_value > alpha) accepted = std::min(accepted, m);
    if (m == 0 && accepted == 0)
      decline_reason = format_zero_dimension_reason(result, slices, alpha);
  }
  if (accepted == 0) throw DeclinedAfterTests(decline_reason, eigenpairs.values, tests);
  return accepted;
}

/// Returns integers from `max_value` down to `min_value`. Each is the previous one divided by
/// `ratio` and rounded, and at least 1 smaller.
std::vector<Index> make_geometric_grid(Index max_value, Index min_value, double ratio) {
  std::vector<Index> values;
  for (Index value = max_value; value >= min_value;
       value = std::min(value - 1,
                        static_cast<Index>(std::lround(static_cast<double>(value) / ratio)))) {
    values.push_back(value);
  }
  return values;
}

}  // namespace

std::vector<Parameter> get_inverse_regression_parameters(const InverseRegression& method) {
  return {method.compute_matrix == nullptr
              ? kPcaDimensions
              : kPcaDimensions.derived(
                    "by cross-validation; with a test, the smallest class's size − 1"),
          kDimensions.derived("selected by `choose_by`"),
          method.compute_chi_square != nullptr ? kChooseBy
                                               : kChooseBy.among("cross-validation permutation"),
          kAlpha,
          kPermutations,
          kTestUpTo};
}

Model fit_inverse_regression(const InverseRegression& method, const TrainingSet& training,
                             const Settings& settings, const Random& random) {
  const PrincipalSubspace subspace(training, settings);
  const TrainingSet& reduced = subspace.training();
  const arma::vec variances =
      get_component_variances(reduced, choose_component_count(method, reduced, settings));
  const Slices slices = make_whitened_slices(reduced, variances);
  const Eigen eigenpairs = decompose_candidate_matrix(method, slices);
  if (!arma::any(eigenpairs.values))
    decline(
        "the classes do not differ in the moments that this method uses, so its matrix M is zero");

  Model model{.map = {}, .spectrum = eigenpairs.values};
  Index direction_count = count_to_keep(settings, kDimensions, eigenpairs.values.n_elem);
  if (!settings.has(kDimensions) && !settings.is(kChooseBy, "cross-validation")) {
    direction_count = select_dimension_by_tests(method, slices, training.class_sizes(), eigenpairs,
                                                settings, random, model.tests);
    model.chosen = fmt::format("{}={}", kDimensions.name, direction_count);
  }
  model.map = Projection{
      reduced.components().to_basis(unwhiten(eigenpairs, variances).head_cols(direction_count))};
  return subspace.lift_model(std::move(model));
}

std::vector<Settings> propose_dimensions(const InverseRegression& method,
                                         const TrainingSet& training, const Settings& settings) {
  if (!settings.is(kChooseBy, "cross-validation")) return {};
  const bool is_d_fixed = settings.has(kDimensions);
  std::vector<Settings> proposals;
  if (method.compute_matrix == nullptr || settings.has(kPcaDimensions)) {
    if (is_d_fixed) return {};
    const PrincipalSubspace subspace(training, settings);
    const TrainingSet& reduced = subspace.training();
    const Index k = get_pca_dimensions(reduced, settings);
    const Index max_d =
        decompose_candidate_matrix(
            method, make_whitened_slices(reduced, get_component_variances(reduced, k)))
            .values.n_elem;
    for (const Index d : make_geometric_grid(max_d, 1, 1.1)) {
      proposals.push_back(settings.with(kDimensions.name, std::to_string(d)));
    }
    return proposals;
  }
  // Each inner training set has 4/5 of the samples. A k near that size is degenerate in the inner
  // folds but not in the full training set, so its validation score would not transfer.
  const Index min_k = is_d_fixed && !settings.is(kDimensions, "all") ? settings[kDimensions] : 1;
  const Index max_k = std::min(training.components().rank(),
                               std::max({training.size() * 2 / 3, min_k + 1, Index{2}}) - 1);
  std::multimap<Index, Settings, std::greater<>> proposals_by_d;
  for (const Index k : make_geometric_grid(max_k, std::min(min_k, max_k), 1.3)) {
    const Settings settings_with_k = settings.with(kPcaDimensions.name, std::to_string(k));
    for (const Index d : is_d_fixed ? std::vector{min_k} : make_geometric_grid(k, 1, 1.3)) {
      // For equal d, the smallest k comes first.
      proposals_by_d.emplace_hint(
          proposals_by_d.lower_bound(d), d,
          is_d_fixed ? settings_with_k : settings_with_k.with(kDimensions.name, std::to_string(d)));
    }
  }
  for (auto& [d, proposal] : proposals_by_d) proposals.push_back(std::move(proposal));
  return proposals;
}

MemoryNeeds estimate_inverse_regression_memory(const InverseRegression& method, const JobSize& size,
                                               const Settings& settings) {
  const bool uses_test = !settings.is(kChooseBy, "cross-validation");
  const bool uses_higher_moments = method.compute_matrix != nullptr;
  double component_count =
      uses_higher_moments
          ? std::min(size.rank(), uses_test ? size.largest_class : size.samples * 2 / 3)
          : size.rank();
  if (settings.has(kPcaDimensions))
    component_count = settings.is(kPcaDimensions, "all")
                          ? size.rank()
                          : std::min(size.rank(), static_cast<double>(settings[kPcaDimensions]));
  const double copy_count = (uses_higher_moments ? 3 : 2) +
                            (settings.is(kChooseBy, "permutation") ? 3 * size.threads : 0);
  const double direction_count =
      uses_higher_moments ? component_count : std::min(component_count, size.classes - 1);
  return {
      .asks = MemoryNeeds::Asks::kScores,
      .working = JobSize::matrix(component_count, copy_count * size.samples + 5 * direction_count),
      .features = direction_count,
      .proposes = !uses_test};
}

}  // namespace facelab
