#include "networks/embedding.h"
#include "networks/session.h"

using namespace facelab;

namespace {

constexpr const char* kModelFile = "models/face_recognition_sface_2021dec.onnx";

networks::EmbeddingOptions get_options(const Settings& /*settings*/) {
  return {.model = networks::require_fetched_model(kModelFile, "sface")};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "sface",
      .summary = "The 128-dimensional embedding of OpenCV's SFace network",
      .manual =
          "The step `onnx`, with the model and the convention of SFace (Zhong et al. 2021): RGB "
          "from 0 to 255. It expects `align: 112x112` with `template: arcface`, and requires "
          "`scripts/add-onnx`.",
      .parameters = {networks::kFlip, networks::kNormalize},
      .role = networks::make_embedding_step(get_options),
      .title = "SFace",
      .data_files = {kModelFile}};
}
