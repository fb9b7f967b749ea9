// A method whose feature count is the size in bytes of the file `source`, or of `source`/count.

#include <facelab/files.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kSource = Path("source", "A file or a directory.").required();

Model fit(const TrainingSet& /*training*/, const Settings& settings, Random& /*random*/) {
  const std::filesystem::path source = settings[kSource];
  const Index count =
      read_file(std::filesystem::is_directory(source) ? source / "count" : source).size();
  return {
      Embedding{[count](const arma::mat& samples) { return arma::mat(samples.head_rows(count)); }}};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "reads-files", .parameters = {kSource}, .role = Method{.fit = fit}};
}
