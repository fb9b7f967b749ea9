// Calls into plugins, and the checks of what they take and return.

#pragma once

#include "experiment/plugin_spec.h"

namespace facelab {

/// Returns call(). Declined passes through; any other exception is rethrown as a failure that names
/// the plugin of `spec`.
template <class Call>
auto call_plugin(const PluginSpec& spec, const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const Declined&) {
    throw;
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", spec.type);
  } catch (const std::exception& error) {
    fail("{}: {}", spec.type, error.what());
  } catch (...) {
    fail("{}: threw something that is not a std::exception", spec.type);
  }
}

/// Whether this preprocessor or method requires images as its input.
bool needs_images(const PluginSpec& spec);

/// Whether this method, preprocessor or noise takes all the channels of an image at once.
bool accepts_color(const PluginSpec& spec);

/// Declines if the plugin requires images, or grayscale ones, and `format` is something else.
void require_images(const PluginSpec& spec, const Format& format);

/// Fails unless `output` is finite and `row_count` × `column_count`. `name` says what it is, as in
/// `scores`.
void check_output(const arma::mat& output, Index row_count, Index column_count, const char* name);

}  // namespace facelab
