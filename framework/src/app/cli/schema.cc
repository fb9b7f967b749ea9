#include <nlohmann/json.hpp>

#include "app/cli/reference.h"
#include "experiment/fusion_reader.h"
#include "experiment/language.h"
#include "experiment/protocol/protocol.h"
#include "experiment/values.h"
#include "facelab/text.h"

namespace facelab {
namespace {

using Json = nlohmann::ordered_json;
using Type = Parameter::Type;

Json make_ref(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }
Json make_any_of(const std::vector<Json>& choices) { return {{"anyOf", choices}}; }
Json make_array(const Json& item) { return {{"type", "array"}, {"items", item}}; }
Json make_item_or_array(const Json& item) { return make_any_of({item, make_array(item)}); }

Json make_closed_object(const Json& properties) {
  return {
      {"type", {"object", "null"}}, {"properties", properties}, {"additionalProperties", false}};
}

Json make_value_schema(const Parameter& parameter) {
  if (parameter.is_literal) return Json::object();  // Any value.
  Json keywords = split(parameter.keywords, ' ');
  for (const std::string& word : split(parameter.keywords, ' ')) {
    if (const auto number = parse_number(word)) keywords.push_back(*number);
  }
  switch (parameter.type) {
    case Type::kFlag:
      return {{"type", "boolean"}};
    case Type::kInteger:
    case Type::kReal: {
      Json number = {{"type", parameter.type == Type::kReal ? "number" : "integer"}};
      if (std::isfinite(parameter.minimum))
        number[parameter.excludes_minimum ? "exclusiveMinimum" : "minimum"] = parameter.minimum;
      if (std::isfinite(parameter.maximum))
        number[parameter.excludes_maximum ? "exclusiveMaximum" : "maximum"] = parameter.maximum;
      return keywords.empty() ? make_any_of({number, make_ref("range")})
                              : make_any_of({number, make_ref("range"), {{"enum", keywords}}});
    }
    case Type::kPath:
      return {{"type", {"string", "object"}}};
    case Type::kFilter:
      return {{"type", "object"}};
    default:
      if (!keywords.empty()) return {{"enum", keywords}};
      if (parameter.pattern.empty()) return {{"type", {"string", "number"}}};
      return {{"type", "string"}, {"pattern", fmt::format("^({})$", parameter.pattern)}};
  }
}

Json make_properties(const std::vector<Parameter>& parameters) {
  Json properties = Json::object();
  for (const Parameter& parameter : parameters) {
    Json& schema = properties[std::string(parameter.name)] =
        make_item_or_array(make_value_schema(parameter));
    schema["description"] =
        fmt::format("{} Default: {}.", parameter.help, describe_default(parameter));
  }
  return properties;
}

/// The schema of one section. Each entry is a name, or a map from a name to its parameters.
class SectionSchema {
 public:
  void add(const std::string& name, std::string_view summary,
           const std::vector<Parameter>& parameters,
           const Json& extra_properties = Json::object()) {
    Json properties = make_properties(parameters);
    properties.update(extra_properties);
    if (extra_properties.contains("tune"))
      properties["tune"] = make_closed_object(make_properties(parameters));

    properties["as"] = {{"type", {"string", "number"}}};
    properties["zip"] = make_array({{"type", "string"}});
    (entries_[name] = make_closed_object(properties))["description"] = summary;
    names_.push_back(name);
  }

  Json to_json() const {
    return make_item_or_array(make_any_of({{{"enum", names_}}, make_closed_object(entries_)}));
  }

 private:
  Json entries_ = Json::object();
  std::vector<std::string> names_;
};

}  // namespace

std::string generate_json_schema(Registry& registry, const DataDirectory& data) {
  std::map<Kind, SectionSchema> sections;
  SectionSchema augmentations;
  augmentations.add("none", "No copies", {});
  for (const Kind kind : kKinds) {
    if (kind == Kind::kDetector || kind == Kind::kMeasure) continue;  // A parameter selects it.
    for (const std::string& name : registry.list_names(kind)) {
      const LoadedPlugin& plugin = *registry.find(kind, name);
      std::vector<Parameter> parameters = plugin.parameters;
      Json extra_properties = Json::object();
      if (kind == Kind::kReader) parameters = language::get_dataset_parameters(parameters);
      if (kind == Kind::kNoise) {
        parameters.push_back(language::kApplyTo.by_default("test"));
        extra_properties["then"] = make_ref("noise");
      }
      if (kind == Kind::kMethod || kind == Kind::kClassifier || kind == Kind::kPreprocessor)
        extra_properties["tune"] = true;
      if (const auto* method = std::get_if<Method>(&plugin.role)) {
        if (method->output == Method::Output::kFeatures)
          sections[Kind::kPreprocessor].add(name, plugin.summary, parameters, extra_properties);
        extra_properties.update({{"preprocess", make_ref("chains")},
                                 {"classifier", make_ref("classifier")},
                                 {"augment", make_item_or_array(make_ref("augmentation"))}});
        extra_properties.update(make_properties({language::kTuneOn, language::kTuneBy}));
      }
      if (kind == Kind::kNoise) {
        parameters.back() = language::kAugmentCopies;
        augmentations.add(name, plugin.summary, parameters, extra_properties);
        parameters.back() = language::kApplyTo.by_default("test");
      }
      sections[kind].add(name, plugin.summary, parameters, extra_properties);
    }
  }
  const LoadedPlugin& fusion = get_fusion_plugin();
  sections[Kind::kMethod].add(std::string(fusion.name), fusion.summary, fusion.parameters,
                              {{language::kMembers.name, make_ref("method")},
                               {"preprocess", make_ref("chains")},
                               {"classifier", make_ref("classifier")}});
  sections[Kind::kNoise].add("none", "No noise", {});
  sections[Kind::kPreprocessor].add("none", "No preprocessing", {});
  for (const std::string& name : data.list_card_names()) {
    const Card card = data.load_card(name);
    if (const LoadedPlugin* reader = registry.find(Kind::kReader, card.reader)) {
      sections[Kind::kReader].add(name, card.title,
                                  language::get_dataset_parameters(reader->parameters));
    }
  }
  SectionSchema protocols;
  for (const Protocol& protocol : facelab::get_protocols()) {
    protocols.add(protocol.name, protocol.summary, protocol.parameters,
                  protocol.accepts_training_dataset ? Json{{kLearnOn.name, make_ref("reader")}}
                                                    : Json::object());
  }

  const Json number = {{"type", "number"}};
  Json definitions = {
      {"chains", make_item_or_array(make_ref("preprocessor"))},
      {"augmentation", augmentations.to_json()},
      {"range", make_closed_object({{"from", number}, {"to", number}, {"step", number}})}};
  for (const auto& [kind, section] : sections) definitions[get_kind_name(kind)] = section.to_json();
  Json root = make_closed_object(
      {{"seed", make_value_schema(language::kSeed)},
       {"datasets", make_ref("reader")},
       {"protocol", protocols.to_json()},
       {"noise", make_ref("noise")},
       {"preprocess", make_ref("chains")},
       {"methods", make_ref("method")},
       {"classifiers", make_ref("classifier")},
       {"report", make_closed_object(make_properties(language::get_report_parameters()))},
       {"provenance", true}});
  root["$schema"] = "http://json-schema.org/draft-07/schema#";
  root["title"] = "A facelab experiment";
  root["required"] = {"datasets", "methods"};
  root["definitions"] = definitions;
  return root.dump() + "\n";
}

}  // namespace facelab
