// A model file is a line `facelab model <version> <checksum>`, and then CBOR.

#include "common/store/model_file.h"

#include <fmt/format.h>
#include <fstream>

#include "common/store/encoding.h"
#include "common/support/atomic_file.h"
#include "facelab/error.h"
#include "facelab/files.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::string_view kModelMagic = "facelab model ";
constexpr int kModelVersion = 3;

}  // namespace

bool is_model_file(const std::filesystem::path& file) {
  std::string prefix(kModelMagic.size(), '\0');
  std::ifstream(file, std::ios::binary).read(prefix.data(), kModelMagic.size());
  return prefix == kModelMagic;
}

void save_model(const std::filesystem::path& file, const SavedModel& model) {
  const std::string body = encode(model);
  AtomicFile output(file);
  output.write(fmt::format("{}{} {}\n", kModelMagic, kModelVersion, Key().with(body).hex()));
  output.write(body);
  output.commit();
}

SavedModel load_model(const std::filesystem::path& file) {
  if (std::filesystem::exists(file) && !is_model_file(file)) {
    refuse("{}: this is not a model file. Create one with 'facelab train'.", file.string());
  }
  const std::string bytes = read_file(file, std::numeric_limits<std::uint64_t>::max());
  const std::size_t header_end = std::min(bytes.find('\n'), bytes.size() - 1);
  const std::vector<std::string> header_fields =
      split(std::string_view(bytes).substr(0, header_end), ' ');
  const double version = header_fields.size() == 4 ? parse_number(header_fields[2]).value_or(0) : 0;
  if (version > kModelVersion) {
    refuse(
        "{}: the model has format {}, and is from a newer facelab. This version reads formats up "
        "to {}.",
        file.string(), version, kModelVersion);
  }
  const std::string_view body = std::string_view(bytes).substr(header_end + 1);
  if (version < 1 || header_fields[3] != Key().with(body).hex()) {
    refuse("{}: the model is damaged: its checksum does not match. Train it again.", file.string());
  }
  return decode<SavedModel>(body);
}

}  // namespace facelab
