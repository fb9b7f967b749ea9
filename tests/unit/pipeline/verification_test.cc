#include "pipeline/evaluation/verification.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Verification counts need only trial scores, in blocks") {
  VerificationAccumulator accumulator;
  accumulator.add(arma::vec{0.9, 0.8, 0.5}, std::array<Index, 1>{1});
  accumulator.add(arma::vec{0.7, 0.1, 0.0}, {});
  accumulator.add(arma::mat{{0.5, 1.0}, {0.2, 0.6}, {0.0, 0.0}}, std::array<Index, 2>{0, 3});
  const VerificationCounts counts = accumulator.finalize().counts;
  CHECK(counts.impostor_count == 9);
  // The genuine scores are 1.0, 0.8 and 0.5. An impostor score ties with the last.
  CHECK(counts.false_accepts == std::vector<std::uint64_t>{0, 1, 4});
}

TEST_CASE("Streamed counts are exact, and take a second pass only if the estimates are wrong") {
  constexpr Index kClassCount = 40;
  constexpr Index kBlockSize = 50;
  const bool has_ties = GENERATE(false, true);
  const auto [estimate_error, expects_second_pass] =
      GENERATE(table<double, bool>({{0, false}, {1e-12, false}, {1e-4, true}}));
  arma::mat scores = Random(1).normal(kClassCount, 4 * kBlockSize) - 5;
  if (has_ties) scores = arma::round(4 * scores);
  scores.row(0) += 1;
  // Impostor scores that are nearer to a genuine score than its estimate is.
  scores.row(1) = scores.row(0) * (1 + 1e-14);
  scores.row(2) = scores.row(0) * (1 - 1e-14);
  const arma::vec genuine = scores.row(0).t();
  const arma::mat impostors = scores.tail_rows(kClassCount - 1);

  VerificationAccumulator accumulator;
  const auto add_blocks = [&] {
    const arma::uvec indices = kClassCount * make_index_range(0, kBlockSize);
    for (Index first = 0; first < scores.n_cols; first += kBlockSize)
      accumulator.add(scores.cols(first, first + kBlockSize - 1), {indices.memptr(), kBlockSize});
  };
  accumulator.start_streaming(arma::conv_to<std::vector<double>>::from(
      genuine + estimate_error * Random(2).normal(genuine.n_elem, 1)));
  add_blocks();
  REQUIRE(accumulator.start_second_pass() == expects_second_pass);
  if (expects_second_pass) add_blocks();
  const auto [counts, locations] = accumulator.finalize();

  std::vector<std::uint64_t> expected;
  for (const double threshold : arma::vec(arma::sort(genuine, "descend")))
    expected.push_back(arma::accu(impostors >= threshold));
  CHECK(counts.false_accepts == expected);
  CHECK(counts.impostor_count == impostors.n_elem);
  CHECK(locations.by_column.size() == scores.n_cols);
  CHECK(locations.by_row[0] == 0);
  CHECK(std::ranges::fold_left(locations.by_row, 0U, std::plus()) ==
        std::ranges::fold_left(locations.by_column, 0U, std::plus()));
}

TEST_CASE("Streaming takes a second pass rather than keep many scores near a threshold") {
  const arma::vec scores = 1e-6 * arma::linspace(0, 1, 1'000'000);
  VerificationAccumulator accumulator;
  accumulator.start_streaming({scores[10], 1});
  accumulator.add(scores, std::array<Index, 1>{10});
  REQUIRE(accumulator.start_second_pass());
  accumulator.add(scores, std::array<Index, 1>{10});
  CHECK(accumulator.finalize().counts.false_accepts[0] == scores.n_elem - 11);
}

}  // namespace
}  // namespace facelab::test
