#include "app/cli/command.h"

#include <boost/program_options.hpp>

#include "app/cli/common_options.h"
#include "app/cli/console_observer.h"
#include "experiment/values.h"
#include "facelab/error.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {
namespace {

namespace po = boost::program_options;

std::vector<Command> list_commands() {
  return {make_run_command(),          make_check_command(),   make_report_command(),
          make_compare_command(),      make_plugins_command(), make_datasets_command(),
          make_fetch_command(),        make_export_command(),  make_new_plugin_command(),
          make_check_plugin_command(), make_submit_command(),  make_merge_command(),
          make_train_command(),        make_predict_command()};
}

void print_overview(const std::vector<Command>& commands) {
  print_output(
      "facelab runs experiments in subspace face recognition.\n\n"
      "Usage: facelab COMMAND [OPTIONS]\n\nCommands:\n");
  std::vector<std::vector<std::string>> rows;
  rows.reserve(commands.size());
  for (const Command& command : commands) rows.push_back({command.name, command.summary});
  print_columns(rows);
  print_output("\nExample:\n  {}\n\n'facelab COMMAND --help' describes one command.\n",
               commands[0].example);
}

void print_help(const Command& command) {
  print_output("{}.\n\nUsage: facelab {} {} [OPTIONS]\n\nOptions:\n", command.summary, command.name,
               command.operands);
  std::vector<std::vector<std::string>> rows;
  for (const Option& option : command.options) {
    std::string synopsis = fmt::format("--{} {}", option.name, option.metavar);
    for (const std::string& line : wrap_text(option.help, 68))
      rows.push_back({std::exchange(synopsis, ""), line});
  }
  rows.push_back({"--help", "Show this help."});
  print_columns(rows);
  print_output("\nExample:\n  {}\n", command.example);
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& tokens) {
  po::options_description description;
  std::vector<std::string> names;
  description.add_options()("help,h", "");
  for (const Option& option : command.options) {
    names.push_back("--" + option.name);
    option.metavar.empty()
        ? description.add_options()(option.name.c_str(), "")
        : description.add_options()(option.name.c_str(), po::value<std::string>(), "");
  }
  Arguments arguments;
  try {
    const auto style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    for (const po::option& parsed :
         po::command_line_parser(tokens).options(description).style(style).run().options) {
      std::ranges::copy(
          parsed.value,
          std::back_inserter(parsed.position_key >= 0 ? arguments.operands
                                                      : arguments.options[parsed.string_key]));
    }
  } catch (const po::error_with_option_name& error) {
    refuse("{}.{} See 'facelab {} --help'.", error.what(),
           !std::ranges::contains(names, error.get_option_name())
               ? format_suggestion(error.get_option_name(), names)
               : "",
           command.name);
  } catch (const po::error& error) {
    refuse("{}. See 'facelab {} --help'.", error.what(), command.name);
  }
  return arguments;
}

void check_operand_count(const Command& command, std::size_t count) {
  const std::size_t declared_count = split(command.operands, ' ').size();
  const std::size_t min_count = declared_count - std::ranges::count(command.operands, '[');
  if (count < min_count || (count > declared_count && !command.operands.ends_with("..."))) {
    refuse("usage: facelab {} {} [OPTIONS]\nExample: {}", command.name, command.operands,
           command.example);
  }
}

int dispatch_command(const std::vector<std::string>& tokens) {
  const std::vector<Command> commands = list_commands();
  if (tokens.empty() || tokens[0] == "--help" || tokens[0] == "-h" || tokens[0] == "help") {
    if (tokens.size() > 1) return dispatch_command({tokens[1], "--help"});
    print_overview(commands);
    return tokens.empty() ? kExitInvalidInput : kExitSuccess;
  }
  if (tokens[0] == "--version") {
    print_output("facelab {}\n", FACELAB_VERSION);
    return kExitSuccess;
  }
  const auto command = std::ranges::find(commands, tokens[0], &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    refuse("'{}' is not a command.{} The commands are: {}.", tokens[0],
           format_suggestion(tokens[0], names), join(names));
  }
  const Arguments arguments = parse_arguments(*command, {tokens.begin() + 1, tokens.end()});
  if (arguments.has("help")) {
    print_help(*command);
    return kExitSuccess;
  }
  check_operand_count(*command, arguments.operands.size());
  set_thread_count(get_thread_count(parse_plan_options(arguments)));
  return command->execute(arguments);
}

}  // namespace

std::vector<std::string> Arguments::get_all(const std::string& option) const {
  return has(option) ? options.at(option) : std::vector<std::string>();
}

std::optional<std::string> Arguments::get_string(const std::string& option) const {
  const std::vector<std::string> values = get_all(option);
  if (values.size() > 1) refuse("--{} is given more than once.", option);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

std::optional<double> Arguments::get_number(const Parameter& parameter) const {
  const std::optional<std::string> value = get_string(std::string(parameter.name));
  if (!value) return std::nullopt;
  Diagnostics unused("");
  if (!check_value(parameter, Node::scalar(*value), unused)) {
    refuse("--{} must be {}, not '{}'.", parameter.name, describe_allowed_values(parameter),
           *value);
  }
  return parse_number(*value);
}

int get_exit_status(const RunError& error) {
  if (error.kind == RunError::Kind::kStopped) return 128 + error.signal;
  return error.kind == RunError::Kind::kInvalidInput ? kExitInvalidInput : kExitFailure;
}

int run_command_line(const std::vector<std::string>& tokens) {
  const ScopedConsoleSink sink(make_console_sink(report_event));
  try {
    open_event_stream();
    const int status = dispatch_command(tokens);
    if (std::fflush(stdout) != 0) fail("cannot write to standard output");
    return status;
  } catch (const std::exception& exception) {
    const RunError error = to_run_error(exception);
    report_event(error);
    return get_exit_status(error);
  }
}

}  // namespace facelab
