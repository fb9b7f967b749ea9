#include "data/samples/batch.h"

#include "data/samples/byte_products.h"
#include "data/samples/subset_storage.h"
#include "facelab/parallel.h"

namespace facelab {
namespace {

auto make_shared_indices(arma::uvec indices) {
  return std::make_shared<const arma::uvec>(std::move(indices));
}

/// p Σx² − (Σx)² for a sample of p bytes, which is exactly p² times their variance.
double compute_scaled_variance(const Samples& samples, Index index) {
  __extension__ using Int128 = __int128;
  const Int128 sum = samples.totals(index).sum;
  return static_cast<double>(samples.format().features() * Int128{samples.totals(index).squares} -
                             sum * sum);
}

Moments compute_moments(const arma::vec& values) {
  if (values.min() == values.max()) return {values[0], 0, values.n_elem};
  return {arma::mean(values), arma::var(values, 1), values.n_elem};
}

/// As Armadillo's submat(), without its bounds check of every index.
arma::mat gather_submatrix(const arma::mat& gram, const arma::uvec& rows,
                           const arma::uvec& columns) {
  arma::mat result(rows.n_elem, columns.n_elem, arma::fill::none);
  double* next = result.memptr();
  for (const Index j : columns) {
    const double* column = gram.colptr(j);
    for (const Index i : rows) *next++ = column[i];
  }
  return result;
}

}  // namespace

Batch::Batch(std::shared_ptr<const Samples> samples)
    : samples_(std::move(samples)),
      indices_(make_shared_indices(make_index_range(0, samples_->size()))) {}

Batch::Batch(const Format& format, arma::mat values)
    : Batch(std::make_shared<Samples>(format, std::move(values))) {}

Batch::Batch(std::shared_ptr<const Samples> samples, SharedIndices indices)
    : samples_(std::move(samples)), indices_(std::move(indices)) {}

Batch Batch::concatenate(const std::vector<Batch>& batches) {
  Index count = 0;
  for (const Batch& batch : batches) count += batch.size();
  const Format format = batches[0].format();
  const bool have_same_storage = std::ranges::all_of(batches, [&](const Batch& batch) {
    return batch.format() == format && batch.is_bytes() == batches[0].is_bytes();
  });
  Index next = 0;
  if (!have_same_storage || !batches[0].is_bytes()) {
    arma::mat values(format.features(), count, arma::fill::none);
    for (const Batch& batch : batches) {
      values.cols(next, next + batch.size() - 1) = batch.view_matrix();
      next += batch.size();
    }
    return {have_same_storage ? format : format.without_range(), std::move(values)};
  }
  const auto samples = std::make_shared<Samples>(batches[0].samples_->format(), count);
  Batch result(samples);
  for (const Batch& batch : batches) {
    for (const Index i : batch.indices()) samples->set(next++, batch.samples_->image(i));
    result.gains_ = arma::join_cols(result.gains_, batch.gains_);
    result.offsets_ = arma::join_cols(result.offsets_, batch.offsets_);
  }
  return result;
}

bool Batch::is_complete() const {
  return size() == samples_->size() && arma::all(indices() == make_index_range(0, size()));
}

Format Batch::format() const {
  return gains_.empty() ? samples_->format() : samples_->format().without_range();
}

Batch Batch::subset(const arma::uvec& positions) const {
  Batch batch(samples_, make_shared_indices(indices()(positions)));
  batch.cache_ = cache_;
  if (!gains_.empty()) {
    batch.gains_ = gains_(positions);
    batch.offsets_ = offsets_(positions);
  }
  if (cache_) {
    batch.cache_indices_ = cache_indices_ == indices_
                               ? batch.indices_
                               : make_shared_indices((*cache_indices_)(positions));
  }
  return batch;
}

Batch Batch::subsample(Index max_count) const {
  const Index count = std::min(max_count, size());
  return subset(make_index_range(0, count) * size() / count);
}

arma::vec Batch::compute_stored_means() const {
  arma::vec sums(size());
  for (Index i = 0; i < size(); ++i)
    sums[i] = static_cast<double>(samples_->totals(indices()[i]).sum);
  return sums / static_cast<double>(format().features());
}

Batch Batch::rescale(const std::function<Rescaling(const Moments&)>& get_rescaling) const {
  if (!is_bytes()) {
    arma::mat values = matrix();
    parallel_for(size(), [&](Index i) {
      arma::vec sample = values.unsafe_col(i);
      const Rescaling rescaling = get_rescaling(compute_moments(sample));
      sample = rescaling.gain * sample + rescaling.offset;
    });
    return {format().without_range(), std::move(values)};
  }
  Batch result = *this;
  result.cache_.reset();
  if (gains_.empty()) {
    result.gains_.ones(size());
    result.offsets_.zeros(size());
  }
  const Index count = format().features();
  const arma::vec means = compute_stored_means();
  for (Index i = 0; i < size(); ++i) {
    double& gain = result.gains_[i];
    double& offset = result.offsets_[i];
    const double variance = compute_scaled_variance(*samples_, indices()[i]) / std::pow(count, 2);
    const Rescaling rescaling =
        get_rescaling({gain * means[i] + offset, gain * gain * variance, count});
    gain *= rescaling.gain;
    offset = rescaling.gain * offset + rescaling.offset;
  }
  return result;
}

Batch Batch::map_bytes(const std::function<void(std::span<std::uint8_t>, Index)>& transform) const {
  const auto result = std::make_shared<Samples>(format(), size());
  parallel_for_chunked(size(), [&](Index position) {
    result->set(position, samples_->bytes(indices()[position]),
                [&](std::span<std::uint8_t> bytes) { transform(bytes, position); });
  });
  return Batch(result);
}

Batch Batch::with_gram_cache() const {
  if (cache_) return *this;
  Batch result = *this;
  result.cache_ =
      std::make_shared<GramCache>(GramCache{compute_gram(*this), compute_squared_norms().t()});
  result.cache_indices_ =
      is_complete() ? indices_ : make_shared_indices(make_index_range(0, size()));
  return result;
}

Image Batch::image(Index position) const {
  Image image = samples_->image(indices()[position]);
  if (gains_.empty()) return image;
  image.pixels =
      static_cast<float>(gains_[position]) * image.pixels + static_cast<float>(offsets_[position]);
  image.white = 0;
  image.is_whole = false;
  return image;
}

arma::mat Batch::copy_stored_rows(Index first, Index count) const {
  return samples_->copy_rows(indices(), first, count);
}

std::shared_ptr<const SampleStorage> Batch::make_storage() const {
  return gains_.empty() ? make_subset_storage(samples_, indices()) : make_dense_storage(matrix());
}

arma::vec Batch::compute_mean() const {
  return (is_plain_bytes() ? samples_->compute_sum(indices())
                           : arma::vec(combine(arma::ones(size())))) /
         static_cast<double>(size());
}

arma::mat Batch::matrix() const {
  arma::mat values = copy_stored_rows(0, format().features());
  for (Index i = 0; i < gains_.n_elem; ++i) values.col(i) = gains_[i] * values.col(i) + offsets_[i];
  return values;
}

arma::Mat<std::uint8_t> Batch::copy_bytes() const {
  arma::Mat<std::uint8_t> bytes(format().features(), size(), arma::fill::none);
  for (Index i = 0; i < size(); ++i)
    std::copy_n(samples_->bytes(indices()[i]), bytes.n_rows, bytes.colptr(i));
  return bytes;
}

arma::mat Batch::view_matrix() const {
  if (!gains_.empty()) return matrix();
  return samples_->view_columns(indices());
}

arma::mat Batch::map_blocks(Index row_count, const Mapping& mapping) const {
  const Index block_size = std::max<Index>(64, (1 << 16) / format().features());
  arma::mat result = allocate_matrix(row_count, size());
  parallel_for_blocks(size(), block_size, [&](Index first, Index count) {
    alias_columns(result, first, count) = mapping(slice(first, count).matrix());
  });
  return result;
}

arma::mat Batch::combine(const arma::mat& weights) const {
  const Index block_size = std::max<Index>(256, (1 << 16) / size());
  const arma::mat scaled_weights = gains_.empty() ? weights : weights.each_col() % gains_;
  arma::mat result(format().features(), weights.n_cols, arma::fill::none);
  parallel_for_blocks(result.n_rows, block_size, [&](Index first, Index count) {
    result.rows(first, first + count - 1) = copy_stored_rows(first, count) * scaled_weights;
  });
  if (!gains_.empty()) result.each_row() += offsets_.t() * weights;
  return result;
}

void Batch::rescale_gram(const Batch& other, arma::mat& gram) const {
  // x·y = p mean(x) mean(y) + the product of the deviations, and only the latter takes the gains.
  const auto count = static_cast<double>(format().features());
  const arma::vec means = compute_stored_means();
  const arma::vec other_means = other.compute_stored_means();
  const arma::vec new_means = gains_ % means + offsets_;
  const arma::vec other_new_means = other.gains_ % other_means + other.offsets_;
  for (Index j = 0; j < gram.n_cols; ++j) {
    double* column = gram.colptr(j);
    for (Index i = 0; i < gram.n_rows; ++i) {
      column[i] = gains_[i] * other.gains_[j] * (column[i] - count * (means[i] * other_means[j])) +
                  count * (new_means[i] * other_new_means[j]);
    }
  }
}

arma::mat Batch::compute_gram(const Batch& other) const {
  if (cache_ && cache_ == other.cache_)
    return gather_submatrix(cache_->gram, *cache_indices_, *other.cache_indices_);
  if (!is_bytes() && this == &other && size() > 512) {
    return sum_inner_products(format().features(), std::bind_front(&Batch::copy_stored_rows, this));
  }
  if (!is_bytes() || !other.is_bytes() || gains_.empty() != other.gains_.empty()) {
    return this == &other ? inner_products(view_matrix())
                          : inner_products(view_matrix(), other.view_matrix());
  }
  arma::mat result = compute_byte_gram(*samples_, indices(), *other.samples_, other.indices());
  if (!gains_.empty()) rescale_gram(other, result);
  return result;
}

arma::rowvec Batch::compute_squared_norms() const {
  if (cache_) return cache_->squared_norms(*cache_indices_).t();
  arma::rowvec norms(size());
  const Index count = format().features();
  const arma::vec means = is_bytes() ? compute_stored_means() : arma::vec();
  for (Index i = 0; i < size(); ++i) {
    if (!is_bytes()) {
      norms[i] = squared_norms(samples_->values().unsafe_col(indices()[i]))[0];
    } else if (gains_.empty()) {
      norms[i] = static_cast<double>(samples_->totals(indices()[i]).squares);
    } else {
      norms[i] = std::pow(gains_[i], 2) * compute_scaled_variance(*samples_, indices()[i]) /
                     static_cast<double>(count) +
                 static_cast<double>(count) * std::pow(gains_[i] * means[i] + offsets_[i], 2);
    }
  }
  return norms;
}

}  // namespace facelab
