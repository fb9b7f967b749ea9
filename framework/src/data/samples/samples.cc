#include "data/samples/samples.h"

#include <cstring>
#include <mutex>

#include "facelab/huge_pages.h"
#include "facelab/linalg.h"
#include "facelab/parallel.h"

namespace facelab {
namespace {

constexpr Index kTileSize = 16;

Index round_up(Index value, Index step) { return (value + step - 1) / step * step; }

std::shared_ptr<std::uint8_t> allocate_aligned(Index size) {
  size = round_up(std::max<Index>(size, 1), Samples::kAlignment);
  void* memory = std::aligned_alloc(Samples::kAlignment, size);
  if (memory == nullptr) throw std::bad_alloc();
  prefer_huge_pages(memory, size);
  return {static_cast<std::uint8_t*>(memory), std::free};
}

/// Four perfect shuffles transpose a tile of 16 x 16, and compile to vector instructions.
void transpose_tile(std::array<std::uint8_t, kTileSize * kTileSize>& tile) {
  constexpr Index kHalf = kTileSize * kTileSize / 2;
  for (int round = 0; round < 4; ++round) {
    const auto previous = tile;
    for (Index i = 0; i < kHalf; ++i) {
      tile[2 * i] = previous[i];
      tile[2 * i + 1] = previous[kHalf + i];
    }
  }
}

FACELAB_VECTORIZED void add_bytes(const std::uint8_t* bytes, std::int32_t* __restrict sums,
                                  Index count) {
  for (Index i = 0; i < count; ++i) sums[i] += bytes[i];
}

/// The totals come from products that need more than 16 bits, since those compile to a
/// multiply-add instruction.
FACELAB_VECTORIZED void add_totals(const std::uint8_t* bytes, Index count,
                                   Samples::Totals& totals) {
  int sum_255 = 0;    // Σ x (x − 255)
  int sum_256 = 0;    // Σ x (x − 256)
  int sum_mixed = 0;  // Σ x (x − 255) over the odd indices, and Σ x (x − 256) over the even.
  std::uint16_t parity = 0;
  for (Index i = 0; i < count; ++i, ++parity) {
    const std::int16_t value = bytes[i];
    sum_255 += value * static_cast<std::int16_t>(value - 255);
    sum_256 += value * static_cast<std::int16_t>(value - 256);
    sum_mixed += value * static_cast<std::int16_t>(value - 256 + (parity & 1));
  }
  totals.sum += sum_255 - sum_256;
  totals.odd_sum += sum_mixed - sum_256;
  totals.squares += sum_256 + std::int64_t{256} * (sum_255 - sum_256);
}

FACELAB_VECTORIZED void narrow_to_bytes(const float* values, std::uint8_t* __restrict bytes,
                                        Index count) {
  for (Index i = 0; i < count; ++i)
    bytes[i] = static_cast<std::uint8_t>(
        static_cast<int>(std::min(255.0F, std::max(0.0F, values[i])) + 0.5F));
}

FACELAB_VECTORIZED void bytes_to_doubles(const std::uint8_t* bytes, double* __restrict values,
                                         Index count) {
  for (Index i = 0; i < count; ++i)
    values[i] = bytes[i];  // std::copy_n would peel one byte, and misalign the loads.
}

}  // namespace

Samples::Samples(Format format, Index count) : format_(format), size_(count) {
  if (fits_bytes(format)) {
    stride_ = round_up(format.features(), kAlignment);
    bytes_ = allocate_aligned(stride_ * count);
    totals_.resize(count);
  } else {
    values_ = allocate_matrix(format.features(), count);
  }
}

Samples::Samples(Format format, arma::mat values)
    : format_(format), size_(values.n_cols), values_(std::move(values)) {}

void Samples::set(Index index, const Image& image) {
  const Index count = format_.features();
  if (!is_bytes()) {
    Image stored = image;
    stored.quantize();
    std::copy_n(stored.pixels.memptr(), count, values_.colptr(index));
    return;
  }
  std::uint8_t* out = bytes_.get() + index * stride_;
  narrow_to_bytes(image.pixels.memptr(), out, count);
  std::fill(out + count, out + stride_, 0);
  update_totals(index);
}

void Samples::set(Index index, const std::uint8_t* source,
                  const std::function<void(std::span<std::uint8_t>)>& transform) {
  std::uint8_t* destination = bytes_.get() + index * stride_;
  std::copy_n(source, stride_, destination);
  transform({destination, format_.features()});
  update_totals(index);
}

void Samples::update_totals(Index index) {
  Totals totals;
  for (Index first = 0; first < stride_; first += kMaxDotLength)
    add_totals(bytes(index) + first, std::min(kMaxDotLength, stride_ - first), totals);
  totals_[index] = totals;
}

arma::vec Samples::compute_sum(const arma::uvec& indices) const {
  constexpr Index kBlockSize = 512;
  arma::vec sums(format_.features());
  if (!is_bytes()) {
    for (const Index i : indices) sums += values_.unsafe_col(i);
    return sums;
  }
  std::mutex mutex;
  parallel_for((indices.n_elem + kBlockSize - 1) / kBlockSize, [&](Index block) {
    arma::Col<std::int32_t> block_sums(stride_);
    for (Index i = block * kBlockSize; i < std::min((block + 1) * kBlockSize, indices.n_elem); ++i)
      add_bytes(bytes(indices[i]), block_sums.memptr(), stride_);
    const std::lock_guard lock(mutex);  // Integers have the same sum in any order.
    sums += arma::conv_to<arma::vec>::from(block_sums.head(sums.n_elem));
  });
  return sums;
}

Samples Samples::transpose(const arma::uvec& indices) const {
  constexpr Index kBlockSize = 16 * kAlignment;
  Format format = format_;
  format.width = indices.n_elem;
  format.height = format.channels = 1;
  Samples result(format, format_.features());
  const std::vector<std::uint8_t> padding(stride_);
  parallel_for((result.stride_ + kBlockSize - 1) / kBlockSize, [&](Index block) {
    const Index end = std::min((block + 1) * kBlockSize, result.stride_);
    std::array<std::uint8_t, kTileSize * kTileSize> tile;
    for (Index feature = 0; feature < result.size_; feature += kTileSize) {
      for (Index first = block * kBlockSize; first < end; first += kTileSize) {
        for (Index i = first; i < first + kTileSize; ++i) {
          std::memcpy(&tile[(i - first) * kTileSize],
                      (i < indices.n_elem ? bytes(indices[i]) : padding.data()) + feature,
                      kTileSize);
        }
        transpose_tile(tile);
        for (Index k = 0; k < std::min(kTileSize, result.size_ - feature); ++k)
          std::memcpy(result.bytes_.get() + (feature + k) * result.stride_ + first,
                      &tile[k * kTileSize], kTileSize);
      }
    }
  });
  parallel_for(result.size_, [&](Index k) { result.update_totals(k); });
  return result;
}

Image Samples::image(Index index) const {
  Image image = Image::allocate(format_);
  if (is_bytes()) {
    bytes_to_floats(bytes(index), image.pixels.memptr(), format_.features());
  } else {
    std::copy_n(values_.colptr(index), format_.features(), image.pixels.memptr());
  }
  return image;
}

arma::mat Samples::copy_rows(const arma::uvec& indices, Index first, Index count) const {
  arma::mat rows = allocate_matrix(count, indices.n_elem);
  const auto copy_column = [&](Index j) {
    if (is_bytes()) {
      bytes_to_doubles(bytes(indices[j]) + first, rows.colptr(j), count);
    } else {
      std::copy_n(values_.colptr(indices[j]) + first, count, rows.colptr(j));
    }
  };
  constexpr Index kValuesPerTask = 1 << 19;
  parallel_for_blocks(indices.n_elem, 1 + kValuesPerTask / count, [&](Index start, Index size) {
    for (Index j = start; j < start + size; ++j) copy_column(j);
  });
  return rows;
}

arma::mat Samples::view_columns(const arma::uvec& indices) const {
  if (is_bytes() || indices.empty() || arma::any(arma::diff(indices) != 1))
    return copy_rows(indices, 0, format_.features());
  return alias_columns(values_, indices[0], indices.n_elem);
}

std::span<const std::byte> Samples::raw(Index index) const {
  return is_bytes() ? std::as_bytes(std::span(bytes(index), format_.features()))
                    : std::as_bytes(std::span(values_.colptr(index), format_.features()));
}

}  // namespace facelab
