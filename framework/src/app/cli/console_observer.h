#pragma once

// The command line's observer: text for the user, and optionally JSON for a parent process.

#include "app/events.h"

namespace facelab {

/// Opens the file descriptor that $FACELAB_EVENT_FD names, if it is set, for report_event().
/// Subprocesses inherit neither. Throws InputError unless the descriptor is open for writing.
void open_event_stream();

/// Prints `event`, and writes it to the event stream as one line of JSON; see docs/python.md.
/// CellFailure and ExportFailure are not printed, because the report lists them.
void report_event(const Event& event);

}  // namespace facelab
