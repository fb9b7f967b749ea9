#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kClasses =
    Integer("classes", "The number of classes.").between(2, 1e4).by_default(3);
constexpr auto kPerClass =
    Integer("per_class", "The number of samples per class.").between(1, 1e6).by_default(100);
constexpr auto kFeatures =
    Integer("features", "The number of features.").between(1, 1e6).by_default(10);
constexpr auto kMeanDimensions =
    Integer("mean_dimensions",
            "The number of features in which the class means differ; at most classes − 1.")
        .by_default(1);
constexpr auto kMeanShift = Real("mean_shift", "The step between the class means along a feature.")
                                .between(0, 1e6)
                                .by_default(2);
constexpr auto kVarianceDimensions =
    Integer("variance_dimensions",
            "The number of additional features in which the class variances differ.")
        .by_default(0);
constexpr auto kVarianceRatio =
    Real("variance_ratio", "The ratio of the largest class variance to the smallest.")
        .between(1, 1e12)
        .by_default(9);
constexpr auto kSeed = Integer("seed", "The random seed of the samples.").by_default(1);

Collection read(const Settings& settings) {
  constexpr double kMaxValueCount = 2e8;
  const Index class_count = settings[kClasses];
  const Index samples_per_class = settings[kPerClass];
  const Index feature_count = settings[kFeatures];
  const Index mean_dimension_count = settings[kMeanDimensions];
  const Index variance_dimension_count = settings[kVarianceDimensions];
  if (mean_dimension_count >= class_count ||
      mean_dimension_count + variance_dimension_count > feature_count) {
    refuse(
        "'mean_dimensions' ({}) must be below 'classes' ({}), and its sum with "
        "'variance_dimensions' ({}) at most 'features' ({}).",
        mean_dimension_count, class_count, variance_dimension_count, feature_count);
  }
  if (static_cast<double>(class_count * samples_per_class * std::max<Index>(feature_count, 50)) >
      kMaxValueCount) {
    refuse("the dataset exceeds the limit of {} values, or {} samples.", kMaxValueCount,
           kMaxValueCount / 50);
  }
  Collection collection{.samples = {},
                        .features = arma::mat(feature_count, class_count * samples_per_class),
                        .is_synthetic = true};
  for (Index k = 0; k < class_count; ++k) {
    arma::mat class_samples = Random(settings[kSeed])
                                  .branch("gaussian")
                                  .branch(k)
                                  .normal(feature_count, samples_per_class);
    if (k > 0 && mean_dimension_count > 0) {
      const Index step_count = 1 + (k - 1) / mean_dimension_count;
      class_samples.row((k - 1) % mean_dimension_count) +=
          settings[kMeanShift] * static_cast<double>(step_count);
    }
    for (Index j = 0; j < variance_dimension_count; ++j) {
      const double variance_exponent =
          static_cast<double>((k + j) % class_count) / static_cast<double>(class_count - 1);
      class_samples.row(mean_dimension_count + j) *=
          std::pow(settings[kVarianceRatio], variance_exponent / 2);
    }
    collection.features.cols(k * samples_per_class, (k + 1) * samples_per_class - 1) =
        class_samples;
    for (Index i = 0; i < samples_per_class; ++i) {
      collection.samples.push_back({fmt::format("sample {}", k * samples_per_class + i + 1),
                                    {{"class", std::to_string(k + 1)}}});
    }
  }
  return collection;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "gaussian",
          .summary = "Synthetic Gaussian classes with specified differences in mean and covariance",
          .manual =
              "Features are independent and normal, with mean 0 and variance 1 except as follows. "
              "Number the K classes and the features from 0, and let m be `mean_dimensions`. Class "
              "k > 0 has the mean `mean_shift` · (1 + ⌊(k − 1) / m⌋) in feature (k − 1) mod m. For "
              "each j below `variance_dimensions`, class k has the variance `variance_ratio` ^ "
              "(((k + j) mod K) / (K − 1)) in feature m + j. The dimension of the discriminative "
              "subspace is `mean_dimensions` + `variance_dimensions`.",
          .parameters = {kClasses, kPerClass, kFeatures, kMeanDimensions, kMeanShift,
                         kVarianceDimensions, kVarianceRatio, kSeed},
          .role = Reader{read},
          .title = "normal classes"};
}
