#include "experiment/script/header.h"

#include <fstream>
#include <regex>

#include "facelab/text.h"

namespace facelab {

bool has_script_suffix(const std::filesystem::path& file) {
  return file.extension() == ".py" || file.extension() == ".m";
}

std::optional<ScriptHeader> read_script_header(const std::filesystem::path& file) {
  constexpr std::streamsize kMaxHeaderBytes = 4096;
  static const std::regex pattern(R"(^(?:\xef\xbb\xbf)?\s*[#%]+\s*facelab\s+(\w+)\s*:\s*(\S+)\s*$)",
                                  std::regex::icase);
  std::string prefix(kMaxHeaderBytes, '\0');
  prefix.resize(
      std::ifstream(file, std::ios::binary).read(prefix.data(), kMaxHeaderBytes).gcount());
  for (const std::string& line : split(prefix, '\n')) {
    if (std::smatch match; std::regex_match(line, match, pattern))
      return ScriptHeader{to_lowercase(match.str(1)), match.str(2)};
  }
  return std::nullopt;
}

}  // namespace facelab
