#include "experiment/chain.h"

#include "facelab/text.h"

namespace facelab {
namespace {

std::string get_level_parameter(const PluginSpec& noise) {
  return std::string(noise.role<Noise>().level);
}

/// Returns the step that defines the chain's level: the first whose level is swept, or else the
/// first.
const PluginSpecPtr& find_level_step(const Chain& noise) {
  const auto swept = std::ranges::find_if(noise, [](const PluginSpecPtr& step) {
    return std::ranges::contains(step->swept, get_level_parameter(*step));
  });
  return swept != noise.end() ? *swept : noise[0];
}

void add_prefixed_settings(const PluginSpec& step, const std::string& excluded_parameter,
                           std::vector<std::string>& parts) {
  for (const auto& [name, text] : step.settings.scalars) {
    if (name != excluded_parameter) parts.push_back(fmt::format("{}.{}={}", step.name, name, text));
  }
  for (const auto& [name, values] : step.tuned) {
    parts.push_back(fmt::format("{}.{}=tune({})", step.name, name, join(values, "|")));
  }
}

}  // namespace

std::string get_parameter_prefix(const PluginSpecPtr& step, const Chain& chain) {
  return step == chain[0] ? "" : step->name + ".";
}

std::string format_chain_name(const Chain& chain) {
  std::vector<std::string> names;
  for (const PluginSpecPtr& step : chain) names.push_back(step->name);
  return join(names, "+");
}

std::string format_preprocess_settings(const Chain& chain) {
  if (chain.size() == 1) return chain[0]->format_settings();
  std::vector<std::string> parts;
  for (const PluginSpecPtr& step : chain) add_prefixed_settings(*step, "", parts);
  return join(parts, " ");
}

std::string format_noise_settings(const Chain& chain) {
  if (chain.empty()) return "";
  const auto get_excluded_parameter = [&](const PluginSpecPtr& step) {
    return step == find_level_step(chain) ? get_level_parameter(*step) : "";
  };
  std::vector<std::string> parts = {chain[0]->format_settings(get_excluded_parameter(chain[0]))};
  for (const PluginSpecPtr& step : std::span(chain).subspan(1)) {
    add_prefixed_settings(*step, get_excluded_parameter(step), parts);
  }
  return join(parts, " ");
}

std::string get_noise_level(const Chain& chain) {
  if (chain.empty()) return "0";
  const PluginSpec& step = *find_level_step(chain);
  const auto found = step.settings.scalars.find(get_level_parameter(step));
  return found != step.settings.scalars.end() ? found->second : "";
}

std::string get_noise_level_name(const Chain& chain) {
  if (chain.empty()) return "";
  const PluginSpecPtr& step = find_level_step(chain);
  return get_parameter_prefix(step, chain) + get_level_parameter(*step);
}

bool is_higher_level_milder(const Chain& chain) {
  return !chain.empty() && find_level_step(chain)->role<Noise>().higher_is_milder;
}

Key compute_chain_key(const Chain& chain) {
  Key key;
  for (const PluginSpecPtr& step : chain) key = key.with(step->compute_key());
  return key;
}

}  // namespace facelab
