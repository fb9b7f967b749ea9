#include <facelab/text.h>

#include "networks/embedding.h"
#include "networks/session.h"

using namespace facelab;

namespace {

constexpr auto kModel = Path("model", "The ONNX file.").required();
constexpr auto kMean =
    Names("mean",
          "Subtracted from each pixel, on the scale from 0 to 255. One number, or a list with one "
          "for each channel of the input.")
        .required();
constexpr auto kStd =
    Names("std", "The divisor after `mean`: one number, or one for each channel.").required();
constexpr auto kChannelOrder = Choice("channel_order", "The order of the input's channels.")
                                   .among("rgb bgr")
                                   .by_default("rgb");
constexpr auto kOutput =
    Text("output", "The name of the output that holds the features.").derived("the first");

std::vector<float> parse_channel_values(const Settings& settings, const Names& parameter,
                                        bool must_be_positive) {
  const std::vector<std::string> texts = settings[parameter];
  std::vector<float> values;
  for (const std::string& text : texts) {
    const std::optional<double> value = parse_number(text);
    if (value && (!must_be_positive || *value > 0)) values.push_back(static_cast<float>(*value));
  }
  if (values.size() != texts.size() || (values.size() != 1 && values.size() != 3)) {
    refuse("'{}' must be a {}number, or a list of one for each of three channels; got [{}]",
           parameter.name, must_be_positive ? "positive " : "", join(texts));
  }
  return values;
}

networks::EmbeddingOptions get_options(const Settings& settings) {
  networks::EmbeddingOptions options{.model = settings[kModel],
                                     .output = settings.find(kOutput).value_or(""),
                                     .means = parse_channel_values(settings, kMean, false),
                                     .deviations = parse_channel_values(settings, kStd, true),
                                     .is_bgr = settings.is(kChannelOrder, "bgr")};
  if (options.means[0] > 0 && options.means[0] < 1 && options.deviations[0] < 1) {
    refuse(
        "'mean' and 'std' are on the scale from 0 to 255, but {} and {} are for pixels from 0 to "
        "1. Multiply both by 255",
        options.means[0], options.deviations[0]);
  }
  return options;
}

std::vector<std::filesystem::path> list_weight_files(const Settings& settings) {
  return networks::list_external_data(settings[kModel]);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "onnx",
          .summary = "The output of any image network in an ONNX file",
          .manual =
              "It feeds (pixel − `mean`) / `std`. Neither has a default, since a wrong convention "
              "lowers the accuracy with no other sign. The layout, size and batch size are the "
              "graph's; images of another size are resized, and gray is repeated for three "
              "channels. It requires `scripts/add-onnx`.",
          .parameters = {kModel, kMean, kStd, kChannelOrder, networks::kFlip, networks::kNormalize,
                         kOutput},
          .role = networks::make_embedding_step(get_options),
          .title = "ONNX network",
          .list_referenced_files = list_weight_files};
}
