#include "io/rows.hpp"

#include "common/buffer.hpp"
#include "io/decimals.hpp"
#include "io/fields.hpp"
#include "io/number.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kLinesPerBatch = 4096;
constexpr size_t kFieldsPerItem = 8192;

// Offsets into the text, without the line ending, and the count of lines before this one.
struct Line {
  uint32_t begin, end, number;
};

constexpr size_t kGroup = kDoublesPerVector, kGroupsAtOnce = 32;

// The fields that one vector reads.
struct Group {
  // A bit for each field that is stored as a number, and for each that is not.
  uint8_t numbers, others;
  // It has a number in every lane, and their columns follow each other.
  bool is_in_order;
};

Group group_of(const int32_t* slots, size_t count) {
  Group group{0, 0, count == kGroup && slots[0] >= 0};
  for (size_t lane = 0; lane < count; ++lane) {
    group.numbers |= (slots[lane] >= 0) << lane;
    group.is_in_order &= slots[lane] == slots[0] + static_cast<int64_t>(lane);
  }
  group.others = group.numbers ^ ((1 << count) - 1);
  return group;
}

// Reads one line at a time. Each thread has its own.
class LineParser {
 public:
  LineParser(const char* text, const RowFormat& format)
      : text_(text),
        format_(format),
        bounds_(1 + format.fields + kSpareFields),
        spaced_befores_(format.fields + kSpareFields),
        group_count_(divide_up(format.fields, kGroup)),
        groups_(group_count_) {
    bounds_[0] = UINT32_MAX;
    for (size_t first = 0; first < format.fields; first += kGroup) {
      groups_[first / kGroup] = group_of(format.slots + first, min(format.fields - first, kGroup));
    }
  }

  // On failure, says why in `problem`.
  bool parse(const Line& line, double* row, RowProgress& problem) {
    RowProgress ignored;
    if (parse_split_at(format_.separator, line, row, ignored)) return true;
    const bool may_mix_spaces = format_.separator == '\t' && !has_text_fields();
    if (may_mix_spaces && parse_split_at(' ', line, row, ignored)) return true;
    return parse_split_at(format_.separator, line, row, problem);
  }

  // The first character that is not padding, or null if there is none.
  static const char* first_content(const char* next, const char* end, const RowFormat& format) {
    while (next < end && (is_space(*next) || *next == format.separator || *next == '"')) ++next;
    return next < end ? next : nullptr;
  }

 private:
  bool parse_split_at(char separator, const Line& line, double* row, RowProgress& problem) {
    const char* begin = text_ + line.begin;
    const size_t length = line.end - line.begin, wanted = format_.fields;
    const bool has_long_fields = length > wanted * ShortDecimals::kBytes;
    const size_t found = has_long_fields ? split<4>(separator, line) : split<8>(separator, line);
    if (found < wanted) {
      problem.stop = kTooFewFields, problem.field = found;
      return false;
    }
    if (found > wanted && first_content(begin + bounds_[wanted], begin + length, format_)) {
      problem.stop = kTooManyFields;
      return false;
    }
    const bool may_have_exponents =
        has_exponent(begin, wanted / 2) && has_exponent(begin, wanted - 1);
    return parse_fields(begin, has_long_fields || may_have_exponents, row, problem);
  }

  // A guess from the form that printf writes. It changes only the speed.
  bool has_exponent(const char* line, size_t field) const {
    return bounds_[field + 1] >= 4 && (line[bounds_[field + 1] - 4] | 0x20) == 'e';
  }

  // Sets the bounds of the fields, and returns their count.
  template <int Step>
  size_t split(char separator, const Line& line) {
    const char* begin = text_ + line.begin;
    const size_t length = line.end - line.begin, wanted = format_.fields;
    uint32_t* ends = bounds_.data() + 1;
    befores_ = bounds_.data();
    if (line.end < kBlockBytes || std::memchr(begin, '"', length)) {
      return split_with_care(begin, length, separator, wanted, ends);
    }
    if (separator == ' ') {
      befores_ = spaced_befores_.data();
      return split_spaced<Step>(begin, length, wanted, befores_, ends);
    }
    const size_t found = split_plain<Step>(begin, length, separator, wanted, ends);
    if (found >= wanted && begin[bounds_[wanted - 1] + 1] == ' ') skip_leading_spaces(begin);
    return found;
  }

  // Vectors do not read a field that starts with a space, as those after ", " do.
  void skip_leading_spaces(const char* line) {
    befores_ = spaced_befores_.data();
    for (size_t field = 0; field < format_.fields; ++field) {
      uint32_t before = bounds_[field];
      while (line[before + 1] == ' ') ++before;
      befores_[field] = before;
    }
  }

  bool has_text_fields() const {
    for (size_t field = 0; field < format_.fields; ++field) {
      if (format_.slots[field] < kUnread) return true;
    }
    return false;
  }

  // Each field goes to the quickest reader that can take it: short, long, or one at a time.
  bool parse_fields(const char* line, bool seems_long, double* row, RowProgress& problem) {
    const size_t fields = format_.fields;
    // The last group may reach beyond the last field.
    for (size_t spare = fields; spare < fields + kGroup - 1; ++spare) {
      befores_[spare] = bounds_[spare + 1] = bounds_[fields];
    }
    size_t begin = 0;
    // Vectors read backwards from the end of a field, which must not take them out of the text.
    for (; begin < group_count_ && line - text_ + bounds_[begin * kGroup + 1] < kBytesBeforeEnd;
         ++begin) {
      const unsigned lanes = groups_[begin].numbers | groups_[begin].others;
      if (!parse_lanes(line, begin, lanes, row, problem)) return false;
    }
    for (; begin < group_count_; begin += kGroupsAtOnce) {
      const size_t count = min(group_count_ - begin, kGroupsAtOnce);
      uint8_t left[kGroupsAtOnce];
      const bool any_left = seems_long ? parse_groups<LongDecimals>(line, begin, count, row, left)
                                       : parse_groups<ShortDecimals>(line, begin, count, row, left);
      for (size_t i = 0; any_left && i < count; ++i) {
        if (!seems_long && left[i] & groups_[begin + i].numbers) {
          parse_groups<LongDecimals>(line, begin + i, 1, row, left + i);
        }
        if (!parse_lanes(line, begin + i, left[i], row, problem)) return false;
      }
    }
    return true;
  }

  // Gives each group a bit in `left` for each field that is still to be read. False if none is.
  template <class Decimals>
  [[gnu::always_inline]] bool parse_groups(const char* line, size_t begin, size_t count,
                                           double* row, uint8_t* left) const {
    const Group* const groups = groups_.data() + begin;
    const uint32_t* const befores = befores_ + begin * kGroup;
    const uint32_t* const ends = bounds_.data() + 1 + begin * kGroup;
    const int32_t* slots = format_.slots + begin * kGroup;
    const char mark = format_.decimal_mark;
    // In two short loops, fewer steps wait for each other than in one.
    Decimals read[kGroupsAtOnce];
    for (size_t i = 0; i < count; ++i) {
      read[i] = Decimals::read(line, befores + i * kGroup, ends + i * kGroup, mark);
    }
    unsigned any = 0;
    for (size_t i = 0; i < count; ++i, slots += kGroup) {
      const Group group = groups[i];
      const auto [values, unread] = read[i].rounded();
      if (group.is_in_order) {
        store(row + *slots, values);
      } else {
        for (unsigned lanes = group.numbers; lanes; lanes &= lanes - 1) {
          row[slots[__builtin_ctz(lanes)]] = values[__builtin_ctz(lanes)];
        }
      }
      any |= left[i] = (unread & group.numbers) | group.others;
    }
    return any;
  }

  bool parse_lanes(const char* line, size_t group, unsigned lanes, double* row,
                   RowProgress& problem) const {
    for (; lanes; lanes &= lanes - 1) {
      if (!parse_field(line, group * kGroup + __builtin_ctz(lanes), row, problem)) return false;
    }
    return true;
  }

  bool parse_field(const char* line, size_t field, double* row, RowProgress& problem) const {
    const char *begin = line + (befores_[field] + 1), *end = line + bounds_[field + 1];
    const int32_t slot = format_.slots[field];
    if (slot <= kFirstLabel) row[kFirstLabel - slot] = place_of(begin, end - begin);
    if (slot >= 0 ? parse_any(begin, end, row[slot]) : slot != kText || is_text(begin, end)) {
      return true;
    }
    problem.stop = slot == kText ? kNotText : kNotANumber, problem.field = field;
    problem.field_begin = begin - text_, problem.field_end = end - text_;
    return false;
  }

  bool parse_any(const char* begin, const char* end, double& value) const {
    trim(begin, end);
    if (end - begin >= 2 && *begin == '"' && end[-1] == '"') trim(++begin, --end);
    if (begin < end) return parse_number(begin, end, format_.decimal_mark, value);
    value = kNaN;
    return format_.empty_is_nan;
  }

  // An empty cell and NA pass for text.
  bool is_text(const char* begin, const char* end) const {
    double value;
    return !parse_any(begin, end, value) || value != value;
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
  // Field i lies between entries i and i + 1. The first is -1, modulo 2^32.
  Buffer<uint32_t> bounds_;
  // Where white space pads the fields, each starts after its entry here instead.
  Buffer<uint32_t> spaced_befores_;
  // Whichever of those two gives the starts in the current line.
  uint32_t* befores_ = nullptr;
  const size_t group_count_;
  Buffer<Group> groups_;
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
