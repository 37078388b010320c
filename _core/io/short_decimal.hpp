// The quick path for decimals such as -0.41832777. With at most 15 digits, the digits and the
// power of ten are both exact doubles, so one division is correctly rounded (Clinger 1990).
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

constexpr size_t kShortDecimalBytes = 16;

// Indexed by the sign, then the number of decimals.
constexpr double kDivisors[2][kShortDecimalBytes] = {
    {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15},
    {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13, -1e14,
     -1e15}};

#ifdef __AVX2__

// The 16 bytes that start at `count` select the last `count` bytes of a vector.
constexpr int8_t kLastBytes[33] = {0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                   0,  0,  0,  0,  0,  -1, -1, -1, -1, -1, -1,
                                   -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

// Reads the last `length` bytes before `end` as digits, with at most one decimal mark.
inline bool read_digits(const char* end, size_t length, char mark, int64_t& digits,
                        size_t& decimals) {
  const __m128i text =
      _mm_and_si128(_mm_xor_si128(load<__m128i>(end - kShortDecimalBytes), _mm_set1_epi8('0')),
                    load<__m128i>(kLastBytes + length));
  const unsigned marks = _mm_movemask_epi8(_mm_cmpeq_epi8(text, _mm_set1_epi8(mark ^ '0')));
  const size_t has_mark = marks != 0;
  decimals = 15 - _tzcnt_u32(marks | 0x8000);

  // The digits before the mark move up one place and cover it.
  const __m128i stay = load<__m128i>(kLastBytes + (decimals | (1 - has_mark) << 4));
  const __m128i ones = _mm_blendv_epi8(_mm_slli_si128(text, 1), text, stay);
  const __m128i twos = _mm_maddubs_epi16(ones, _mm_set1_epi16(0x010A));
  const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(0x00010064));
  const __m128i eights = _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x00012710));
  const uint64_t halves = _mm_cvtsi128_si64(eights);
  digits = (halves & 0xFFFFFFFF) * 100'000'000 + (halves >> 32);
  return !_mm_movemask_epi8(_mm_adds_epu8(ones, _mm_set1_epi8(127 - 9))) && length > has_mark;
}

#else

inline const char* append_digits(const char* next, const char* end, int64_t& digits) {
  for (; next < end && *next >= '0' && *next <= '9'; ++next) digits = digits * 10 + (*next - '0');
  return next;
}

inline bool read_digits(const char* end, size_t length, char mark, int64_t& digits,
                        size_t& decimals) {
  digits = decimals = 0;
  const char* next = append_digits(end - length, end, digits);
  if (next == end) return length > 0;
  decimals = end - next - 1;
  return *next == mark && append_digits(next + 1, end, digits) == end && length > 1;
}

#endif

// False for anything else. `*begin` and the kShortDecimalBytes before `end` must be readable.
inline bool parse_short_decimal(const char* begin, const char* end, char mark, double& value) {
  const size_t negative = *begin == '-', length = end - begin - negative;
  int64_t digits;
  size_t decimals;
  if (length > kShortDecimalBytes || !read_digits(end, length, mark, digits, decimals)) {
    return false;
  }
  value = static_cast<double>(digits) / kDivisors[negative][decimals];
  return true;
}

}  // namespace mixwell::MIXWELL_ISA
