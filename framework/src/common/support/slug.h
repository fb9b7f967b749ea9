#pragma once

#include <string>
#include <string_view>

namespace facelab {

/// Converts `text` for use in a file name: at most 100 lowercase letters, digits, dots and hyphens.
std::string slugify(std::string_view text);

}  // namespace facelab
