// Parses lines of separated numbers into the rows of an array.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace mixwell {

constexpr int32_t kUnread = -1;
// A field that is not stored, and must not hold a number.
constexpr int32_t kText = -2;
constexpr int32_t kFirstLabel = -3;
// A label is stored as its place in the text: its start times this, plus its length.
constexpr size_t kLabelScale = 1 << 20;

struct RowFormat {
  size_t fields;
  // For each field: its column in the output, kUnread, kText, or kFirstLabel - column.
  const int32_t* slots;
  // ' ' stands for any run of spaces and tabs. So does a tab, in a row of numbers that fails
  // without.
  char separator;
  char decimal_mark;
  bool empty_is_nan;
};

struct RowOutput {
  // Null counts rows without reading them.
  double* values;
  size_t rows, columns;
};

enum RowStop {
  kOutOfLines,
  kOutputFull,
  kAtComment,
  kTooFewFields,
  kTooManyFields,
  kNotANumber,
  kNotText
};

struct RowProgress {
  RowStop stop;
  // What was consumed, up to the start of the line that stopped the parser.
  size_t bytes, lines, rows;
  // For kTooFewFields, how many there are. For a bad field, which one, and where in the text.
  size_t field, field_begin, field_end;
};

// Skips blank rows and stops before a `#` comment. Text after the last newline is left alone.
// `size` is below 2^32.
MIXWELL_WIDE_KERNEL(parse_rows, const char* text, size_t size, const RowFormat& format,
                    const RowOutput& output, int threads, RowProgress& progress)

}  // namespace mixwell
