#pragma once

#include <memory>
#include <span>
#include <vector>

#include "facelab/image.h"

namespace facelab {

/// Owns samples of one format. 8-bit images are stored as bytes, and everything else as doubles.
class Samples {
 public:
  /// Each byte sample is aligned, and zero-padded, to a multiple of this many bytes.
  static constexpr Index kAlignment = 64;

  /// The sum of this many products of bytes fits in 31 bits.
  static constexpr Index kMaxDotLength = 1 << 15;

  /// Allocates `count` samples, each of which must then be set().
  Samples(Format format, Index count);

  /// `values` is format.features() × sample_count.
  Samples(Format format, arma::mat values);

  static bool fits_bytes(const Format& format) { return format.is_whole && format.white == 255; }

  static double bytes_per_sample(const Format& format) {
    return static_cast<double>(format.features() * (fits_bytes(format) ? 1 : sizeof(double)));
  }

  const Format& format() const { return format_; }
  Index size() const { return size_; }
  bool is_bytes() const { return bytes_ != nullptr; }

  /// Rounds and clips as Image::quantize() does. Threads may set different samples at once.
  void set(Index index, const Image& image);
  Image image(Index index) const;

  /// Features `first` to `first + count - 1` of the samples `indices`: count × indices.n_elem.
  arma::mat copy_rows(const arma::uvec& indices, Index first, Index count) const;

  /// All features of the samples `indices`. Shares the memory of consecutive samples of doubles.
  arma::mat view_columns(const arma::uvec& indices) const;

  /// The sum of the samples `indices`, feature by feature.
  arma::vec compute_sum(const arma::uvec& indices) const;

  /// The memory of one sample, without padding.
  std::span<const std::byte> raw(Index index) const;

  const arma::mat& values() const { return values_; }  ///< Empty for bytes.

  // The following functions require is_bytes().

  /// The distance in bytes between consecutive samples.
  Index stride() const { return stride_; }
  const std::uint8_t* bytes(Index index) const { return bytes_.get() + index * stride_; }

  /// Sets sample `index` to a copy of `source`, another set's bytes(), after `transform`.
  void set(Index index, const std::uint8_t* source,
           const std::function<void(std::span<std::uint8_t>)>& transform);

  /// One sample for each feature, which holds that feature of the samples `indices`.
  Samples transpose(const arma::uvec& indices) const;

  /// Sums over the features x of one sample.
  struct Totals {
    std::int64_t sum = 0;      ///< Σ x
    std::int64_t odd_sum = 0;  ///< Σ x over the odd indices.
    std::int64_t squares = 0;  ///< Σ x²
  };
  const Totals& totals(Index index) const { return totals_[index]; }

 private:
  void update_totals(Index index);

  Format format_;
  Index size_;
  Index stride_ = 0;
  std::shared_ptr<std::uint8_t> bytes_;
  std::vector<Totals> totals_;
  arma::mat values_;
};

}  // namespace facelab
