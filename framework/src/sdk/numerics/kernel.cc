#include "facelab/kernel.h"

#include <bit>
#include <numbers>
#include <ranges>

#include "facelab/span.h"

namespace facelab {
namespace {

/// Replaces each of the `count` inner products x·y in `values` by exp(−γ ‖x − y‖²), given each ‖x‖²
/// in `norms` and ‖y‖² as `norm`. Its exp is accurate to 2 ulp and, unlike std::exp, vectorizes.
FACELAB_VECTORIZED void apply_rbf(double* values, const double* norms, double norm, Index count,
                                  double gamma) {
  // Adding this rounds to an integer n, and leaves the biased exponent of 2ⁿ in the low bits.
  constexpr double kRoundingShift = 0x1.8p52 + 1023;
  constexpr double kLog2High = 0x1.62e42feep-1;
  constexpr double kLog2Low = 0x1.a39ef35793c76p-33;
  constexpr double kMinExponent = -700;
  constexpr auto kTaylorCoefficients = [] {
    std::array<double, 14> terms = {1};
    for (Index k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<double>(k);
    return terms;
  }();
  for (Index i = 0; i < count; ++i) {
    const double distance = norms[i] + norm - 2 * values[i];
    // exp(x) = 2ⁿ exp(r), where x = n log 2 + r.
    const double x = -gamma * (distance > 0 ? distance : 0);
    const double rounded = x * std::numbers::log2e + kRoundingShift;
    const double n = rounded - kRoundingShift;
    const double r = x - n * kLog2High - n * kLog2Low;
    double even = kTaylorCoefficients[12];
    double odd = kTaylorCoefficients[13];
#pragma GCC unroll 5
    for (Index k = 10; k > 0; k -= 2) {
      even = even * (r * r) + kTaylorCoefficients[k];
      odd = odd * (r * r) + kTaylorCoefficients[k + 1];
    }
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(rounded) << 52);
    values[i] = x < kMinExponent ? 0 : power * (1 + (r + r * r * (even + r * odd)));
  }
}

}  // namespace

Kernel::Kernel(const TrainingSet& training, const Settings& settings)
    : kind_(settings[kKernel]),
      degree_(static_cast<double>(settings[kDegree])),
      origin_(kind_ == "polynomial" ? arma::vec(training.coordinates()) : training.mean()) {
  constexpr Index kBlockSize = 256;
  arma::mat centered = allocate_matrix(training.coordinates(), training.size());
  parallel_for_blocks(centered.n_cols, kBlockSize, [&](Index first, Index count) {
    alias_columns(centered, first, count) =
        training.samples_at(make_index_range(first, count)).each_col() - origin_;
  });
  samples_ = std::make_shared<arma::mat>(std::move(centered));
  squared_norms_ = std::make_shared<arma::rowvec>(squared_norms(samples()));
  if (const auto gamma = settings.find(kGamma)) {
    gamma_ = *gamma;
    return;
  }
  const double scale = (kind_ == "rbf" ? 2 : 1) * arma::mean(*squared_norms_);
  if (scale == 0) decline("all the training samples are the same");
  gamma_ = 1 / (settings[kWidth] * scale);
}

arma::mat Kernel::apply_to_products(arma::mat products, const arma::rowvec& probe_norms) const {
  if (kind_ == "linear") return products;
  const Index block_size = std::max<Index>(1, (1 << 16) / products.n_rows);
  parallel_for_blocks(products.n_cols, block_size, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      if (kind_ == "rbf") {
        apply_rbf(products.colptr(j), squared_norms_->memptr(), probe_norms[j], products.n_rows,
                  gamma_);
      } else {
        products.col(j) = arma::pow(gamma_ * products.col(j) + 1, degree_);
      }
    }
  });
  return products;
}

arma::mat Kernel::operator()(const arma::mat& probes) const {
  const arma::mat centered = probes.each_col() - origin_;
  return apply_to_products(inner_products(samples(), centered), squared_norms(centered));
}

arma::mat Kernel::compute_matrix() const {
  return apply_to_products(inner_products(samples()), *squared_norms_);
}

bool Kernel::equals_samples(const arma::mat& probes) const {
  return arma::size(probes) == arma::size(samples()) &&
         std::ranges::all_of(std::views::iota(Index{0}, probes.n_cols), [&](Index j) {
           return arma::all(probes.unsafe_col(j) - origin_ == samples().unsafe_col(j));
         });
}

Kernel Kernel::select_samples(const arma::uvec& indices) const {
  Kernel subset = *this;
  subset.samples_ = std::make_shared<arma::mat>(samples().cols(indices));
  subset.squared_norms_ = std::make_shared<arma::rowvec>(squared_norms_->cols(indices));
  return subset;
}

Model fit_with_kernel(const TrainingSet& training, const Settings& settings,
                      const std::function<Model(const TrainingSet&)>& fit,
                      std::optional<Index> axis_count) {
  const Kernel kernel(training, settings);
  const Span span(kernel.compute_matrix(), axis_count);
  const TrainingSet mapped(span.compute_training_coordinates(), training.labels(),
                           training.format(), span.scatter());
  Model model = fit(mapped);
  const arma::mat& basis = std::get<Projection>(model.map).basis;
  const arma::vec origin = basis.t() * mapped.mean();
  model.spectrum_remainder = span.omitted_scatter();
  model.map = Embedding{[kernel, weights = span.compute_weights(basis), origin,
                         training_features = mapped.project(basis)](const arma::mat& probes) {
    constexpr Index kBlockSize = 256;
    if (kernel.equals_samples(probes)) return training_features;
    return map_blocks(probes, kBlockSize, weights.n_cols, [&](const arma::mat& block) {
      return arma::mat(inner_products(weights, kernel(block)).each_col() - origin);
    });
  }};
  return model;
}

MemoryNeeds estimate_kernel_memory(const JobSize& size, double feature_count) {
  check_eigen_order(size.samples);
  return {.asks = MemoryNeeds::Asks::kSamples,
          .kept = size.of_samples() + 2 * JobSize::matrix(size.samples, feature_count),
          .working = size.of_samples() + size.of_probes() +
                     JobSize::matrix(size.samples,
                                     std::max({4 * size.samples,
                                               3 * size.samples + 2 * feature_count, size.probes})),
          .features = feature_count};
}

MemoryNeeds estimate_kernel_discriminant_memory(const JobSize& size, const Settings& /*settings*/) {
  return estimate_kernel_memory(size, size.classes - 1);
}

}  // namespace facelab
