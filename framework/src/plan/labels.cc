#include "plan/labels.h"

#include "experiment/language.h"
#include "facelab/text.h"

namespace facelab {
namespace {

std::string get_spec_title(const PluginSpec& spec) {
  const bool has_plugin_title =
      spec.name == spec.type && spec.plugin != nullptr && !spec.plugin->title.empty();
  return has_plugin_title ? std::string(spec.plugin->title) : spec.name;
}

void add_label_settings(const PluginSpec& spec, const std::string& prefix, Label& label) {
  auto texts = spec.settings.scalars;
  texts.insert(spec.host_settings.begin(), spec.host_settings.end());
  for (const auto& [name, text] : texts) {
    (std::ranges::contains(spec.swept, name) ? label.swept : label.fixed)
        .emplace_back(prefix + name, spec.zipped.contains(name) ? spec.zipped.at(name) : text);
  }
  for (const auto& [name, values] : spec.tuned) label.fixed.emplace_back(prefix + name, "tuned");
  if (spec.plugin == nullptr) return;
  for (const Parameter& parameter : spec.plugin->parameters) {
    if (!parameter.label.empty())
      label.axis_labels.emplace_back(prefix + std::string(parameter.name), parameter.label);
  }
}

}  // namespace

Label make_label(const PluginSpec& spec, std::string_view excluded_parameter) {
  Label label{
      spec.name,           spec.format_settings(excluded_parameter), {}, {}, spec.name != spec.type,
      get_spec_title(spec)};
  add_label_settings(spec, "", label);
  return label;
}

Label make_label(const Chain& chain, std::string settings) {
  Label label{format_chain_name(chain), std::move(settings)};
  label.is_alias = chain.size() == 1 && chain[0]->name != chain[0]->type;
  for (const PluginSpecPtr& step : chain) {
    label.title += (step == chain[0] ? "" : " + ") + get_spec_title(*step);
    add_label_settings(*step, get_parameter_prefix(step, chain), label);
  }
  return label;
}

Label make_method_label(const Pipeline& pipeline) {
  Label label = make_label(*pipeline.method);
  if (!pipeline.is_fusion() || label.is_alias) return label;
  std::vector<std::string> titles;
  for (const Pipeline& member : pipeline.members) {
    Chain specs = member.preprocess;
    const bool is_identity = member.method->role<Method>().output == Method::Output::kSamples;
    if (!is_identity || specs.empty() || member.method->name != member.method->type)
      specs.push_back(member.method);
    titles.push_back(member.method->name != member.method->type ? member.method->name
                                                                : make_label(specs, "").title);
  }
  const bool is_sum = pipeline.get_fusion_rule() == FusionRule::kSum;
  label.title = fmt::format("{} of {} and {}", is_sum ? "Sum" : "Cascade",
                            join(std::span(titles).first(titles.size() - 1)), titles.back());
  for (const std::string_view name : {language::kFusionRule.name, language::kMembers.name}) {
    for (Label::Pairs* pairs : {&label.fixed, &label.swept}) {
      const auto found = std::ranges::find(*pairs, name, &Label::Pairs::value_type::first);
      if (found == pairs->end()) continue;
      label.implied.push_back(*found);
      pairs->erase(found);
    }
  }
  return label;
}

}  // namespace facelab
