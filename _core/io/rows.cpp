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

// A line whose fields have been found. Field i lies between offsets `befores[i]` and `ends[i]`.
struct SplitLine {
  const char* text;
  // An offset before the line is -1, modulo 2^32.
  uint32_t *befores, *ends;
  double* row;
};

// Each thread has its own.
class LineParser {
 public:
  LineParser(const char* text, const RowFormat& format, size_t columns)
      : text_(text),
        format_(format),
        columns_(columns),
        group_count_(divide_up(format.fields, kGroup)),
        lines_at_once_(max<size_t>(kGroupsAtOnce / group_count_, 1)),
        pitch_(group_count_ * kGroup + 1),
        bounds_(lines_at_once_ * pitch_ + kSpareFields),
        spaced_befores_(lines_at_once_ * pitch_ + kSpareFields),
        groups_(group_count_) {
    for (size_t first = 0; first < format.fields; first += kGroup) {
      groups_[first / kGroup] = group_of(format.slots + first, min(format.fields - first, kGroup));
    }
  }

  // Returns the count of lines before the first bad one, whose fault it puts in `problem`.
  size_t parse(const Line* lines, size_t count, double* rows, RowProgress& problem) {
    RowProgress ignored;
    for (size_t done = 0; done < count;) {
      // Short lines go together, so that the steps of one fill the waits of another.
      const size_t end = min(done + lines_at_once_, count);
      if (parse_split_at(format_.separator, lines + done, end - done, rows + done * columns_,
                         ignored)) {
        done = end;
      }
      for (; done < end; ++done) {
        if (!parse_alone(lines + done, rows + done * columns_, problem)) return done;
      }
    }
    return count;
  }

  // The first character that is not padding, or null if there is none.
  static const char* first_content(const char* next, const char* end, const RowFormat& format) {
    while (next < end && (is_space(*next) || *next == format.separator || *next == '"')) ++next;
    return next < end ? next : nullptr;
  }

 private:
  bool parse_alone(const Line* line, double* row, RowProgress& problem) {
    RowProgress fault = problem, ignored;
    if (parse_split_at(format_.separator, line, 1, row, fault)) return true;
    const bool may_mix_spaces = format_.separator == '\t' && !has_text_fields();
    if (may_mix_spaces && parse_split_at(' ', line, 1, row, ignored)) return true;
    problem = fault;
    return false;
  }

  bool has_text_fields() const {
    for (size_t field = 0; field < format_.fields; ++field) {
      if (format_.slots[field] < kUnread) return true;
    }
    return false;
  }

  bool parse_split_at(char separator, const Line* lines, size_t count, double* rows,
                      RowProgress& problem) {
    const size_t wanted = format_.fields, span = lines[count - 1].end - lines[0].begin;
    const bool has_long_fields = span > count * wanted * ShortDecimals::kBytes;
    const bool has_quotes = std::memchr(text_ + lines[0].begin, '"', span);
    SplitLine splits[kGroupsAtOnce];
    for (size_t i = 0; i < count; ++i) {
      SplitLine& split = splits[i];
      split.row = rows + i * columns_;
      const size_t found = has_long_fields
                               ? find_fields<4>(separator, lines[i], i, has_quotes, split)
                               : find_fields<8>(separator, lines[i], i, has_quotes, split);
      if (found < wanted) {
        problem.stop = kTooFewFields, problem.field = found;
        return false;
      }
      const uint32_t last = split.ends[wanted - 1];
      if (found > wanted && first_content(split.text + last, text_ + lines[i].end, format_)) {
        problem.stop = kTooManyFields;
        return false;
      }
      // The last group may reach beyond the last field.
      for (size_t spare = wanted; spare % kGroup; ++spare) {
        split.befores[spare] = split.ends[spare] = last;
      }
    }
    const bool seems_long = has_long_fields || (has_exponent(splits[0], wanted / 2) &&
                                                has_exponent(splits[0], wanted - 1));
    return parse_fields(splits, count, seems_long, problem);
  }

  // Returns their count. `place` tells apart the lines that are in hand at once.
  template <int Step>
  size_t find_fields(char separator, const Line& line, size_t place, bool has_quotes,
                     SplitLine& split) {
    const size_t length = line.end - line.begin, wanted = format_.fields;
    uint32_t* const bounds = &bounds_[place * pitch_];
    uint32_t* const spaced = &spaced_befores_[place * pitch_];
    const char* const text = split.text = text_ + line.begin;
    uint32_t* const ends = split.ends = bounds + 1;
    split.befores = bounds;
    bounds[0] = UINT32_MAX;
    if (line.end < kBlockBytes || (has_quotes && may_quote_separator(text, length, separator))) {
      return split_with_care(text, length, separator, wanted, ends);
    }
    if (separator == ' ') {
      split.befores = spaced;
      return split_spaced<Step>(text, length, wanted, spaced, ends);
    }
    const size_t found = split_plain<Step>(text, length, separator, wanted, ends);
    if (found < wanted || text[bounds[wanted - 1] + 1] != ' ') return found;
    // Vectors do not read a field that starts with a space, as those after ", " do.
    split.befores = spaced;
    for (size_t field = 0; field < wanted; ++field) {
      uint32_t before = bounds[field];
      while (text[before + 1] == ' ') ++before;
      spaced[field] = before;
    }
    return found;
  }

  // A guess from the form that printf writes. It changes only the speed.
  static bool has_exponent(const SplitLine& line, size_t field) {
    return line.ends[field] >= 4 && (line.text[line.ends[field] - 4] | 0x20) == 'e';
  }

  // Each field goes to the quickest reader that can take it: short, long, or one at a time.
  bool parse_fields(const SplitLine* lines, size_t line_count, bool seems_long,
                    RowProgress& problem) const {
    size_t begin = 0;
    // Vectors read backwards from the end of a field, which must not take them out of the text.
    for (; begin < group_count_ &&
           lines->text - text_ + lines->ends[begin * kGroup] < kBytesBeforeEnd;
         ++begin) {
      const unsigned lanes = groups_[begin].numbers | groups_[begin].others;
      for (size_t i = 0; i < line_count; ++i) {
        if (!parse_lanes(lines[i], begin, lanes, problem)) return false;
      }
    }
    for (; begin < group_count_; begin += kGroupsAtOnce) {
      const size_t end = min(begin + kGroupsAtOnce, group_count_);
      uint8_t lanes_left[kGroupsAtOnce], *left = lanes_left;
      const bool any_left = seems_long
                                ? parse_groups<LongDecimals>(lines, line_count, begin, end, left)
                                : parse_groups<ShortDecimals>(lines, line_count, begin, end, left);
      for (size_t i = 0; any_left && i < line_count; ++i) {
        for (size_t group = begin; group < end; ++group, ++left) {
          if (!*left) continue;
          if (!seems_long && *left & groups_[group].numbers) {
            parse_groups<LongDecimals>(lines + i, 1, group, group + 1, left);
          }
          if (!parse_lanes(lines[i], group, *left, problem)) return false;
        }
      }
    }
    return true;
  }

  // Reads groups `begin` to `end` - 1 of each line. Each gets a byte of `left`, with a bit for each
  // field that is still to be read. False if none is.
  template <class Decimals>
  [[gnu::always_inline]] bool parse_groups(const SplitLine* lines, size_t line_count, size_t begin,
                                           size_t end, uint8_t* left) const {
    const Group* const groups = groups_.data();
    const int32_t* const all_slots = format_.slots;
    const char mark = format_.decimal_mark;
    // In two short loops, fewer steps wait for each other than in one.
    Decimals read[kGroupsAtOnce], *next = read;
    for (size_t i = 0; i < line_count; ++i) {
      const SplitLine line = lines[i];
      for (size_t first = begin * kGroup; first < end * kGroup; first += kGroup) {
        *next++ = Decimals::read(line.text, line.befores + first, line.ends + first, mark);
      }
    }
    next = read;
    unsigned any = 0;
    for (size_t i = 0; i < line_count; ++i) {
      double* const row = lines[i].row;
      for (size_t index = begin; index < end; ++index) {
        const Group group = groups[index];
        const int32_t* const slots = all_slots + index * kGroup;
        const auto [values, unread] = next++->rounded();
        if (group.is_in_order) {
          store(row + *slots, values);
        } else {
          for (unsigned lanes = group.numbers; lanes; lanes &= lanes - 1) {
            row[slots[__builtin_ctz(lanes)]] = values[__builtin_ctz(lanes)];
          }
        }
        any |= * left++ = (unread & group.numbers) | group.others;
      }
    }
    return any;
  }

  bool parse_lanes(const SplitLine& line, size_t group, unsigned lanes,
                   RowProgress& problem) const {
    for (; lanes; lanes &= lanes - 1) {
      if (!parse_field(line, group * kGroup + __builtin_ctz(lanes), problem)) return false;
    }
    return true;
  }

  bool parse_field(const SplitLine& line, size_t field, RowProgress& problem) const {
    const char *begin = line.text + (line.befores[field] + 1), *end = line.text + line.ends[field];
    const int32_t slot = format_.slots[field];
    if (slot <= kFirstLabel) line.row[kFirstLabel - slot] = place_of(begin, end - begin);
    if (slot >= 0 ? parse_any(begin, end, line.row[slot]) : slot != kText || is_text(begin, end)) {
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
  const size_t columns_, group_count_, lines_at_once_, pitch_;
  // A field mostly starts right after the one before, so `bounds_` serves for both its offsets.
  Buffer<uint32_t> bounds_, spaced_befores_;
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
             LineParser parser(text, format, columns);
             RowProgress ignored{};
             for (size_t item; queue.next(item);) {
               const size_t first = item * group, some = min(group, count - first);
               const size_t good =
                   parser.parse(lines + first, some, rows + first * columns, ignored);
               if (good == some) continue;
               __atomic_store_n(&failed, true, __ATOMIC_RELAXED);
               return;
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
  const size_t good = LineParser(text, format, columns).parse(lines, count, rows, progress);
  if (good < count) progress.bytes = lines[good].begin, progress.lines = lines[good].number;
  return good;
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
