#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/events.h"
#include "facelab/parameter.h"

namespace facelab {

enum ExitStatus { kExitSuccess = 0, kExitFailure = 1, kExitInvalidInput = 2 };

/// Returns the ExitStatus for `error` or, if the run was stopped, 128 + the signal number.
int get_exit_status(const RunError& error);

struct Option {
  std::string name;
  std::string metavar;  ///< The placeholder for its value in the help; empty for a flag.
  std::string help;
};

/// The parsed arguments that follow the command name.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;

  bool has(const std::string& option) const { return options.contains(option); }
  /// Returns every value of a repeatable option.
  std::vector<std::string> get_all(const std::string& option) const;
  /// Throws InputError if `option` is given more than once.
  std::optional<std::string> get_string(const std::string& option) const;
  /// Parses the option `parameter.name`. Throws InputError if `parameter` does not allow its value.
  std::optional<double> get_number(const Parameter& parameter) const;
};

struct Command {
  std::string name;
  /// The usage string, such as `FILE.yaml`, `[NAME]` or `MODEL IMAGE...`. It also determines the
  /// accepted operand count.
  std::string operands;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  int (*execute)(const Arguments&);  ///< Returns the exit status.
};

Command make_run_command();
Command make_check_command();
Command make_report_command();
Command make_compare_command();
Command make_plugins_command();
Command make_datasets_command();
Command make_fetch_command();
Command make_export_command();
Command make_new_plugin_command();
Command make_check_plugin_command();
Command make_submit_command();
Command make_merge_command();
Command make_train_command();
Command make_predict_command();

/// Runs the program with `tokens`, which is argv without argv[0]. Returns the exit status.
int run_command_line(const std::vector<std::string>& tokens);

}  // namespace facelab
