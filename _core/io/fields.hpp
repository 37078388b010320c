// Finds where the fields of a line end. Each splitter writes offsets from the start of the line
// to `ends`, and stops early once it has found more than `wanted`.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

// How many entries past `wanted` a splitter may write.
constexpr size_t kSpareFields = 80;

inline bool is_space(char symbol) { return symbol == ' ' || symbol == '\t' || symbol == '\r'; }

// One bit for each of the 64 bytes at `text` that equals `symbol`.
inline uint64_t positions_of(const char* text, char symbol) {
#if defined(__AVX512F__)
  return _mm512_cmpeq_epi8_mask(load<__m512i>(text), _mm512_set1_epi8(symbol));
#elif defined(__AVX2__)
  const auto half = [&](const char* start) -> uint64_t {
    const __m256i equal = _mm256_cmpeq_epi8(load<__m256i>(start), _mm256_set1_epi8(symbol));
    return static_cast<uint32_t>(_mm256_movemask_epi8(equal));
  };
  return half(text) | half(text + 32) << 32;
#else
  using Bytes = char __attribute__((vector_size(16)));
  using Words = uint64_t __attribute__((vector_size(16)));
  constexpr Bytes kBit = {1, 2, 4, 8, 16, 32, 64, '\x80', 1, 2, 4, 8, 16, 32, 64, '\x80'};
  constexpr uint64_t kSumBytes = 0x0101010101010101;
  uint64_t bits = 0;
  for (int start = 0; start < 64; start += 16) {
    const Words found = (Words)((Bytes)(load<Bytes>(text + start) == symbol) & kBit);
    bits |= (found[0] * kSumBytes >> 56 | found[1] * kSumBytes >> 56 << 8) << start;
  }
  return bits;
#endif
}

// Anything if there is none.
inline unsigned lowest_bit(uint64_t bits) {
#ifdef __AVX2__
  return _tzcnt_u64(bits);
#else
  return __builtin_ctzll(bits | uint64_t{1} << 63);
#endif
}

// The `earlier` bytes before the line are readable.
inline size_t split_plain(const char* line, size_t length, char separator, size_t wanted,
                          uint32_t* ends, size_t earlier) {
  size_t count = 0, offset = 0;
  for (; earlier + length >= 64 && offset < length && count <= wanted; offset += 64) {
    // The last block ends with the line.
    const size_t overlap = offset + 64 - min(offset + 64, length);
    uint64_t bits = positions_of(line + offset - overlap, separator) >> overlap;
    uint32_t* next = ends + count;
    count += __builtin_popcountll(bits);
    // Eight at a time, needed or not: a loop of varying length would be mispredicted.
    do {
      for (int step = 0; step < 8; ++step, bits &= bits - 1) {
        uint32_t end = offset + lowest_bit(bits);
        // GCC would pack the eight into a vector, which is slower.
        asm("" : "+r"(end));
        *next++ = end;
      }
    } while (bits);
  }
  for (; offset < length && count <= wanted; ++offset) {
    ends[count] = offset;
    count += line[offset] == separator;
  }
  ends[count] = length;
  return count + 1;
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
