#include "common/support/slug.h"

#include "facelab/text.h"

namespace facelab {

std::string slugify(std::string_view text) {
  constexpr std::size_t kMaxLength = 100;
  std::string result;
  for (const char c : to_lowercase(text)) {
    const bool follows_word = !result.empty() && std::isalnum(result.back()) != 0;
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      result += c;
    } else if (follows_word) {
      result += c == '.' ? '.' : '-';
    }
  }
  result = result.substr(0, kMaxLength);
  return result.substr(0, result.find_last_not_of("-.") + 1);
}

}  // namespace facelab
