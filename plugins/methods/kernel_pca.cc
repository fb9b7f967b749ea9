#include <facelab/kernel.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kVariance =
    Real("variance",
         "Keeps the smallest number of components that explains this fraction of the variance.")
        .above(0)
        .at_most(1)
        .by_default(0.95)
        .unless("dimensions");

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const auto fit_mapped = [&](const TrainingSet& mapped) {
    const Components& pca = mapped.components();
    const Index default_count =
        count_for_fraction(pca.scatter, settings.find(kVariance).value_or(1));
    const Index component_count = count_to_keep(settings, kDimensions, pca.rank(), default_count);
    return Model{Projection{pca.to_basis(arma::eye(component_count, component_count))},
                 pca.scatter};
  };
  return fit_with_kernel(training, settings, fit_mapped, find_count(settings, kDimensions));
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  const std::optional<Index> count = find_count(settings, kDimensions);
  return estimate_kernel_memory(
      size, count ? std::min(size.samples, static_cast<double>(*count)) : size.samples);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "kernel-pca",
          .summary = "Principal components in a kernel's feature space",
          .manual =
              "Projects onto the leading principal axes in feature space, which are computed from "
              "the eigenvectors of the centered kernel matrix (Schölkopf, Smola and Müller 1998).",
          .parameters = {kVariance, kDimensions.derived("from `variance`"), kKernel, kWidth, kGamma,
                         kDegree},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_memory,
                         .is_cheaper_narrow = true},
          .title = "Kernel PCA"};
}
