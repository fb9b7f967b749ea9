#include <facelab/kernel.h>
#include <facelab/parallel.h>
#include <facelab/plugin.h>
#include <facelab/span.h>

#include "solver.h"

using namespace facelab;

namespace {

constexpr auto kCost = Real("cost", "The penalty C on margin violations.").above(0).by_default(10);

/// Up to this number of samples, all binary classifiers share one precomputed kernel matrix.
constexpr Index kMaxSharedKernelSize = 2048;
constexpr Index kBatchSize = 64;

/// The one-vs-one classifier for `positive_label` against `negative_label`. `support_indices`
/// identifies its support vectors, and `weights` holds their dual coefficients.
struct BinaryClassifier {
  Index positive_label = 0;
  Index negative_label = 0;
  arma::uvec support_indices{};
  arma::vec weights{};
  double bias = 0;
};

/// Returns the maximum number of samples for which a binary classifier's kernel matrix is
/// precomputed. The limit rises with `feature_count`, as does the cost of recomputing an entry.
Index get_max_precomputed_size(Index feature_count) {
  return std::clamp<Index>(16 * feature_count, 512, 4096);
}

svm::KernelMatrix make_precomputed_matrix(arma::mat values) {
  const auto matrix = std::make_shared<const arma::mat>(std::move(values));
  return {
      [matrix](const arma::uvec& indices) -> arma::mat { return matrix->submat(indices, indices); },
      [matrix](const arma::uvec& indices, const arma::vec& weights) {
        arma::vec sums(matrix->n_rows);
        for (Index i = 0; i < indices.n_elem; ++i)
          sums += weights[i] * matrix->unsafe_col(indices[i]);
        return sums;
      }};
}

arma::mat compute_kernel_submatrix(const Kernel& kernel, const TrainingSet& gallery,
                                   const arma::uvec& indices) {
  return kernel.select_samples(indices)(gallery.samples_at(indices));
}

/// Returns a kernel matrix for the gallery samples at `sample_indices`, whose entries are computed
/// on demand. The arguments must outlive the result.
svm::KernelMatrix make_on_demand_matrix(const Kernel& kernel, const TrainingSet& gallery,
                                        const arma::uvec& sample_indices) {
  return {[&](const arma::uvec& indices) {
            return compute_kernel_submatrix(kernel, gallery, sample_indices(indices));
          },
          [&](const arma::uvec& indices, const arma::vec& weights) {
            const Kernel subset = kernel.select_samples(sample_indices(indices));
            arma::vec sums(sample_indices.n_elem, arma::fill::none);
            parallel_for((sums.n_elem + kBatchSize - 1) / kBatchSize, [&](Index batch_index) {
              const arma::span batch(batch_index * kBatchSize,
                                     std::min((batch_index + 1) * kBatchSize, sums.n_elem) - 1);
              sums(batch) = subset(gallery.samples_at(sample_indices(batch))).t() * weights;
            });
            return sums;
          }};
}

std::vector<BinaryClassifier> fit_binary_classifiers(const TrainingSet& gallery,
                                                     const Kernel& kernel, double cost) {
  constexpr Index kCheckSampleCount = 256;
  const bool is_shared = gallery.size() <= kMaxSharedKernelSize;
  const Index gram_size = is_shared ? gallery.size() : kCheckSampleCount;
  // The shared kernel matrix or, if there is none, that of a subsample for the precision check.
  const arma::mat gram = compute_kernel_submatrix(
      kernel, gallery, arma::regspace<arma::uvec>(0, gram_size - 1) * gallery.size() / gram_size);
  Span::check_relative_variance(gram);
  const auto make_kernel_matrix = [&](const arma::uvec& sample_indices) {
    if (is_shared) return make_precomputed_matrix(gram(sample_indices, sample_indices));
    return sample_indices.n_elem <= get_max_precomputed_size(gallery.coordinates())
               ? make_precomputed_matrix(compute_kernel_submatrix(kernel, gallery, sample_indices))
               : make_on_demand_matrix(kernel, gallery, sample_indices);
  };

  std::vector<BinaryClassifier> classifiers;
  for (Index negative_label = 1; negative_label < gallery.classes(); ++negative_label) {
    for (Index positive_label = 0; positive_label < negative_label; ++positive_label)
      classifiers.push_back({positive_label, negative_label});
  }
  parallel_for(classifiers.size(), [&](Index i) {
    BinaryClassifier& classifier = classifiers[i];
    const arma::uvec sample_indices = arma::join_cols(gallery.members(classifier.positive_label),
                                                      gallery.members(classifier.negative_label));
    arma::vec targets(sample_indices.n_elem, arma::fill::value(-1));
    targets.head(gallery.members(classifier.positive_label).n_elem).ones();
    const auto [weights, bias] = svm::solve_dual(make_kernel_matrix(sample_indices), targets, cost);
    classifier.support_indices = sample_indices(arma::find(weights));
    classifier.weights = arma::nonzeros(weights);
    classifier.bias = bias;
  });
  return classifiers;
}

/// Returns the gallery indices of all support vectors, and renumbers each classifier's
/// `support_indices` to refer to that list.
arma::uvec collect_support_vectors(std::vector<BinaryClassifier>& classifiers, Index sample_count) {
  arma::uvec is_used(sample_count);
  for (const BinaryClassifier& classifier : classifiers) is_used(classifier.support_indices).ones();
  const arma::uvec positions = arma::cumsum(is_used);
  for (BinaryClassifier& classifier : classifiers)
    classifier.support_indices = positions(classifier.support_indices) - 1;
  return arma::find(is_used);
}

/// Returns the scores (class_count × probe_count): the votes, plus a function of the summed margins
/// in (−1/3, 1/3) that breaks ties. `kernel_values` is probe_count × support_vector_count.
arma::mat count_votes(const std::vector<BinaryClassifier>& classifiers,
                      const arma::mat& kernel_values, Index class_count) {
  arma::mat votes(kernel_values.n_rows, class_count);
  arma::mat margins(kernel_values.n_rows, class_count);
  arma::vec decision(kernel_values.n_rows);
  for (const BinaryClassifier& classifier : classifiers) {
    decision.fill(classifier.bias);
    for (Index i = 0; i < classifier.support_indices.n_elem; ++i)
      decision += classifier.weights[i] * kernel_values.unsafe_col(classifier.support_indices[i]);
    for (Index j = 0; j < kernel_values.n_rows; ++j) {
      ++votes.at(j, decision[j] > 0 ? classifier.positive_label : classifier.negative_label);
      margins.at(j, classifier.positive_label) += decision[j];
      margins.at(j, classifier.negative_label) -= decision[j];
    }
  }
  return (votes + margins / (3 * (arma::abs(margins) + 1))).t();
}

Scorer fit(const TrainingSet& gallery, const Settings& settings, Random& /*random*/) {
  const Kernel full_kernel(gallery, settings);
  const auto classifiers = std::make_shared<std::vector<BinaryClassifier>>(
      fit_binary_classifiers(gallery, full_kernel, settings[kCost]));
  const auto score =
      [kernel = full_kernel.select_samples(collect_support_vectors(*classifiers, gallery.size())),
       classifiers, class_count = gallery.classes()](const arma::mat& probes) {
        return map_blocks(probes, kBatchSize, class_count, [&](const arma::mat& batch) {
          return count_votes(*classifiers, kernel(batch).t(), class_count);
        });
      };
  return {.score = score, .gives_distances = false};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  constexpr double kMaxClassifierCount = 1e7;
  const double classifier_count = size.classes * (size.classes - 1) / 2;
  if (classifier_count > kMaxClassifierCount)
    decline("{} classes require {} binary classifiers, which exceeds the limit of {}", size.classes,
            classifier_count, kMaxClassifierCount);
  const double pair_size = std::min(2 * size.largest_class, size.samples);
  const double block_size = std::min<double>(pair_size, svm::kMaxWorkingSetSize);
  const bool is_shared = size.samples <= kMaxSharedKernelSize;
  // The matrix of a smaller class pair may be precomputed even if that of the largest is not.
  const auto max_precomputed_size =
      static_cast<double>(get_max_precomputed_size(static_cast<Index>(size.coordinates)));
  const double precomputed_size = is_shared || pair_size <= max_precomputed_size ? pair_size
                                  : size.classes > 2 ? max_precomputed_size
                                                     : 0;
  const double on_demand_bytes =
      JobSize::matrix(block_size + 3 * size.coordinates + kBatchSize, block_size);
  // The sample copies that a precomputed matrix requires are freed before a block is extracted.
  const double precomputed_bytes =
      JobSize::matrix(precomputed_size, precomputed_size) +
      std::max(JobSize::matrix(block_size, block_size),
               is_shared ? 0 : JobSize::matrix(3 * size.coordinates, precomputed_size));
  const double solver_bytes =
      JobSize::matrix(16, pair_size) +
      std::max(precomputed_bytes, precomputed_size < pair_size ? on_demand_bytes : 0);
  const double gram_bytes =
      is_shared ? JobSize::matrix(size.samples, size.samples) + 2 * size.of_samples() : 0;
  const double scoring_bytes = JobSize::matrix(2 * size.samples + size.coordinates,
                                               std::min(size.probes, size.threads * kBatchSize));
  return {.asks = is_shared ? MemoryNeeds::Asks::kSamples : MemoryNeeds::Asks::kMeans,
          .kept = size.of_samples() + classifier_count * sizeof(BinaryClassifier) +
                  JobSize::matrix(size.classes - 1, size.samples),
          .working = std::max(size.of_samples() + gram_bytes +
                                  std::min(size.threads, classifier_count) * solver_bytes,
                              scoring_bytes)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "svm",
          .summary = "One-vs-one support vector machines",
          .manual =
              "Solves the C-SVC problem for each pair of classes, as LIBSVM does, with a stopping "
              "tolerance of 10⁻⁵. A class's score is its number of votes; the summed margins break "
              "ties.",
          .parameters = {kCost, kKernel, kWidth, kGamma, kDegree},
          .role = Classifier{.fit = fit, .invariant = always, .needs = estimate_memory},
          .title = "SVM"};
}
