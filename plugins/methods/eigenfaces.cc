#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kVariance = Real("variance",
                                "Keeps the fewest components that explain this fraction of the "
                                "variance that remains after `drop`.")
                               .above(0)
                               .at_most(1)
                               .by_default(0.95)
                               .unless("dimensions");
constexpr auto kDrop = Integer("drop", "The number of leading components to skip.").by_default(0);
constexpr auto kWhiten = Flag("whiten", "Scales each feature to unit variance.").by_default(false);

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const Index drop = settings[kDrop];
  const std::optional<Index> requested = find_count(settings, kDimensions);
  const LeadingComponents* leading =
      requested ? training.find_leading_components(drop + *requested) : nullptr;
  const arma::vec& scatter = leading != nullptr ? leading->scatter : training.principal_scatter();
  if (drop >= scatter.n_elem)
    decline("drop={} leaves none of the {} components", drop, scatter.n_elem);
  const arma::vec remaining = scatter.tail(scatter.n_elem - drop);
  const Index count =
      count_to_keep(settings, kDimensions, remaining.n_elem,
                    count_for_fraction(remaining, settings.find(kVariance).value_or(1)));

  arma::mat basis = leading != nullptr ? arma::mat(leading->axes.head_cols(drop + count))
                                       : training.leading_axes(drop + count);
  if (drop > 0) basis.shed_cols(0, drop - 1);
  if (settings[kWhiten])
    basis.each_row() /=
        arma::sqrt(remaining.head(count) / static_cast<double>(training.size() - 1)).t();
  return {.map = Projection{std::move(basis)},
          .spectrum = scatter,
          .skipped_component_count = drop,
          .spectrum_remainder = leading != nullptr ? leading->remainder : 0};
}

MemoryNeeds estimate_memory(const JobSize& /*size*/, const Settings& /*settings*/) {
  return {.asks = MemoryNeeds::Asks::kAxes};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "eigenfaces",
          .summary = "The leading principal components",
          .manual =
              "Turk and Pentland 1991. The first three components often capture the illumination.",
          .parameters = {kVariance, kDimensions.derived("from `variance`"), kDrop, kWhiten},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_memory,
                         .is_cheaper_narrow = true},
          .title = "Eigenfaces"};
}
