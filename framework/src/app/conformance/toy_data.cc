#include "app/conformance/toy_data.h"

namespace facelab {
namespace {

constexpr Index kToyProbeCount = 7;
constexpr Format kToyImageFormat = {18, 16, true, 255, true};

/// Gaussian samples around a mean for each class, at the scale of 8-bit pixels.
arma::mat generate_samples(Index features, const arma::uvec& classes, std::string_view purpose) {
  const arma::mat means = Random(1).normal(features, classes.max() + 1);
  return 128 + 25 * means.cols(classes) +
         14 * Random(1).branch(purpose).normal(features, classes.n_elem);
}

Batch to_batch(const Format& format, const arma::mat& values) {
  if (!format.is_image) return {format, values};
  auto samples = std::make_shared<Samples>(format, values.n_cols);
  for (Index i = 0; i < values.n_cols; ++i) {
    const arma::mat pixels =
        arma::reshape(values.col(i) * format.white / 255, format.width, format.height);
    samples->set(i, {arma::conv_to<arma::fmat>::from(pixels), static_cast<float>(format.white)});
  }
  return Batch(samples);
}

/// `modify` is applied to the training samples and to the probes.
ToyData make_toy_data(std::string name, const Format& format, const std::vector<Index>& class_sizes,
                      const std::function<void(arma::mat&, const arma::uvec&)>& modify = {}) {
  std::vector<Index> listed;
  for (Index k = 0; k < class_sizes.size(); ++k) listed.insert(listed.end(), class_sizes[k], k);
  const arma::uvec classes(listed);
  const arma::uvec indices = arma::regspace<arma::uvec>(0, kToyProbeCount - 1);
  const auto samples = [&](const arma::uvec& sample_classes, std::string_view purpose) {
    arma::mat values = generate_samples(format.features(), sample_classes, purpose);
    if (modify) modify(values, sample_classes);
    return to_batch(format, values);
  };
  return {std::move(name),
          {samples(classes, "train"), classes},
          samples(indices * class_sizes.size() / kToyProbeCount, "test"),
          indices};
}

}  // namespace

ToyData make_ordinary_images(Index scale) {
  Format format = kToyImageFormat;
  format.width *= scale;
  format.height *= scale;
  return make_toy_data("ordinary images", format, {6, 7, 6, 8, 6});
}

ToyData make_ordinary_table() {
  return make_toy_data("an ordinary table", {.width = 6}, {20, 25, 22});
}

std::vector<ToyData> make_degenerate_data() {
  using Values = arma::mat&;
  using Classes = const arma::uvec&;
  const Format table{.width = 10};
  return {
      make_toy_data("one sample a class", kToyImageFormat, {1, 1, 1}),
      make_toy_data("class sizes 2, 1, 1, 1", kToyImageFormat, {2, 1, 1, 1}),
      make_toy_data("the same image twice in a class", kToyImageFormat, {2, 3, 3},
                    [](Values x, Classes) { x.col(1) = x.col(0); }),
      make_toy_data("the same image in two classes", kToyImageFormat, {3, 3, 3},
                    [](Values x, Classes) { x.col(4) = x.col(0); }),
      make_toy_data("a black and a constant image", kToyImageFormat, {3, 3, 3},
                    [](Values x, Classes) {
                      x.col(0).zeros();
                      x.col(4).fill(90);
                    }),
      make_toy_data("identical images", kToyImageFormat, {3, 3},
                    [](Values x, Classes) { x.fill(77); }),
      make_toy_data("16-bit images", {18, 16, true, 65535, true}, {3, 3, 3}),
      make_toy_data("more samples than pixels", {3, 2, true, 255, true}, {12, 12, 12}),
      make_toy_data("images of one pixel", {1, 1, true, 255, true}, {4, 4}),
      make_toy_data("a constant column", table, {15, 15},
                    [](Values x, Classes) { x.row(3).fill(0.1); }),
      make_toy_data(
          "perfectly separated classes", table, {15, 15, 15},
          [](Values x, Classes classes) { x.row(0) = arma::conv_to<arma::rowvec>::from(classes); }),
      make_toy_data("collinear class means", table, {6, 6, 6},
                    [](Values x, Classes classes) {
                      x = arma::repmat(x.head_cols(6), 1, 3).eval().head_cols(x.n_cols);
                      x.row(0) += 100 * arma::conv_to<arma::rowvec>::from(classes);
                    }),
      make_toy_data("rank 2 in ten columns", table, {15, 15},
                    [](Values x, Classes) { x = Random(2).normal(10, 2) * x.head_rows(2); }),
      make_toy_data("features that differ in scale by 10^8", table, {15, 15},
                    [](Values x, Classes) { x.row(0) *= 1e8; }),
  };
}

}  // namespace facelab
