#include "data/call_plugin.h"

namespace facelab {
namespace {

FACELAB_VECTORIZED bool are_finite(const double* values, Index count) {
  Index finite_count = 0;
  for (Index i = 0; i < count; ++i)
    finite_count += std::abs(values[i]) <= std::numeric_limits<double>::max() ? 1 : 0;
  return finite_count == count;
}

}  // namespace

bool needs_images(const PluginSpec& spec) {
  const auto* step = spec.find_role<Preprocessor>();
  return step != nullptr ? step->filter != nullptr || step->needs_images
                         : spec.role<Method>().needs_images;
}

bool accepts_color(const PluginSpec& spec) {
  if (const auto* noise = spec.find_role<Noise>()) return noise->accepts_color;
  const auto* step = spec.find_role<Preprocessor>();
  return step != nullptr ? step->accepts_color : spec.role<Method>().accepts_color;
}

void require_images(const PluginSpec& spec, const Format& format) {
  if (!needs_images(spec)) return;
  if (!format.is_image) decline("{} needs images, and not features", spec.type);
  const auto* step = spec.find_role<Preprocessor>();
  if (format.channels > 1 && !accepts_color(spec) && (step == nullptr || step->filter == nullptr))
    decline("{} needs grayscale images; add the step 'grayscale' before it", spec.type);
}

void check_output(const arma::mat& output, Index row_count, Index column_count, const char* name) {
  if (output.n_rows != row_count || output.n_cols != column_count) {
    fail("returned {} of the wrong shape: {}x{}, where {}x{} is needed", name, output.n_rows,
         output.n_cols, row_count, column_count);
  }
  constexpr Index kBlockSize = 1 << 19;
  parallel_for_blocks(output.n_elem, kBlockSize, [&](Index first, Index count) {
    if (!are_finite(output.memptr() + first, count))
      fail("returned {} with NaN or infinity; decline() instead", name);
  });
}

}  // namespace facelab
