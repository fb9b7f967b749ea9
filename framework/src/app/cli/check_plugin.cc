#include "app/cli/common_options.h"
#include "app/conformance/checks.h"
#include "common/support/console.h"
#include "common/support/process.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Runs `body` in a child process. Returns its exception message, or a description of its crash or
/// timeout; nullopt if it succeeds.
std::optional<std::string> run_isolated(const std::function<void()>& body) {
  constexpr double kTimeoutSeconds = 120;
  constexpr std::string_view kSuccessMarker = "\x06";
  ChildProcess child([&](int pipe) {
    try {
      body();
      ChildProcess::send(pipe, kSuccessMarker);
    } catch (const std::exception& error) {
      ChildProcess::send(pipe, error.what());
    }
  });
  const Stopwatch stopwatch;
  std::string response;
  while (child.receive(response, 100)) {
    if (stopwatch.own_seconds() > kTimeoutSeconds)
      return fmt::format("it exceeded the timeout of {} s", kTimeoutSeconds);
  }
  if (response == kSuccessMarker) return std::nullopt;
  return response.empty() ? "it " + child.wait() : response;
}

int execute_check_plugin_command(const Arguments& arguments) {
  const std::filesystem::path file = arguments.operands[0];
  if (!std::filesystem::is_regular_file(file)) refuse("{}: there is no such file.", file.string());
  if (const auto failure = run_isolated([&] { load_plugin(file); })) {
    refuse("{}",
           failure->starts_with("it ") ? file.string() + ": while loading, " + *failure : *failure);
  }
  const LoadedPlugin plugin = load_plugin(file);
  if (const auto conflicting_file =
          Registry().find_conflicting_file(plugin.kind(), plugin.name, file)) {
    refuse("{}: the name '{}' is taken by {}. Rename the plugin.", file.string(), plugin.name,
           conflicting_file->string());
  }
  print_output("{} ({})\n", plugin.name, get_kind_name(plugin.kind()));
  const std::vector<Check> checks = list_checks(plugin, arguments.get_string("set").value_or(""));
  std::size_t failure_count = 0;
  for (const Check& check : checks) {
    const std::optional<std::string> failure = run_isolated(check.run);
    print_output("  {} {}\n", failure ? "FAIL" : "ok  ", check.claim);
    if (!failure) continue;
    ++failure_count;
    for (const std::string& text : {*failure, "To fix it: " + check.remedy}) {
      print_output("       {}\n", join(wrap_text(text, 90), "\n       "));
    }
    if (&check == checks.data()) break;  // The other checks depend on the first.
  }
  print_output(
      "{}\n", failure_count == 0 ? "It conforms." : pluralize(failure_count, "check") + " failed.");
  return failure_count == 0 ? kExitSuccess : kExitFailure;
}

}  // namespace

Command make_check_plugin_command() {
  return {"check-plugin",
          "FILE",
          "Run the conformance checks on a plugin",
          "facelab check-plugin build/my-method.so",
          {{"set", "TEXT", "Parameters to test with, as in 'path: data.txt, k: 3'."}},
          execute_check_plugin_command};
}

}  // namespace facelab
