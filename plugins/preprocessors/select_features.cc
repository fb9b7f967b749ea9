#include <facelab/parallel.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kCount = Integer("count", "The number of features to keep.")
                            .at_least(1)
                            .among("all")
                            .by_default(50)
                            .labelled("Number of selected features");
constexpr auto kBy =
    Choice("by", "The ranking criterion: the F statistic of a one-way ANOVA, or the variance.")
        .among("f variance")
        .by_default("f");

/// Returns each feature's ratio of between-class to within-class scatter, which is proportional to
/// its F statistic.
arma::vec compute_fisher_ratios(const TrainingSet& training) {
  constexpr Index kPartialSumCount = 8;
  constexpr Index kBlockValueCount = 1 << 17;
  const arma::vec& deviations = training.standard_deviations();
  // Scaling by a power of two is exact, and prevents underflow in the squares of tiny features.
  arma::vec scales = deviations;
  scales.transform([](double deviation) { return deviation < 0x1p-400 ? 0x1p+600 : 1.0; });
  const arma::vec& mean = training.mean();
  const arma::mat& class_means = training.class_means();
  arma::mat between(scales.n_elem, kPartialSumCount);
  arma::mat within(scales.n_elem, kPartialSumCount);
  const Index block_size = 1 + kBlockValueCount / scales.n_elem;
  const auto add_part = [&](Index part) {
    for (Index label = part; label < training.classes(); label += kPartialSumCount) {
      between.unsafe_col(part) += training.class_sizes()[label] *
                                  arma::square(scales % (class_means.unsafe_col(label) - mean));
    }
    for (Index first = part * block_size; first < training.size();
         first += kPartialSumCount * block_size) {
      const arma::mat block = training.samples_at(
          make_index_range(first, std::min(block_size, training.size() - first)));
      for (Index i = 0; i < block.n_cols; ++i) {
        within.unsafe_col(part) += arma::square(
            scales % (block.unsafe_col(i) - class_means.unsafe_col(training.labels()[first + i])));
      }
    }
  };
  parallel_for(kPartialSumCount, add_part, training.size() > block_size ? kPartialSumCount : 1);
  arma::vec ratios = arma::sum(between, 1) / arma::sum(within, 1);
  // A constant feature gives 0 / 0, or an arbitrary value after rounding error. Rank it last.
  ratios(arma::find(deviations == 0)).fill(-1);
  return ratios;
}

/// Rounds to the 24 bits of single precision, but keeps the exponent range of doubles. Variances
/// that differ only by rounding, as after z-score, are then tied.
arma::vec round_significands(arma::vec values) {
  return values.transform([](double value) {
    int exponent = 0;
    const auto significand = static_cast<float>(std::frexp(value, &exponent));
    return std::ldexp(static_cast<double>(significand), exponent);
  });
}

Mapping fit(const TrainingSet& training, const Settings& settings) {
  if (settings.is(kBy, "f") && training.size() == training.classes()) {
    decline("the F statistic needs a class with two training samples");
  }
  const arma::vec scores = settings.is(kBy, "f")
                               ? compute_fisher_ratios(training)
                               : round_significands(training.standard_deviations());
  const Index count = count_to_keep(settings, kCount, scores.n_elem);
  arma::uvec order = arma::regspace<arma::uvec>(0, scores.n_elem - 1);
  std::nth_element(order.begin(), order.begin() + count - 1, order.end(), [&](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
  return KeptFeatures{arma::sort(order.head(count))};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  return {.asks = MemoryNeeds::Asks::kSamples,
          .features = settings.is(kCount, "all") ? size.coordinates
                                                 : static_cast<double>(settings[kCount])};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "select-features",
          .summary = "Univariate feature selection by the F statistic or the variance",
          .manual =
              "Keeps the `count` features with the highest scores in the training set. Ties go to "
              "the lower feature index. `selected_features.csv` reports how often each feature was "
              "selected.",
          .parameters = {kCount, kBy},
          .role = Preprocessor{.learn = fit, .needs = estimate_memory},
          .title = "feature selection"};
}
