#include "facelab/parameter.h"

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

const std::string& get_setting_text(const Settings& settings, const Parameter& parameter) {
  const auto found = settings.scalars.find(parameter.name);
  if (found == settings.scalars.end()) {
    fail("parameter '{}' has no value: list it among the plugin's parameters, with a default",
         parameter.name);
  }
  return found->second;
}

}  // namespace

bool Settings::is(const Parameter& parameter, std::string_view keyword) const {
  return has(parameter) && get_setting_text(*this, parameter) == keyword;
}

Settings Settings::with(std::string_view name, std::string text) const {
  Settings copy = *this;
  copy.scalars[std::string(name)] = std::move(text);
  return copy;
}

std::string Settings::to_string() const {
  std::vector<std::string> pairs;
  pairs.reserve(scalars.size());
  for (const auto& [name, text] : scalars) pairs.push_back(fmt::format("{}={}", name, text));
  return join(pairs, " ");
}

void Settings::read(const Parameter& parameter, bool& value) const {
  value = get_setting_text(*this, parameter) == "true";
}

void Settings::read(const Parameter& parameter, double& value) const {
  const std::string& text = get_setting_text(*this, parameter);
  const std::optional<double> number = parse_number(text);
  if (!number)
    fail("parameter '{}' is '{}', not a number: test for that keyword with Settings::is first",
         parameter.name, text);
  value = *number;
}

void Settings::read(const Parameter& parameter, Index& value) const {
  double number = 0;
  read(parameter, number);
  value = static_cast<Index>(number);
}

void Settings::read(const Parameter& parameter, std::string& value) const {
  value = get_setting_text(*this, parameter);
}

void Settings::read(const Parameter& parameter, std::filesystem::path& value) const {
  if (maps.contains(parameter.name))
    refuse("'{}' must be a single path; got a map", parameter.name);
  value = base_directory / get_setting_text(*this, parameter);
}

void Settings::read(const Parameter& parameter, std::vector<std::string>& value) const {
  Fields fields;
  read(parameter, fields);
  if (!fields.empty()) value = fields.front().second;
}

void Settings::read(const Parameter& parameter, Fields& value) const {
  const auto found = maps.find(parameter.name);
  if (found != maps.end()) value = found->second;
}

}  // namespace facelab
