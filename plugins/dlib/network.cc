#include "network.h"

namespace dlib_plugins {
namespace {

FACELAB_VECTORIZED void apply_relu_in_place(float* values, Index count) {
  for (Index i = 0; i < count; ++i) values[i] = values[i] > 0 ? values[i] : 0;
}

FeatureMaps apply_relu(FeatureMaps maps) {
  apply_relu_in_place(maps.values.memptr(), maps.values.n_elem);
  return maps;
}

/// Applies max pooling or average pooling, with a stride of 2 and no padding. Max pooling starts
/// from 0, so it includes a ReLU.
FeatureMaps apply_pooling(const FeatureMaps& input, Index window_size, bool is_max_pooling) {
  const Index side = (input.side - window_size) / 2 + 1;
  const float average_weight = 1 / static_cast<float>(window_size * window_size);
  FeatureMaps output{arma::fmat(input.values.n_rows, input.image_count() * side * side), side};
  for (Index i = 0; i < output.values.n_cols; ++i) {
    float* output_pixel = output.values.colptr(i);
    for (Index k = 0; k < window_size * window_size; ++k) {
      const float* input_pixel = input.values.colptr(
          input.get_column_index(i / (side * side), 2 * (i % side) + k % window_size,
                                 2 * (i / side % side) + k / window_size));
      for (Index c = 0; is_max_pooling && c < output.values.n_rows; ++c)
        output_pixel[c] = input_pixel[c] > output_pixel[c] ? input_pixel[c] : output_pixel[c];
      for (Index c = 0; !is_max_pooling && c < output.values.n_rows; ++c)
        output_pixel[c] += average_weight * input_pixel[c];
    }
  }
  return output;
}

/// Returns a + b. If their sides or channel counts differ, the smaller is zero-padded.
FeatureMaps add_feature_maps(const FeatureMaps& a, const FeatureMaps& b) {
  if (arma::size(a.values) == arma::size(b.values)) return {a.values + b.values, a.side};
  const Index side = std::max(a.side, b.side);
  FeatureMaps output{
      arma::fmat(std::max(a.values.n_rows, b.values.n_rows), a.image_count() * side * side), side};
  for (const FeatureMaps* part : {&a, &b}) {
    for (Index i = 0; i < part->values.n_cols; ++i) {
      const Index column = output.get_column_index(i / (part->side * part->side), i % part->side,
                                                   i / part->side % part->side);
      output.values.col(column).head(part->values.n_rows) += part->values.col(i);
    }
  }
  return output;
}

}  // namespace

FeatureMaps Convolution::operator()(const FeatureMaps& input) const {
  constexpr Index kBlockSize = 256;
  const Index channel_count = input.values.n_rows;
  const Index side = (input.side + 2 * padding - kernel_size) / stride + 1;
  FeatureMaps output{
      arma::fmat(weights.n_rows, input.image_count() * side * side, arma::fill::none), side};
  arma::fmat windows;
  for (Index offset = 0; offset < output.values.n_cols; offset += kBlockSize) {
    windows.set_size(weights.n_cols, std::min(kBlockSize, output.values.n_cols - offset));
    for (Index j = 0; j < windows.n_cols; ++j) {
      const Index i = offset + j;
      // im2col, in padded coordinates. The unpadded part of each window row is contiguous.
      const Index left = i % side * stride;
      const Index top = i / side % side * stride;
      const Index begin = std::max(left, padding);
      const Index end = std::min(left + kernel_size, input.side + padding);
      if (end - begin < kernel_size || top < padding || top + kernel_size > input.side + padding)
        windows.col(j).zeros();
      for (Index y = std::max(top, padding); y < std::min(top + kernel_size, input.side + padding);
           ++y) {
        std::copy_n(input.values.colptr(
                        input.get_column_index(i / (side * side), begin - padding, y - padding)),
                    (end - begin) * channel_count,
                    &windows.at(((y - top) * kernel_size + begin - left) * channel_count, j));
      }
    }
    arma::fmat part(output.values.colptr(offset), weights.n_rows, windows.n_cols, false, true);
    part.each_col() = biases;
    part += weights * windows;
  }
  return output;
}

arma::fmat Network::operator()(const FeatureMaps& chips) const {
  FeatureMaps maps = apply_pooling(convolutions_[0](chips), 3, true);  // Includes the ReLU.
  for (Index i = 1; i < convolutions_.size(); i += 2) {
    const FeatureMaps branch = convolutions_[i + 1](apply_relu(convolutions_[i](maps)));
    maps = apply_relu(convolutions_[i].stride > 1
                          ? add_feature_maps(branch, apply_pooling(maps, 2, false))
                          : add_feature_maps(branch, maps));
  }
  const Index pixel_count = maps.side * maps.side;
  arma::fmat means(maps.values.n_rows, maps.image_count());
  for (Index i = 0; i < means.n_cols; ++i)
    means.col(i) = arma::mean(maps.values.cols(i * pixel_count, (i + 1) * pixel_count - 1), 1);
  return output_weights_ * means;
}

}  // namespace dlib_plugins
