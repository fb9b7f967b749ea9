// Reads the weights from dlib's serialization format. The file has a version number for each layer,
// from last to first, followed by the layers from first to last, each preceded by its name.

#include "without_lapack.h"
// The header above must precede dlib's headers.
#include <dlib/cuda/tensor.h>

#include <fstream>

#include "network.h"

namespace dlib_plugins {
namespace {

class NetworkReader {
 public:
  explicit NetworkReader(const std::filesystem::path& path) : stream_(path, std::ios::binary) {}

  template <class T>
  T read() {
    T value{};
    dlib::deserialize(value, stream_);
    return value;
  }

  template <class T>
  void skip(int count) {
    for (int i = 0; i < count; ++i) read<T>();
  }

  arma::fvec read_tensor() {
    const auto tensor = read<dlib::resizable_tensor>();
    return {tensor.host(), tensor.size()};
  }

  /// Skips the version numbers and the name of the input layer. Returns the first layer's version.
  int skip_versions() {
    constexpr std::string_view kInputLayerName = "input_rgb_image_sized";
    int last = 0;
    for (int next = read<int>(); next != static_cast<int>(kInputLayerName.size());
         next = read<int>())
      last = next;
    stream_.ignore(kInputLayerName.size());
    return last;
  }

 private:
  std::ifstream stream_;
};

void check_format(bool is_valid) {
  if (!is_valid) throw dlib::serialization_error("not the face network");
}

Convolution read_convolution(NetworkReader& reader) {
  const arma::fvec values = reader.read_tensor();
  const auto filter_count = reader.read<Index>();
  Convolution layer;
  layer.kernel_size = reader.read<Index>();
  reader.skip<Index>(1);
  layer.stride = reader.read<Index>();
  reader.skip<Index>(1);
  layer.padding = reader.read<Index>();
  reader.skip<Index>(1);
  reader.skip<dlib::alias_tensor>(2);
  reader.skip<double>(4);

  // dlib stores each filter channel by channel, and the biases after all filters.
  const Index pixel_count = layer.kernel_size * layer.kernel_size;
  check_format(filter_count > 0 && pixel_count > 0 && values.n_elem > filter_count);
  const Index channel_count = (values.n_elem / filter_count - 1) / pixel_count;
  layer.biases = values.tail(filter_count);
  layer.weights.set_size(filter_count, channel_count * pixel_count);
  for (Index i = 0; i < layer.weights.n_elem; ++i)
    layer.weights.at(i / pixel_count / channel_count,
                     i % pixel_count * channel_count + i / pixel_count % channel_count) = values[i];
  return layer;
}

void fold_affine_layer(NetworkReader& reader, Convolution& layer) {
  const arma::fvec values = reader.read_tensor();
  reader.skip<dlib::alias_tensor>(2);
  reader.skip<int>(1);
  const Index filter_count = layer.biases.n_elem;
  check_format(values.n_elem == 2 * filter_count);
  layer.weights.each_col() %= values.head(filter_count);
  layer.biases = layer.biases % values.head(filter_count) + values.tail(filter_count);
}

/// Converts `first_layer` to grayscale input. The network expects (value − mean) / 256 for red,
/// green and blue, whose values are equal in a grayscale image.
void fold_color_channels(const arma::fvec& means, Convolution& first_layer) {
  arma::fmat gray_weights(first_layer.weights.n_rows,
                          first_layer.kernel_size * first_layer.kernel_size);
  for (Index j = 0; j < first_layer.weights.n_cols; ++j) {
    gray_weights.col(j / 3) += first_layer.weights.col(j) / 256;
    first_layer.biases -= first_layer.weights.col(j) * means[j % 3] / 256;
  }
  first_layer.weights = gray_weights;
}

}  // namespace

Network::Network(const std::filesystem::path& path) {
  NetworkReader reader(path);
  reader.skip<int>(1);
  check_format(reader.read<std::string>() == "loss_metric_2");
  reader.skip<float>(2);
  const int first_version = reader.skip_versions();
  arma::fvec means(3);
  for (float& mean : means) mean = reader.read<float>();
  reader.skip<Index>(2);

  for (bool is_first = true;; is_first = false) {
    const auto name = reader.read<std::string>();
    check_format(is_first ? name == "con_4" : !name.empty());
    if (name == "fc_2") break;
    if (name == "con_4") convolutions_.push_back(read_convolution(reader));
    if (name == "affine_") fold_affine_layer(reader, convolutions_.back());
    if (name.ends_with("_pool_2")) reader.skip<long>(6);
    // Skip the training state that is stored with every layer.
    reader.skip<bool>(3);
    reader.skip<dlib::resizable_tensor>(3);
    if (is_first && first_version >= 3) reader.skip<unsigned>(1);
  }
  const auto output_count = reader.read<Index>();
  const auto input_count = reader.read<Index>();
  output_weights_ = arma::reshape(reader.read_tensor(), output_count, input_count);
  check_format(output_count == kFeatureCount && convolutions_.size() % 2 == 1);
  fold_color_channels(means, convolutions_[0]);
}

}  // namespace dlib_plugins
