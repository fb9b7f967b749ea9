#pragma once

namespace facelab {

/// Tunes malloc for many short-lived matrices. Call it at startup; a forked child inherits the
/// settings.
void configure_allocator();

/// Returns free heap memory to the operating system.
void trim_heap();

}  // namespace facelab
