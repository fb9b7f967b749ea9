#pragma once

/// Compiles a function once per instruction set, and selects one when the program starts.
/// Write plain loops inside it. The thread sanitizer cannot start a program that does this.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#ifdef FACELAB_WITHOUT_AVX512  // For benchmarks.
#define FACELAB_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define FACELAB_VECTORIZED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif
#else
#define FACELAB_VECTORIZED
#endif

namespace facelab {

/// An index or a count. The same type as arma::uword.
using Index = unsigned long long;  // NOLINT(*-runtime-int)

/// The shape and the value range of a sample, before any change of coordinates.
///
/// An image's features are its channels one after another, each row by row from the top left.
struct Format {
  Index width = 0;   ///< In pixels; for a table, the number of features.
  Index height = 1;  ///< In pixels.
  bool is_image = false;
  double white = 0;            ///< Values are in [0, white]; 0 if they have no fixed range.
  bool is_whole = false;       ///< Values are integers.
  bool has_one_scale = false;  ///< For features that are not pixels: their scales are similar.
  Index channels = 1;          ///< 1 for grayscale images and for tables; 3 for RGB.

  Index features() const { return width * height * channels; }

  /// Whether a Gram matrix of such samples is accurate. It squares the ratio of any two features'
  /// scales, which can exceed double precision in a table.
  bool suits_inner_products() const { return is_image || has_one_scale; }

  /// The same shape, for real values with no fixed range.
  Format without_range() const {
    Format format = *this;
    format.white = 0;
    format.is_whole = false;
    return format;
  }

  bool operator==(const Format&) const = default;
};

}  // namespace facelab
