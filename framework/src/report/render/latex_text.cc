#include "report/render/latex_text.h"

#include <fmt/format.h>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <ranges>
#include <set>
#include <vector>

#include "report/render/markup.h"

namespace facelab {
namespace {

/// From a UTF-8 character to the math that typesets it.
using MathCommands = std::map<std::string_view, std::string_view>;

const MathCommands& get_symbol_commands() {
  static const MathCommands commands = {
      {"±", "\\pm"},        {"†", "\\dagger"},     {"‡", "\\ddagger"},   {"↑", "\\uparrow"},
      {"↓", "\\downarrow"}, {"→", "\\rightarrow"}, {"←", "\\leftarrow"}, {"↔", "\\leftrightarrow"},
      {"×", "\\times"},     {"÷", "\\div"},        {"−", "-"},           {"·", "\\cdot"},
      {"≤", "\\leq"},       {"≥", "\\geq"},        {"≠", "\\neq"},       {"≈", "\\approx"},
      {"∞", "\\infty"},     {"√", "\\surd"},       {"∈", "\\in"},        {"∇", "\\nabla"},
      {"∂", "\\partial"},   {"ℓ", "\\ell"},        {"µ", "\\mu"},        {"°", "^\\circ"},
      {"′", "'"},           {"¹", "^1"},           {"²", "^2"},          {"³", "^3"},
      {"₀", "_0"},          {"₁", "_1"},           {"₂", "_2"},          {"₃", "_3"}};
  return commands;
}

const MathCommands& get_greek_commands() {
  static const MathCommands commands = {
      {"α", "\\alpha"},      {"β", "\\beta"},  {"γ", "\\gamma"},   {"δ", "\\delta"},
      {"ε", "\\varepsilon"}, {"ζ", "\\zeta"},  {"η", "\\eta"},     {"θ", "\\theta"},
      {"ι", "\\iota"},       {"κ", "\\kappa"}, {"λ", "\\lambda"},  {"μ", "\\mu"},
      {"ν", "\\nu"},         {"ξ", "\\xi"},    {"π", "\\pi"},      {"ρ", "\\rho"},
      {"σ", "\\sigma"},      {"τ", "\\tau"},   {"υ", "\\upsilon"}, {"φ", "\\varphi"},
      {"χ", "\\chi"},        {"ψ", "\\psi"},   {"ω", "\\omega"},   {"Γ", "\\Gamma"},
      {"Δ", "\\Delta"},      {"Θ", "\\Theta"}, {"Λ", "\\Lambda"},  {"Ξ", "\\Xi"},
      {"Π", "\\Pi"},         {"Σ", "\\Sigma"}, {"Φ", "\\Phi"},     {"Ψ", "\\Psi"},
      {"Ω", "\\Omega"}};
  return commands;
}

/// The characters that pdflatex has in the font encoding T1, but not in its default, OT1.
constexpr std::string_view kT1Characters = "ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ«»‹›„‚";

std::vector<std::string_view> split_code_points(std::string_view text) {
  const auto is_continuation = [](char /*previous*/, char c) { return (c & 0xc0) == 0x80; };
  std::vector<std::string_view> characters;
  for (const auto bytes : text | std::views::chunk_by(is_continuation))
    characters.emplace_back(bytes);
  return characters;
}

/// Whether `character` is in the Greek block, from U+0380, by its UTF-8 lead byte.
bool is_greek(std::string_view character) {
  return character[0] == '\xce' || character[0] == '\xcf';
}

/// Converts `run`, which is one character that is not Greek, or consecutive Greek letters.
std::string convert_characters(const std::vector<std::string_view>& run) {
  const MathCommands& commands = is_greek(run[0]) ? get_greek_commands() : get_symbol_commands();
  // A Greek word has an accent or a letter that math lacks, unless it is very short.
  const bool is_math =
      std::ranges::all_of(run, [&](std::string_view c) { return commands.contains(c); });
  std::string result;
  for (const std::string_view character : run) {
    if (is_math) {
      result += fmt::format("${}$", commands.at(character));
    } else if (character.size() > 1 && kT1Characters.contains(character)) {
      result += fmt::format(R"({{\ifdefined\Umathcode\else\fontencoding{{T1}}\selectfont\fi {}}})",
                            character);
    } else {
      result += character;
    }
  }
  return result;
}

}  // namespace

std::string escape_latex(std::string_view text) {
  // Braces keep a leading [ or * from being read as an option of the line break before it.
  std::string escaped = escape_text(text,
                                    {{'\\', "\\textbackslash{}"},
                                     {'~', "\\textasciitilde{}"},
                                     {'^', "\\textasciicircum{}"},
                                     {'<', "\\textless{}"},
                                     {'>', "\\textgreater{}"},
                                     {'|', "\\textbar{}"},
                                     {'`', "\\textasciigrave{}"},
                                     {'"', "\\texttt{\"}"},
                                     {'[', "{[}"},
                                     {']', "{]}"},
                                     {'*', "{*}"}},
                                    "#$%&_{}");
  boost::replace_all(escaped, "--", "-{}-");
  boost::replace_all(escaped, "–", "--");
  boost::replace_all(escaped, " 'tune'", " \\texttt{tune}");
  const auto are_greek = [](std::string_view first, std::string_view second) {
    return is_greek(first) && is_greek(second);
  };
  const std::vector<std::string_view> characters = split_code_points(escaped);
  std::string result;
  for (const auto run : characters | std::views::chunk_by(are_greek))
    result += convert_characters({run.begin(), run.end()});
  return result;
}

std::string prepend_engine_check(const std::string& source) {
  std::string checks;
  for (const std::string_view character : std::set(std::from_range, split_code_points(source))) {
    if (character.size() > 1) checks += fmt::format("\\facelabcheck{{{}}}", character);
  }
  if (checks.empty()) return source;
  // Only the Unicode engines have \Umathcode. LaTeX defines u8:<bytes> for each known character.
  return fmt::format(
      R"(\def\facelabcheck#1{{\ifdefined\Umathcode\else\ifcsname u8:\detokenize{{#1}}\endcsname\else
  \PackageError{{facelab}}{{Use lualatex or xelatex, and a font that has \detokenize{{#1}}}}%
  {{pdflatex has no definition of this character. Load fontspec, and call \string\setmainfont.}}\fi\fi}}%
{}%
{})",
      checks, source);
}

}  // namespace facelab
