#include "facelab/arrays.h"

#include <fmt/ranges.h>

#include <numeric>

#include "facelab/error.h"
#include "facelab/linalg.h"
#include "facelab/parallel.h"
#include "facelab/text.h"
#include "sdk/io/image_layout.h"

namespace facelab {
namespace {

struct ArrayAxis {
  Index length = 1;
  Index stride = 0;
};

/// Returns the axes of `array` that are longer than 1. Strides are in elements.
std::vector<ArrayAxis> get_non_singleton_axes(const NamedArray& array) {
  std::vector<ArrayAxis> axes(array.shape.size());
  for (Index i = 0, stride = 1; i < axes.size(); ++i) {
    const Index axis_index = array.is_column_major ? i : axes.size() - 1 - i;
    axes[axis_index] = {array.shape[axis_index], stride};
    stride *= array.shape[axis_index];
  }
  std::erase_if(axes, [](const ArrayAxis& axis) { return axis.length == 1; });
  return axes;
}

/// The range and precision of the values of an array.
struct ValueStatistics {
  double min_value = arma::datum::inf;
  double max_value = -arma::datum::inf;
  double max_rounding_error = 0;  // The largest error of a conversion to single precision.
  bool is_integer = true;

  void merge(const ValueStatistics& other) {
    min_value = std::min(min_value, other.min_value);
    max_value = std::max(max_value, other.max_value);
    max_rounding_error = std::max(max_rounding_error, other.max_rounding_error);
    is_integer &= other.is_integer;
  }
};

ValueStatistics compute_value_statistics(const NamedArray& array, Index begin, Index end) {
  ValueStatistics statistics;
  for (Index i = begin; i < end; ++i) {
    const double value = array.read_element(array.data.get(), i);
    // Fast path: in 8-bit and 16-bit data, nearly every value is an integer within the current
    // range.
    if (value >= statistics.min_value && value <= statistics.max_value &&
        std::abs(value) < 0x1p24 && value == static_cast<int>(value))
      continue;
    statistics.merge(
        {value, value, std::abs(value - static_cast<float>(value)), value == std::floor(value)});
  }
  return statistics;
}

ValueStatistics compute_value_statistics(const NamedArray& array) {
  constexpr Index kBlockSize = 1 << 16;
  std::vector<ValueStatistics> block_statistics((array.size() + kBlockSize - 1) / kBlockSize);
  parallel_for(block_statistics.size(), [&](Index block) {
    block_statistics[block] = compute_value_statistics(
        array, block * kBlockSize, std::min((block + 1) * kBlockSize, array.size()));
  });
  ValueStatistics total;
  for (const ValueStatistics& block : block_statistics) total.merge(block);
  return total;
}

/// A strided view of an array as a sequence of vectors or images.
class SampleArray {
 public:
  SampleArray(NamedArray array, Index sample_count, const Settings& settings)
      : array_(std::move(array)), value_axes_(get_non_singleton_axes(array_)) {
    if (value_axes_.size() < 2 || array_.size() == 0) {
      refuse("'{}' has shape {}, but at least two samples of two values are required.", array_.name,
             fmt::join(array_.shape, "x"));
    }
    const bool first_matches = value_axes_.front().length == sample_count;
    const bool last_matches = value_axes_.back().length == sample_count;
    const auto requested_axis = settings.find(kSamplesAxis);
    if (requested_axis ? !(*requested_axis == "first" ? first_matches : last_matches)
                       : first_matches == last_matches) {
      refuse(
          "'{}' has shape {}, and there are {} labels. Their number must match its first or its "
          "last axis; if both match, select one with 'samples_along'.",
          array_.name, fmt::join(array_.shape, "x"), sample_count);
    }
    const auto axis = (requested_axis ? *requested_axis == "first" : first_matches)
                          ? value_axes_.begin()
                          : value_axes_.end() - 1;
    sample_axis_ = *axis;
    value_axes_.erase(axis);
    // Channels first, as in PyTorch.
    if (value_axes_.size() == 3 && value_axes_[0].length == 3 && value_axes_[2].length != 3) {
      std::rotate(value_axes_.begin(), value_axes_.begin() + 1, value_axes_.end());
    }
    if (value_axes_.size() > 3 || (value_axes_.size() == 3 && value_axes_[2].length != 3)) {
      refuse("a sample of '{}' is not a vector, a grayscale image or an RGB image.", array_.name);
    }
  }

  /// Reshapes vector samples to images of `size` (`WxH` or `none`). Without `size`, reshapes them
  /// only if an image size is detected.
  void unflatten(const std::optional<std::string>& size, bool is_flattened_by_column) {
    if (value_axes_.size() > 1 && size)
      refuse("'size' applies only to a matrix, but the array is a stack of images.");
    if (value_axes_.size() > 1 || size == "none") return;
    const Index length = value_axes_[0].length;
    const auto [width, height] = size ? parse_size(*size) : std::array<Index, 2>();
    if (size && width * height != length && 3 * width * height != length) {
      refuse("size {} has {} pixels, but a sample has {} values.", *size, width * height, length);
    }
    const arma::mat subsample = get_subsample();
    const ColorLayout layout = width * height == length
                                   ? ColorLayout::kGray
                                   : detect_color_layout(subsample, size.has_value());
    ArrayAxis pixel_axis = value_axes_[0];
    ArrayAxis channel_axis;
    arma::mat gray = subsample;
    if (layout != ColorLayout::kGray) {
      pixel_axis.length /= 3;
      channel_axis = {3, layout == ColorLayout::kPlanar ? pixel_axis.length * pixel_axis.stride
                                                        : pixel_axis.stride};
      if (layout == ColorLayout::kInterleaved) pixel_axis.stride *= 3;
      gray = extract_first_channel(subsample, layout);
    }
    Index line_length = detect_line_length(gray);
    if (size) {
      // The detected line length overrides the default order if it shows the opposite one.
      if (width != height && line_length == (is_flattened_by_column ? width : height))
        is_flattened_by_column = !is_flattened_by_column;
      line_length = is_flattened_by_column ? height : width;
    }
    if (line_length == 0) return;
    value_axes_ = {{pixel_axis.length / line_length, pixel_axis.stride * line_length},
                   {line_length, pixel_axis.stride}};
    if (is_flattened_by_column) std::swap(value_axes_[0], value_axes_[1]);
    if (layout != ColorLayout::kGray) value_axes_.push_back(channel_axis);
  }

  bool has_images() const { return value_axes_.size() > 1; }

  arma::mat extract_features() const {
    arma::mat values = allocate_matrix(value_axes_[0].length, sample_axis_.length);
    parallel_for_chunked(values.n_cols, [&](Index i) {
      for (Index k = 0; k < values.n_rows; ++k)
        values.at(k, i) = get_value(i, k * value_axes_[0].stride);
    });
    return values;
  }

  std::function<Image(Index, ColorMode)> make_image_reader() const {
    if (value_axes_[0].length * value_axes_[1].length > kMaxPixels) {
      refuse("the images exceed the limit of {} pixels.", kMaxPixels);
    }
    return [self = *this, empty_image = make_empty_image()](Index i, ColorMode mode) {
      Image image = empty_image;
      const std::vector<ArrayAxis>& axes = self.value_axes_;
      image.channels = axes.size() == 3 ? axes[2].length : 1;
      image.pixels.set_size(axes[1].length, axes[0].length * image.channels);
      if (self.array_.is_uint8 && axes.size() == 2 && axes[1].stride == 1 &&
          axes[0].stride == axes[1].length) {
        const auto* bytes = static_cast<const std::uint8_t*>(self.array_.data.get());
        bytes_to_floats(bytes + i * self.sample_axis_.stride, image.pixels.memptr(),
                        image.pixels.n_elem);
        return image;
      }
      float* pixel = image.pixels.memptr();
      for (Index k = 0; k < image.channels; ++k) {
        for (Index y = 0; y < axes[0].length; ++y) {
          const Index offset = y * axes[0].stride + k * axes.back().stride;
          for (Index x = 0; x < axes[1].length; ++x)
            *pixel++ = static_cast<float>(self.get_value(i, offset + x * axes[1].stride));
        }
      }
      if (mode == ColorMode::kGray) image.convert_to_grayscale();
      return image;
    };
  }

 private:
  double get_value(Index sample, Index offset) const {
    return array_.read_element(array_.data.get(), sample * sample_axis_.stride + offset);
  }

  /// Returns an image that has the array's value range and no pixels. `white` is the one of 1, 255
  /// and 65535 for which the values are in [0, white] and their maximum exceeds white / 2, or else
  /// 0 (unknown). Throws InputError if single precision cannot resolve the values, because their
  /// range is small relative to their offset.
  Image make_empty_image() const {
    if (array_.white > 0) return {{}, array_.white, array_.white > 1};
    const auto [min_value, max_value, max_rounding_error, is_integer] =
        compute_value_statistics(array_);
    if (max_value > min_value && max_rounding_error > 1e-5 * (max_value - min_value)) {
      refuse(
          "the values range from {} to {}, too far from zero for pixels, which are stored in "
          "single precision. Subtract the offset, or read a matrix as plain features with 'size: "
          "none'.",
          min_value, max_value);
    }
    for (const float white : {1.0F, 255.0F, 65535.0F}) {
      if (min_value >= 0 && max_value <= white && max_value > white / 2)
        return {{}, white, is_integer && white > 1};
    }
    return {{}, 0, is_integer};
  }

  /// Returns evenly spaced vector samples, one per column.
  arma::mat get_subsample() const {
    constexpr Index kMaxSubsampleSize = 24;
    arma::mat subsample(value_axes_[0].length, std::min(kMaxSubsampleSize, sample_axis_.length));
    for (Index i = 0; i < subsample.n_cols; ++i) {
      for (Index k = 0; k < subsample.n_rows; ++k) {
        subsample.at(k, i) =
            get_value(i * sample_axis_.length / subsample.n_cols, k * value_axes_[0].stride);
      }
    }
    return subsample;
  }

  NamedArray array_;
  // The axes within a sample: (feature), (row, column) or (row, column, channel).
  std::vector<ArrayAxis> value_axes_;
  ArrayAxis sample_axis_;
};

}  // namespace

Index NamedArray::size() const {
  return std::ranges::fold_left(shape, Index{1}, std::multiplies());
}

NamedArray NamedArray::from_matrix(std::string name, arma::mat matrix) {
  const auto owner = std::make_shared<const arma::mat>(std::move(matrix));
  return {std::move(name),
          {owner->n_rows, owner->n_cols},
          true,
          {owner, owner->memptr()},
          read_element_as<double>};
}

void set_sample_values(Collection& collection, const NamedArray& array, const Settings& settings,
                       bool is_flattened_by_column) {
  SampleArray samples(array, collection.samples.size(), settings);
  samples.unflatten(settings.find(kImageSize), is_flattened_by_column);
  if (samples.has_images()) {
    collection.set_image_reader(samples.make_image_reader());
  } else {
    collection.features = samples.extract_features();
  }
}

}  // namespace facelab
