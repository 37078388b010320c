#include "io/rows.hpp"

#include "common/buffer.hpp"
#include "io/fields.hpp"
#include "io/number.hpp"
#include "io/short_decimal.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kLinesPerBatch = 4096;
constexpr size_t kFieldsPerItem = 8192;

// Offsets into the text, without the line ending, and the count of lines before this one.
struct Line {
  uint32_t begin, end, number;
};

// Reads one line at a time. Each thread has its own.
class LineParser {
 public:
  LineParser(const char* text, const RowFormat& format)
      : text_(text), format_(format), ends_(format.fields + kSpareFields) {}

  // On failure, says why in `problem`.
  bool parse(const Line& line, double* row, RowProgress& problem) {
    const char* begin = text_ + line.begin;
    const size_t length = line.end - line.begin, wanted = format_.fields;
    const bool is_plain = format_.separator != ' ' && !std::memchr(begin, '"', length);
    const size_t found = (is_plain ? split_plain : split_with_care)(
        begin, length, format_.separator, wanted, ends_.data());
    if (found < wanted) {
      problem.stop = kTooFewFields, problem.field = found;
      return false;
    }
    if (found > wanted && first_content(begin + ends_[wanted - 1], begin + length, format_)) {
      problem.stop = kTooManyFields;
      return false;
    }
    return parse_fields(begin, row, problem);
  }

  // The first character that is not padding, or null if there is none.
  static const char* first_content(const char* next, const char* end, const RowFormat& format) {
    while (next < end && (is_space(*next) || *next == format.separator || *next == '"')) ++next;
    return next < end ? next : nullptr;
  }

 private:
  bool parse_fields(const char* line, double* row, RowProgress& problem) const {
    const uint32_t* const ends = ends_.data();
    const int32_t* const slots = format_.slots;
    const size_t fields = format_.fields,
                 first_quick = kShortDecimalBytes - min<size_t>(line - text_, kShortDecimalBytes);
    const char mark = format_.decimal_mark;
    for (size_t field = 0, begin = 0; field < fields; begin = ends[field++] + 1) {
      const size_t end = ends[field];
      if (slots[field] < 0) {
        if (slots[field] != kUnread) row[-2 - slots[field]] = place_of(line + begin, end - begin);
        continue;
      }
      double& value = row[slots[field]];
      const bool is_quick =
          end >= first_quick && parse_short_decimal(line + begin, line + end, mark, value);
      if (__builtin_expect(is_quick, true) || parse_any(line + begin, line + end, value)) continue;
      problem.stop = kNotANumber, problem.field = field;
      problem.field_begin = line + begin - text_, problem.field_end = line + end - text_;
      return false;
    }
    return true;
  }

  __attribute__((noinline)) bool parse_any(const char* begin, const char* end,
                                           double& value) const {
    trim(begin, end);
    if (end - begin >= 2 && *begin == '"' && end[-1] == '"') trim(++begin, --end);
    if (begin < end) return parse_number(begin, end, format_.decimal_mark, value);
    value = kNaN;
    return format_.empty_is_nan;
  }

  double place_of(const char* label, size_t length) const {
    return (label - text_) * kLabelScale + min(length, kLabelScale - 1);
  }

  static void trim(const char*& begin, const char*& end) {
    while (begin < end && is_space(*begin)) ++begin;
    while (begin < end && is_space(end[-1])) --end;
  }

  const char* const text_;
  const RowFormat& format_;
  Buffer<uint32_t> ends_;
};

// Lists up to `most` lines that hold rows, and moves `progress` past them.
size_t find_lines(const char* text, size_t size, const RowFormat& format, size_t most, Line* lines,
                  RowProgress& progress) {
  size_t count = 0;
  while (progress.bytes < size) {
    const char* begin = text + progress.bytes;
    const char* end = static_cast<const char*>(std::memchr(begin, '\n', size - progress.bytes));
    if (!end) break;
    if (const char* content = LineParser::first_content(begin, end, format)) {
      if (*content == '#' || count == most) {
        progress.stop = *content == '#' ? kAtComment : kOutputFull;
        return count;
      }
      lines[count++] = {static_cast<uint32_t>(progress.bytes),
                        static_cast<uint32_t>(end - (end[-1] == '\r') - text),
                        static_cast<uint32_t>(progress.lines)};
    }
    progress.bytes = end + 1 - text;
    ++progress.lines;
  }
  progress.stop = kOutOfLines;
  return count;
}

bool parse_in_parallel(const char* text, const RowFormat& format, const Line* lines, size_t count,
                       double* rows, size_t columns, int threads) {
  const size_t group = divide_up(kFieldsPerItem, format.fields);
  bool failed = false;
  parallel({threads, nullptr}, divide_up(count, group), group * format.fields / 4,
           [&](WorkQueue& queue) {
             LineParser parser(text, format);
             RowProgress ignored;
             for (size_t item; queue.next(item);) {
               for (size_t row = item * group; row < min(count, (item + 1) * group); ++row) {
                 if (parser.parse(lines[row], rows + row * columns, ignored)) continue;
                 __atomic_store_n(&failed, true, __ATOMIC_RELAXED);
                 return;
               }
             }
           });
  return !failed;
}

// Returns the count of good rows. After a bad one, `progress` is moved back to its line.
size_t parse_lines(const char* text, const RowFormat& format, const Line* lines, size_t count,
                   double* rows, size_t columns, int threads, RowProgress& progress) {
  // If the threads meet a problem, the serial pass finds the earliest.
  if (threads > 1 && parse_in_parallel(text, format, lines, count, rows, columns, threads)) {
    return count;
  }
  LineParser parser(text, format);
  for (size_t row = 0; row < count; ++row) {
    if (parser.parse(lines[row], rows + row * columns, progress)) continue;
    progress.bytes = lines[row].begin, progress.lines = lines[row].number;
    return row;
  }
  return count;
}

}  // namespace

void parse_rows(const char* text, size_t size, const RowFormat& format, const RowOutput& output,
                int threads, RowProgress& progress) {
  progress = {};
  Buffer<Line> lines(min(output.rows, kLinesPerBatch));
  do {
    const size_t most = min(output.rows - progress.rows, kLinesPerBatch);
    size_t count = find_lines(text, size, format, most, lines.data(), progress);
    if (output.values && count) {
      double* rows = output.values + progress.rows * output.columns;
      count =
          parse_lines(text, format, lines.data(), count, rows, output.columns, threads, progress);
    }
    progress.rows += count;
  } while (progress.stop == kOutputFull && progress.rows < output.rows);
}

}  // namespace mixwell::MIXWELL_ISA
