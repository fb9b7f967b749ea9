// Turns a script's declarations into a Plugin, and that plugin's calls into requests.

#include "experiment/script/script.h"

#include <deque>

#include "experiment/script/header.h"
#include "experiment/script/remote.h"
#include "facelab/text.h"

namespace facelab {
namespace {

using Type = Parameter::Type;

/// A script is never unloaded, like a library, so its plugin may point into it.
struct Script {
  Script(const std::filesystem::path& file, ScriptHeader script_header)
      : header(std::move(script_header)), remote(file, header.kind) {}

  ScriptHeader header;
  RemoteScript remote;
  std::vector<Parameter> parameters;

  std::string_view text(const char* name) const {
    return get_text_field(remote.declarations(), name);
  }
  bool flag(const char* name) const { return remote.declarations().value(name, false); }

  static std::string_view get_text_field(const Json& fields, const char* name) {
    return fields.contains(name) ? std::string_view(fields[name].get_ref<const std::string&>())
                                 : "";
  }
};

Parameter read_parameter(const Json& fields) {
  static const std::map<std::string, Type> types = {
      {"flag", Type::kFlag},     {"integer", Type::kInteger}, {"real", Type::kReal},
      {"choice", Type::kChoice}, {"text", Type::kText},       {"path", Type::kPath},
      {"literal", Type::kText}};
  const auto text = [&](const char* name) { return Script::get_text_field(fields, name); };
  Parameter parameter{.type = types.at(fields.at("type")),
                      .name = text("name"),
                      .help = text("help"),
                      .default_rule = text("derived"),
                      .is_required = fields.value("required", false),
                      .keywords = text("among"),
                      .label = text("label"),
                      .is_literal = text("type") == "literal"};
  if (const Json default_value = fields.value("default", Json()); default_value.is_string()) {
    parameter.default_text = text("default");
  } else if (!default_value.is_null()) {
    parameter.default_number = default_value.is_boolean()
                                   ? static_cast<double>(default_value.get<bool>())
                                   : default_value.get<double>();
  }
  parameter.minimum = fields.value("above", fields.value("at_least", parameter.minimum));
  parameter.maximum = fields.value("below", fields.value("at_most", parameter.maximum));
  parameter.excludes_minimum = fields.contains("above");
  parameter.excludes_maximum = fields.contains("below");
  return parameter;
}

Json to_typed_settings(const Script& script, const Settings& settings) {
  Json values = Json::object();
  for (const Parameter& parameter : script.parameters) {
    if (!settings.has(parameter)) continue;
    const std::string& text = settings.scalars.find(parameter.name)->second;
    const std::optional<double> number = parse_number(text);
    Json& value = values[std::string(parameter.name)] = text;
    if (parameter.type == Type::kFlag) value = text == "true";
    if (parameter.type == Type::kInteger && number) value = std::llround(*number);
    if (parameter.type == Type::kReal && number) value = *number;
    if (parameter.type == Type::kPath)
      value = std::filesystem::absolute(settings[Path(parameter.name, "")]).string();
  }
  return values;
}

/// Reads the trait `name`: true, false, or a map from parameters to the values under which it
/// holds.
Function<bool(const Settings&)> read_trait(const Script& script, const char* name) {
  const Json declared = script.remote.declarations().value(name, Json(false));
  if (declared.is_boolean()) return declared.get<bool>() ? always : never;
  return [&script, declared](const Settings& settings) {
    const Json values = to_typed_settings(script, settings);
    return std::ranges::all_of(declared.items(), [&](const auto& item) {
      return std::ranges::contains(item.value(), values.value(item.key(), Json()));
    });
  };
}

Json make_request(const char* task, const Script& script, const Settings& settings,
                  const Format& format, Random random) {
  return {{"task", task},
          {"settings", to_typed_settings(script, settings)},
          {"seed", random.uniform_index(1U << 31)},
          {"width", format.width},
          {"height", format.height},
          {"channels", format.channels},
          {"is_image", format.is_image},
          {"white", format.white}};
}

std::shared_ptr<RemoteModel> fit_remote(const Script& script, const TrainingSet& training,
                                        const Settings& settings, const Random& random) {
  Json request = make_request("fit", script, settings, training.format(), random);
  for (Index label = 0; label < training.classes(); ++label)
    request["class_names"].push_back(training.class_name(label));
  return std::make_shared<RemoteModel>(script.remote, std::move(request), training.samples(),
                                       training.labels());
}

Mapping make_mapping(const std::shared_ptr<RemoteModel>& model) {
  return [model](const arma::mat& probes) { return model->apply(probes); };
}

/// A script returns `class_count` rows of scores, optionally followed by as many for verification.
Scorer make_scorer(const Script& script, const std::shared_ptr<RemoteModel>& model,
                   Index class_count) {
  const auto score = [model, class_count](const ProbeBatch& probes) -> Scores {
    arma::mat rows = model->apply(probes.matrix());
    if (rows.n_rows != 2 * class_count) return {std::move(rows)};
    return {rows.head_rows(class_count), rows.tail_rows(class_count)};
  };
  return {.score = score, .gives_distances = script.flag("gives_distances")};
}

Method make_method(const Script& script) {
  const bool scores = script.flag("scores");
  return {.fit = [&script, scores](const TrainingSet& training, const Settings& settings,
                                   Random& random) -> Model {
            const auto model = fit_remote(script, training, settings, random);
            if (scores) return {make_scorer(script, model, training.classes())};
            if (model->basis().empty()) return {Embedding{make_mapping(model)}};
            return {Projection{model->basis()}};
          },
          .output = scores ? Method::Output::kScores : Method::Output::kFeatures,
          .invariant = read_trait(script, "invariant"),
          .nested = script.text("nested"),
          .needs_images = script.flag("needs_images"),
          .has_one_scale = script.flag("has_one_scale"),
          .accepts_color = script.flag("accepts_color")};
}

Classifier make_classifier(const Script& script) {
  return {.fit =
              [&script](const TrainingSet& gallery, const Settings& settings, Random& random) {
                return make_scorer(script, fit_remote(script, gallery, settings, random),
                                   gallery.classes());
              },
          .invariant = read_trait(script, "invariant")};
}

void transform_image(const Script& script, Image& image, const Settings& settings,
                     const Random& random) {
  const auto pixels = arma::conv_to<arma::mat>::from(image.pixels);
  const Json request = make_request("change", script, settings, image.format(), random);
  image.pixels = arma::conv_to<arma::fmat>::from(
      script.remote.call(*script.remote.get_interpreter(), request, {&pixels}).values);
}

Noise make_noise(const Script& script) {
  Noise noise{.level = script.text("level"),
              .harmless = read_trait(script, "harmless"),
              .needs_images = script.flag("needs_images"),
              .accepts_color = script.flag("accepts_color")};
  if (script.text("function") == "corrupt") {
    noise.corrupt = [&script](Image& image, const Settings& settings, Random& random) {
      transform_image(script, image, settings, random);
    };
    return noise;
  }
  noise.relabel = [&script](Index label, Index classes, const Settings& settings, Random& random) {
    Json request = make_request("relabel", script, settings, {}, random);
    request.update({{"label", label}, {"classes", classes}});
    return script.remote.call(*script.remote.get_interpreter(), request)
        .fields.at("label")
        .get<Index>();
  };
  return noise;
}

Preprocessor make_preprocessor(const Script& script) {
  Preprocessor step{.needs_images = script.flag("needs_images"),
                    .has_one_scale = script.flag("has_one_scale"),
                    .is_costly = script.flag("is_costly"),
                    .accepts_color = script.flag("accepts_color")};
  if (script.text("function") == "filter") {
    step.filter = [&script](Image& image, const Settings& settings) {
      transform_image(script, image, settings, Random(1));
      image.is_whole = false;
      if (!script.flag("keeps_range")) image.white = 0;
    };
  } else if (script.text("function") == "extract") {
    step.extract = [&script](const Format& format, const Settings& settings) -> Mapping {
      return [&script, request = make_request("extract", script, settings, format, Random(1))](
                 const arma::mat& samples) {
        return script.remote.extract_features(request, &samples);
      };
    };
  } else {
    step.learn = [&script](const TrainingSet& training, const Settings& settings) {
      return make_mapping(fit_remote(script, training, settings, Random(1)));
    };
  }
  return step;
}

std::optional<BatchTraits> read_batch_traits(const Script& script) {
  const Json& declarations = script.remote.declarations();
  if (!declarations.contains("batch_size")) return std::nullopt;
  BatchTraits traits{declarations["batch_size"].get<Index>(), script.flag("single_process")};
  if (script.flag("accepts_bytes")) {
    traits.extract_from_bytes = [&script](const Format& format, const Settings& settings,
                                          const arma::Mat<std::uint8_t>& images) {
      return script.remote.extract_features(
          make_request("extract", script, settings, format, Random(1)), &images);
    };
  }
  return traits;
}

Measure make_measure(const Script& script) {
  const auto compute = [&script](const Measure::Input& input) {
    Json request = make_request("measure", script, {}, {}, Random(1));
    request["class_count"] = input.class_count;
    if (input.positive_class) request["positive_class"] = *input.positive_class;
    const auto classes = arma::conv_to<arma::mat>::from(
        arma::join_rows(input.true_classes, input.predicted_classes));
    std::vector<RequestArray> arrays = {&classes};
    if (!input.scores.empty()) arrays.emplace_back(&input.scores);
    return script.remote.call(*script.remote.get_interpreter(), request, arrays).values(0);
  };
  const Json& declarations = script.remote.declarations();
  return {.compute = compute,
          .higher_is_better = declarations.value("higher_is_better", true),
          .needs_scores = script.flag("needs_scores"),
          .needs_every_class = script.flag("needs_every_class"),
          .uses_positive_class = script.flag("uses_positive_class"),
          .minimum = declarations.value("minimum", Measure().minimum),
          .maximum = declarations.value("maximum", Measure().maximum)};
}

Collection read_collection(const Script& script, const Settings& settings) {
  std::shared_ptr<const Reply> reply;
  try {
    reply = std::make_shared<Reply>(script.remote.call_in_new_interpreter(
        make_request("read", script, settings, {}, Random(1))));
  } catch (const std::exception& error) {
    throw InputError(error.what());
  }
  const Json& fields = reply->fields;
  Collection collection;
  for (const Json& attributes : fields.at("samples")) {
    collection.samples.push_back(
        {std::to_string(collection.samples.size() + 1), attributes.get<Collection::Attributes>()});
  }
  if (!fields.contains("width")) {
    collection.features = reply->values;
    return collection;
  }
  collection.image = [reply, width = fields["width"].get<Index>(),
                      white = fields.at("white").get<float>(),
                      channels = fields.at("channels").get<Index>()](Index i) {
    arma::fmat pixels = reply->bytes.empty() ? arma::conv_to<arma::fmat>::from(reply->values.col(i))
                                             : arma::conv_to<arma::fmat>::from(reply->bytes.col(i));
    pixels.reshape(width, pixels.n_elem / width);
    return Image{std::move(pixels), white, white > 1, channels};
  };
  return collection;
}

decltype(Plugin::role) make_role(const Script& script) {
  const std::string& kind = script.header.kind;
  if (kind == "method") return make_method(script);
  if (kind == "classifier") return make_classifier(script);
  if (kind == "noise") return make_noise(script);
  if (kind == "preprocessor") return make_preprocessor(script);
  if (kind == "measure") return make_measure(script);
  if (kind == "detector")
    refuse("a detector is written in C++. From a script, write a file for 'eyes'");
  return Reader{[&script](const Settings& settings) { return read_collection(script, settings); }};
}

}  // namespace

ScriptPlugin load_script(const std::filesystem::path& file) {
  static std::deque<Script> scripts;
  const std::optional<ScriptHeader> header = read_script_header(file);
  if (!header)
    refuse("a script is a plugin only if it starts with a comment like 'facelab method: my-name'");
  Script& script = scripts.emplace_back(file, *header);
  std::ranges::transform(script.remote.declarations().at("parameters"),
                         std::back_inserter(script.parameters), read_parameter);
  return {{script.header.name, script.text("summary"), script.text("manual"), script.parameters,
           make_role(script), script.text("title")},
          script.remote.content_hash(),
          script.remote.list_dependencies(),
          read_batch_traits(script)};
}

}  // namespace facelab
