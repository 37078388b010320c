// Finds where the fields of a line end. Each splitter writes offsets from the start of the line
// to `ends`, and stops early once it has found more than `wanted`.
#pragma once

#include "io/text_lanes.hpp"

#ifdef __aarch64__
#include <arm_acle.h>
#endif

namespace mixwell::MIXWELL_ISA {

// How many entries past `wanted` a splitter may write.
constexpr size_t kSpareFields = 80;

inline bool is_space(char symbol) { return symbol == ' ' || symbol == '\t' || symbol == '\r'; }

// Anything if there is none.
inline unsigned lowest_bit(uint64_t bits) {
#if defined(__AVX2__)
  return _tzcnt_u64(bits);
#elif defined(__aarch64__)
  return __clzll(__rbitll(bits));
#else
  return __builtin_ctzll(bits | uint64_t{1} << 63);
#endif
}

// Writes `offset` plus the place of each set bit, and returns how many there are. It writes `Step`
// at a time, needed or not, because a loop of varying length would be mispredicted.
template <int Step>
[[gnu::always_inline]] inline size_t write_places(uint64_t bits, uint32_t offset, uint32_t* next) {
  const size_t count = __builtin_popcountll(bits);
  do {
    for (int step = 0; step < Step; ++step, bits &= bits - 1) {
      uint32_t place = offset + lowest_bit(bits);
      // GCC would pack the places into a vector, which is slower.
      asm("" : "+r"(place));
      *next++ = place;
    }
  } while (bits);
  return count;
}

// How far the block at `offset` must move back so as to end with the line.
inline size_t overlap_at(size_t offset, size_t length) {
  return offset + kBlockBytes - min(offset + kBlockBytes, length);
}

// The kBlockBytes before the end of the line must be readable. `Step` is about the number of
// fields in a block.
template <int Step>
size_t split_plain(const char* line, size_t length, char separator, size_t wanted, uint32_t* ends) {
  size_t count = 0;
  for (size_t offset = 0; offset < length && count <= wanted; offset += kBlockBytes) {
    const size_t overlap = overlap_at(offset, length);
    const uint64_t bits = positions_of(line + offset - overlap, separator) >> overlap;
    count += write_places<Step>(bits, offset, ends + count);
  }
  ends[count] = length;
  return count + 1;
}

// The same for fields between runs of white space. `befores` gets the offset before each field.
template <int Step>
size_t split_spaced(const char* line, size_t length, size_t wanted, uint32_t* befores,
                    uint32_t* ends) {
  size_t begun = 0, count = 0;
  for (size_t offset = 0; offset < length && count <= wanted; offset += kBlockBytes) {
    const size_t overlap = overlap_at(offset, length);
    const uint64_t text = ~positions_of(line + offset - overlap, ' ', '\t', '\r') >> overlap;
    const uint64_t follows_text = text << 1 | (begun - count);
    begun += write_places<Step>(text & ~follows_text, offset - 1, befores + begun);
    count += write_places<Step>(follows_text & ~text, offset, ends + count);
  }
  ends[count] = length;
  return begun;
}

// R quotes the name that starts each row. If that holds no separator, it changes nothing.
inline bool may_quote_separator(const char* line, size_t length, char separator) {
  const char *next = line, *const end = line + length;
  if (*line == '"' && separator != ' ') {
    for (++next; next < end && *next != '"'; ++next) {
      if (*next == separator) return true;
    }
    if (next++ == end) return true;
  }
  return std::memchr(next, '"', end - next);
}

// A separator within double quotes is text. The separator ' ' stands for any run of white space.
inline size_t split_with_care(const char* line, size_t length, char separator, size_t wanted,
                              uint32_t* ends) {
  size_t count = 0;
  bool in_quotes = false, has_text = false, is_quoted = false;
  for (size_t offset = 0; offset < length && count <= wanted; ++offset) {
    const char symbol = line[offset];
    if (!in_quotes && (separator == ' ' ? has_text && is_space(symbol) : symbol == separator)) {
      ends[count++] = offset;
      has_text = false;
    } else if (!is_space(symbol)) {
      if (!has_text) is_quoted = symbol == '"';
      in_quotes ^= is_quoted && symbol == '"';
      has_text = true;
    }
  }
  if (has_text || separator != ' ') ends[count++] = length;
  return count;
}

}  // namespace mixwell::MIXWELL_ISA
