#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace facelab {

/// The plugin does not apply to this data. The cell's status becomes `skipped`, with the message as
/// its reason.
class Declined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user's input is invalid. The message states the location, the cause and, if known, the
/// remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws Declined with the formatted `reason`.
template <class... Args>
[[noreturn]] void decline(fmt::format_string<Args...> reason, Args&&... args) {
  throw Declined(fmt::format(reason, std::forward<Args>(args)...));
}

/// Throws InputError with the formatted `message`.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// Throws std::runtime_error with the formatted `message`, for an error that neither the user's
/// input nor the data caused. The cell's status becomes `failed`.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw std::runtime_error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace facelab
