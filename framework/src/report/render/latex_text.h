// Plain text in any script as LaTeX source that needs no package.

#pragma once

#include <string>
#include <string_view>

namespace facelab {

/// Escapes TeX's special characters. Common symbols, and Greek letters outside Greek words, become
/// math commands, which every engine can typeset. Other characters stay UTF-8.
std::string escape_latex(std::string_view text);

/// Prepends a test of each non-ASCII character of `source`. If pdflatex has no definition of one,
/// it stops with an error that names the engines to use.
std::string prepend_engine_check(const std::string& source);

}  // namespace facelab
