#include "app/cli/reference.h"

#include <boost/algorithm/string/replace.hpp>

#include "common/support/console.h"
#include "experiment/language.h"
#include "experiment/protocol/protocol.h"
#include "experiment/values.h"
#include "facelab/text.h"

namespace facelab {
namespace {

std::string paragraph(std::string_view text) {
  return text.empty() ? "" : join(wrap(text, 100), "\n") + "\n\n";
}

std::string parameter_table(const std::vector<Parameter>& parameters) {
  if (parameters.empty()) return "";
  std::string table = "| parameter | values | default | meaning |\n|---|---|---|---|\n";
  for (const Parameter& parameter : parameters) {
    table += fmt::format("| `{}` | {} | {} | {} |\n", parameter.name, allowed_values(parameter),
                         describe_default(parameter),
                         boost::replace_all_copy(std::string(parameter.help), "|", "\\|"));
  }
  return table + "\n";
}

}  // namespace

std::string describe_default(const Parameter& parameter) {
  if (parameter.is_required) return "required";
  const std::string text = default_text(parameter).value_or(std::string(parameter.default_rule));
  if (text.empty()) return "none";
  return parameter.rival.empty() ? text
                                 : fmt::format("{}, unless `{}` is given", text, parameter.rival);
}

std::vector<std::string> describe_traits(const Plugin& plugin) {
  std::vector<std::string> traits;
  const auto note = [&](bool holds, const std::string& trait) {
    if (holds) traits.push_back(trait);
  };
  const auto note_invariance = [&](const Function<bool(const Settings&)>& invariant) {
    const auto is = [&](Condition plain) {
      return invariant.target<Condition>() != nullptr && *invariant.target<Condition>() == plain;
    };
    note(!is(never),
         is(always) ? "invariant to rotations" : "invariant to rotations under some settings");
  };
  if (const auto* method = std::get_if<Method>(&plugin.role)) {
    note(method->output == Method::Output::kScores, "scores classes itself");
    note_invariance(method->invariant);
    note(!method->nested.empty(), fmt::format("one fit serves a sweep of `{}`", method->nested));
    note(method->needs_images, "needs images");
  } else if (const auto* classifier = std::get_if<Classifier>(&plugin.role)) {
    note_invariance(classifier->invariant);
  } else if (const auto* noise = std::get_if<Noise>(&plugin.role)) {
    note(!noise->level.empty(), fmt::format("its level is `{}`", noise->level));
    note(noise->relabel != nullptr, "changes training labels");
    note(noise->relabel != nullptr || noise->corrupt_row != nullptr || !noise->needs_images,
         "applies to tables too");
  } else if (const auto* preprocessor = std::get_if<Preprocessor>(&plugin.role)) {
    note(preprocessor->filter != nullptr || preprocessor->needs_images, "needs images");
    note(preprocessor->extract != nullptr, "gives features, once for each sample");
    note(preprocessor->rescale != nullptr, "only a gain and an offset per sample");
    note(preprocessor->learn != nullptr, "learnt from each training set");
  }
  return traits;
}

std::string reference_page(Registry& registry) {
  std::string page =
      "# Reference\n\n" +
      paragraph(
          "Made by `facelab plugins --markdown`, from the declarations in the code. There "
          "are n training samples in c classes. S_t, S_w and S_b are the total, within-class "
          "and between-class scatter. For the inverse-regression methods, f_i, m_i and V_i "
          "are a class's share, mean and covariance.");
  for (const Kind kind : kKinds) {
    constexpr std::array kHeadings = {"Methods",       "Classifiers", "Noise",
                                      "Preprocessors", "Readers",     "Detectors"};
    page += fmt::format("## {}\n\n", kHeadings.at(std::to_underlying(kind)));
    if (kind == Kind::kNoise) {
      page += "Any noise also takes `then`, and:\n\n" +
              parameter_table({language::kApplyTo.by_default("test")});
    } else if (kind == Kind::kMethod) {
      page += "Any method also takes `preprocess`, `classifier`, `tune`, `augment`, and:\n\n" +
              parameter_table({language::kTuneOn, language::kAugmentCopies});
    } else if (kind == Kind::kReader) {
      page += "Any data set also takes:\n\n" + parameter_table(language::dataset_parameters({}));
    }
    for (const std::string& name : registry.names(kind)) {
      const LoadedPlugin& plugin = *registry.find(kind, name);
      const std::string traits = join(describe_traits(plugin), "; ");
      page += fmt::format("### {}\n\n", name) +
              paragraph(trim(fmt::format("{}. {}", plugin.summary, plugin.manual))) +
              paragraph(traits.empty() ? "" : "Traits: " + traits + ".") +
              parameter_table(plugin.parameters);
    }
  }
  page += "## Protocols\n\n";
  for (const Protocol& protocol : protocols()) {
    std::vector<Parameter> parameters = protocol.parameters;
    if (protocol.takes_teacher) parameters.push_back(kLearnOn);
    page +=
        "### " + protocol.name + "\n\n" + paragraph(protocol.summary) + parameter_table(parameters);
  }
  page += "## The report section\n\n" + parameter_table(language::report_parameters());
  page.pop_back();
  return page;
}

}  // namespace facelab
