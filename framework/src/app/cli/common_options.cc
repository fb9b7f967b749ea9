#include "app/cli/common_options.h"

#include "common/support/console.h"

namespace facelab {

PlanOptions parse_plan_options(const Arguments& arguments) {
  PlanOptions options;
  if (const auto count = arguments.get_number(Integer("threads", "").between(1, 4096)))
    options.thread_count = static_cast<std::size_t>(*count);
  if (const auto size = arguments.get_string("memory"))
    options.memory_bytes = parse_bytes(*size, "--memory");
  options.data_directory = arguments.get_string("data-dir");
  for (const std::string& directory : arguments.get_all("plugin-dir"))
    options.plugin_directories.emplace_back(directory);
  return options;
}

double parse_cell_timeout(const Arguments& arguments) {
  return arguments.get_number(Real("cell-timeout", "").above(0)).value_or(0);
}

}  // namespace facelab
