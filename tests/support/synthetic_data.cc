#include "support/synthetic_data.h"

#include "support/bundled_plugins.h"

namespace facelab::test {

Image make_patterned_image(Index width, Index height) {
  Image image{arma::fmat(width, height)};
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      image.pixels(x, y) = static_cast<float>((7 * x * x + 3 * y * y + 5 * x * y + 11 * x) % 251);
    }
  }
  return image;
}

Image make_color_image() {
  const arma::fmat red = make_patterned_image().pixels;
  return {.pixels = arma::join_rows(red, 255 - red, arma::floor(arma::fliplr(red) / 2)),
          .channels = 3};
}

Image make_gray_image(float level) { return {arma::fmat(300, 400, arma::fill::value(level))}; }

Image make_smooth_image(Index seed, Index width, Index height) {
  arma::fmat pixels =
      gaussian_blur(arma::conv_to<arma::fmat>::from(Random(seed).normal(width, height)), 2);
  pixels -= pixels.min();
  return {arma::round(pixels * 255 / pixels.max())};
}

Batch make_batch(const Image& image) {
  auto samples = std::make_shared<Samples>(image.format(), 1);
  samples->set(0, image);
  return Batch(samples);
}

std::shared_ptr<Samples> make_random_bytes(Index width, Index height, Index count) {
  auto samples = std::make_shared<Samples>(Format{width, height, true, 255, true}, count);
  for (Index i = 0; i < count; ++i) {
    Image image{arma::conv_to<arma::fmat>::from(Random(i).uniform_uint16(width * height) / 256)};
    // The products 255 · 255 and 255 · 0 expose saturation and overflow in a kernel.
    if (i < 3) image.pixels.fill(i < 2 ? 255 : 0);
    samples->set(i, image);
  }
  return samples;
}

arma::mat make_formula_points(Index count, Index first) {
  arma::mat points(4, count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < 4; ++j) {
      points(j, i) =
          std::sin(1.3 * static_cast<double>((first + i) * (j + 1)) + static_cast<double>(j)) +
          (i % 3 == j ? 0.8 : 0);
    }
  }
  return points;
}

TrainingSet make_formula_training_set() {
  return {make_formula_points(30, 0), arma::repmat(arma::uvec{0, 1, 2}, 10, 1), {.width = 4}};
}

std::string encode_pgm(const Image& image) {
  std::string bytes = fmt::format("P5\n{} {}\n255\n", image.width(), image.height());
  for (const float pixel : image.pixels) bytes += static_cast<char>(static_cast<int>(pixel));
  return bytes;
}

std::string encode_npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool is_fortran_order) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                                   is_fortran_order ? "True" : "False", shape);
  header.resize(118, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + data;
}

void write_images(const Workspace& workspace, const std::vector<int>& class_sizes, Index width,
                  Index height) {
  for (std::size_t k = 0; k < class_sizes.size(); ++k) {
    for (int i = 1; i <= class_sizes[k]; ++i) {
      const arma::mat pixels = 128 + 25 * Random(k).normal(width, height) +
                               8 * Random(k).branch(i).normal(width, height);
      workspace.write(fmt::format("faces/{}/{}.pgm", k + 1, i),
                      encode_pgm({arma::conv_to<arma::fmat>::from(arma::clamp(pixels, 0, 255))}));
    }
  }
}

void write_synthetic_faces(const Workspace& workspace, const std::string& parameters) {
  const PluginSpec faces = make_spec(Kind::kReader, "synthetic", parameters);
  const Collection collection = faces.role<Reader>().read(faces.settings);
  for (Index i = 0; i < collection.samples.size(); ++i) {
    Image image = collection.image(i);
    image.quantize();
    workspace.write("faces/" + collection.samples[i].name + ".pgm", encode_pgm(image));
  }
}

void write_table(const Workspace& workspace, const arma::mat& values, Index class_count) {
  std::string text = "class";
  for (Index k = 0; k < values.n_rows; ++k) text += fmt::format(",x{}", k);
  for (Index i = 0; i < values.n_cols; ++i) {
    text += fmt::format("\nc{}", i % class_count);
    for (const double value : values.col(i)) text += fmt::format(",{}", value);
  }
  workspace.write("t.csv", text);
}

}  // namespace facelab::test
