#pragma once

#include <facelab/sheet.h>

/// Returns whether the first row of `sheet` is a header: it has text above a numeric column, or is
/// an arithmetic sequence, like the 0, 1, 2 of pandas or the wavelengths of a spectrum. The cell at
/// `class_column` is excluded from the sequence. Throws InputError if the row could also be a
/// sample.
bool detect_header_row(const facelab::SheetView& sheet, std::optional<std::size_t> class_column);

/// Returns whether `column` only identifies the rows: it is the first column and has distinct
/// strings, or its name is that of an index, such as `id` or `Unnamed: 0`.
bool contains_row_names(const facelab::SheetView& sheet, std::size_t column);
