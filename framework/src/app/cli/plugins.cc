#include "app/cli/common_options.h"
#include "app/cli/reference.h"
#include "common/support/console.h"
#include "experiment/fusion_reader.h"
#include "experiment/values.h"
#include "facelab/text.h"

namespace facelab {
namespace {

void print_wrapped(std::string_view text, std::string_view indent) {
  if (text.empty()) return;
  for (const std::string& line : wrap_text(text, 90 - indent.size()))
    print_output("{}{}\n", indent, line);
}

void print_plugin(const LoadedPlugin& plugin) {
  print_output("{} ({}): {}\n", plugin.name, get_kind_name(plugin.kind()), plugin.summary);
  print_wrapped(plugin.manual, "  ");
  const std::vector<std::string> traits = describe_traits(plugin);
  if (!traits.empty()) print_wrapped("Traits: " + join(traits, "; ") + ".", "  ");
  print_output("{}\n",
               plugin.file.empty() ? "" : fmt::format("  File: {}\n", plugin.file.string()));
  for (const Parameter& parameter : plugin.parameters) {
    print_output("  {}: {}\n", parameter.name, describe_allowed_values(parameter));
    print_wrapped(fmt::format("{} Default: {}.", parameter.help, describe_default(parameter)),
                  "      ");
  }
}

void print_plugin_list(Registry& registry) {
  std::vector<std::vector<std::string>> rows;
  for (const Kind kind : kKinds) {
    if (const LoadedPlugin& fusion = get_fusion_plugin(); kind == fusion.kind())
      rows.push_back({get_kind_name(kind), std::string(fusion.name), std::string(fusion.summary)});
    for (const std::string& name : registry.list_names(kind)) {
      try {
        rows.push_back(
            {get_kind_name(kind), name, std::string(registry.find(kind, name)->summary)});
      } catch (const InputError& error) {
        rows.push_back({get_kind_name(kind), name, error.what()});
      }
    }
  }
  print_columns(rows);
}

int execute_plugins_command(const Arguments& arguments) {
  const PlanOptions options = parse_plan_options(arguments);
  Registry registry(list_plugin_directories(options));
  if (arguments.has("markdown")) {
    print_output("{}", generate_reference_page(registry));
  } else if (arguments.has("schema")) {
    print_output("{}", generate_json_schema(registry, open_data_directory(options)));
  } else if (arguments.operands.empty()) {
    print_plugin_list(registry);
  } else {
    const std::string& name = arguments.operands[0];
    std::vector<std::string> known_names = {std::string(get_fusion_plugin().name)};
    if (name == known_names[0]) print_plugin(get_fusion_plugin());
    for (const Kind kind : kKinds) {
      std::ranges::copy(registry.list_names(kind), std::back_inserter(known_names));
      if (const LoadedPlugin* plugin = registry.find(kind, name)) print_plugin(*plugin);
    }
    if (!std::ranges::contains(known_names, name)) {
      refuse("there is no plugin '{}'.{} 'facelab plugins' lists them.", name,
             format_suggestion(name, known_names));
    }
  }
  return kExitSuccess;
}

}  // namespace

Command make_plugins_command() {
  return {"plugins",
          "[NAME]",
          "List the plugins, or show one with its parameters",
          "facelab plugins fisherfaces",
          {kPluginDirOption,
           {"markdown", "", "Print the reference page."},
           {"schema", "", "Print a JSON Schema of experiment files, for completion in editors."},
           kDataDirOption},
          execute_plugins_command};
}

}  // namespace facelab
