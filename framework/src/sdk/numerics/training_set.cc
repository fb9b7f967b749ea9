// A training set's labels and moments. pca.cc has its decompositions.

#include "facelab/training_set.h"

#include <numeric>
#include <ranges>
#include <span>

namespace facelab {

TrainingSet::TrainingSet(arma::mat samples, arma::uvec labels, Format format,
                         arma::vec principal_scatter)
    : TrainingSet(
          Source{[storage = make_dense_storage(std::move(samples), std::move(principal_scatter))] {
            return storage;
          }},
          std::move(labels), format) {}

TrainingSet::TrainingSet(Source source, arma::uvec labels, Format format)
    : source_(std::move(source)), labels_(std::move(labels)), format_(format) {
  // Most sets are sorted by class, so the labels are processed in runs of equal values.
  auto runs = std::views::chunk_by(std::span(labels_.memptr(), size()), std::equal_to());
  arma::uvec counts(labels_.max() + 1);
  for (const auto run : runs) counts[run[0]] += run.size();
  class_sizes_ = arma::conv_to<arma::vec>::from(counts);
  members_.reserve(counts.n_elem);
  for (const Index count : counts) members_.emplace_back(count, arma::fill::none);
  counts.zeros();
  for (const auto run : runs) {
    Index* first = members_[run[0]].memptr() + counts[run[0]];
    std::iota(first, first + run.size(), run.data() - labels_.memptr());
    counts[run[0]] += run.size();
  }
}

std::string TrainingSet::class_name(Index label) const {
  return source_.class_names.empty() ? std::to_string(label) : source_.class_names[label];
}

const arma::rowvec& TrainingSet::squared_norms() const {
  return squared_norms_.get([this]() -> arma::rowvec {
    if (has_fast_gram()) return source_.compute_squared_norms();
    return storage().map_blocks(1, [](Index /*first*/, const arma::mat& block) -> arma::mat {
      return facelab::squared_norms(block);
    });
  });
}

const arma::vec& TrainingSet::mean() const {
  return mean_.get([this] { return storage().compute_mean(); });
}

const arma::vec& TrainingSet::standard_deviations() const {
  return standard_deviations_.get([this]() -> arma::vec {
    const arma::vec& center = mean();
    const auto compute_scaled = [&](double scale) -> arma::vec {
      const arma::mat squares = storage().sum_blocks([&](Index /*first*/, const arma::mat& block) {
        arma::vec sum(block.n_rows);
        for (Index i = 0; i < block.n_cols; ++i)
          sum += arma::square(scale * (block.unsafe_col(i) - center));
        return sum;
      });
      return arma::sqrt(squares / static_cast<double>(size())) / scale;
    };
    // The squares of deviations below about 2⁻⁵¹¹ underflow. Results anywhere near that are
    // computed again at a scale that is a power of two, which changes no digit.
    arma::vec deviations = compute_scaled(1);
    const arma::uvec underflow_indices = arma::find(deviations < 0x1p-480);
    if (!storage().is_integer() && !underflow_indices.empty())
      deviations(underflow_indices) = compute_scaled(0x1p+600)(underflow_indices);
    return deviations;
  });
}

const arma::mat& TrainingSet::class_means() const {
  return class_means_.get([this] {
    const SampleStorage& values = storage();
    arma::mat means = allocate_matrix(values.row_count(), classes());
    const Index block_size = 1 + (1 << 19) * classes() / (size() * values.row_count());
    parallel_for_blocks(classes(), block_size, [&](Index first, Index count) {
      for (Index label = first; label < first + count; ++label)
        means.col(label) = values.compute_sum(members(label)) / class_sizes_[label];
    });
    return means;
  });
}

double TrainingSet::within_trace() const {
  const arma::mat& means = class_means();
  return arma::accu(storage().sum_blocks([&](Index first, const arma::mat& block) {
    arma::vec sum(block.n_rows);
    for (Index i = 0; i < block.n_cols; ++i)
      sum += arma::square(block.unsafe_col(i) - means.unsafe_col(labels_[first + i]));
    return sum;
  }));
}

arma::mat TrainingSet::mean_by_class(const arma::mat& columns) const {
  arma::mat sums(columns.n_rows, classes());
  for (Index i = 0; i < size(); ++i) sums.unsafe_col(labels_[i]) += columns.unsafe_col(i);
  return sums.each_row() / class_sizes_.t();
}

arma::mat TrainingSet::within_class(const arma::mat& columns) const {
  const arma::mat means = mean_by_class(columns);
  arma::mat deviations = allocate_matrix(columns.n_rows, size());
  for (Index i = 0; i < size(); ++i)
    deviations.unsafe_col(i) = columns.unsafe_col(i) - means.unsafe_col(labels_[i]);
  return deviations;
}

arma::mat TrainingSet::project(const arma::mat& basis) const {
  const arma::vec projected_mean = basis.t() * mean();
  return storage().map_blocks(basis.n_cols, [&](Index /*first*/, const arma::mat& block) {
    arma::mat features = basis.t() * block;
    features.each_col() -= projected_mean;
    return features;
  });
}

SampleProducts TrainingSet::products_with(const arma::mat& vectors) const {
  return [&values = storage(), &vectors](const arma::uvec& indices) -> arma::mat {
    return vectors.t() * values.copy_columns(indices);
  };
}

}  // namespace facelab
