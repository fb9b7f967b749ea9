#include <facelab/parallel.h>
#include <facelab/span.h>

#include "lasso.h"

using namespace sparse;

namespace {

constexpr auto kPenalty =
    Real("regularization", "The λ, for samples of unit norm.").between(1e-6, 1).by_default(0.001);
constexpr auto kIdentity =
    Flag("identity", "Also codes over the identity, so that e can absorb corrupted pixels.")
        .by_default(true);
constexpr auto kRounds = Integer("rounds", "The maximum number of Newton iterations for one probe.")
                             .between(1, 10'000)
                             .by_default(200);

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  check_short_samples(training);
  const auto atoms = std::make_shared<const arma::mat>(arma::normalise(training.samples()));
  const auto solve = [atoms, lambda = settings[kPenalty], has_errors = settings[kIdentity],
                      rounds = settings[kRounds]](const arma::vec& y) {
    return solve_lasso(*atoms, y, lambda, has_errors, rounds);
  };
  const auto score = [&training, atoms, solve](const ProbeBatch& probes) -> Scores {
    const arma::mat& samples = probes.matrix();
    arma::mat scores(training.classes(), probes.size());
    arma::uvec has_converged(probes.size());
    parallel_for(probes.size(), [&](Index j) {
      const arma::vec y = arma::normalise(samples.col(j));
      const Solution solution = solve(y);
      const arma::vec cleaned = y - solution.errors;
      for (Index k = 0; k < training.classes(); ++k) {
        arma::vec residual = cleaned;
        for (const Index i : training.members(k)) {
          if (solution.code[i] != 0) residual -= solution.code[i] * atoms->unsafe_col(i);
        }
        scores(k, j) = -arma::norm(residual);
      }
      has_converged[j] = solution.has_converged ? 1 : 0;
    });
    return {.identification = std::move(scores), .unconverged = arma::find(has_converged == 0)};
  };
  const auto explain = [atoms, solve, has_errors = settings[kIdentity]](const arma::vec& probe) {
    const Solution solution = solve(arma::normalise(probe));
    std::vector<Pictures> pictures = {{"Restored image", *atoms * solution.code}};
    if (has_errors) pictures.push_back({"Errors (white)", arma::abs(solution.errors)});
    return pictures;
  };
  return {Scorer{.score = score, .explain = explain}};
}

bool is_invariant(const Settings& settings) { return !settings[kIdentity]; }

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  const double active_count = std::min(size.samples, 1.5 * size.coordinates) / 2;
  return {
      .asks = MemoryNeeds::Asks::kSamples,
      .kept = size.of_samples(),
      .working = size.threads * JobSize::matrix(size.coordinates + 3 * active_count, active_count)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "src",
      .summary = "Sparse representation: ℓ1 coding over all training samples",
      .manual =
          "With the samples A and the probe y at unit norm, it minimizes ½ ‖y − A x − e‖² + λ "
          "(‖x‖₁ + ‖e‖₁), to a duality gap of 1e-7 times that. "
          "The class with the smallest ‖y − e − A_i x_i‖ wins (Wright, Yang, Ganesh, Sastry and "
          "Ma 2009). Their exact coding is the limit of a small λ.",
      .parameters = {kPenalty, kIdentity, kRounds},
      .role = Method{.fit = fit,
                     .output = Method::Output::kScores,
                     .invariant = is_invariant,
                     .needs = estimate_memory},
      .title = "SRC"};
}
