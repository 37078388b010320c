// The quick path for decimals such as -0.41832777. With at most 15 digits, the digits and the
// power of ten are both exact doubles, so one division is correctly rounded (Clinger 1990).
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

constexpr size_t kShortDecimalBytes = 16;
constexpr size_t kExponentBytes = 4;
constexpr size_t kMaxExactPower = 22;

// Indexed by the sign, then the power.
constexpr double kPowersOfTen[2][kMaxExactPower + 1] = {
    {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
     1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22},
    {-1e0,  -1e1,  -1e2,  -1e3,  -1e4,  -1e5,  -1e6,  -1e7,  -1e8,  -1e9,  -1e10, -1e11,
     -1e12, -1e13, -1e14, -1e15, -1e16, -1e17, -1e18, -1e19, -1e20, -1e21, -1e22}};

inline const char* append_digits(const char* next, const char* end, int64_t& digits) {
  for (; next < end && *next >= '0' && *next <= '9'; ++next) digits = digits * 10 + (*next - '0');
  return next;
}

// Reads the last `length` bytes before `end` as digits, with at most one decimal mark.
inline bool read_digits(const char* end, size_t length, char mark, int64_t& digits,
                        size_t& decimals) {
  digits = decimals = 0;
  const char* next = append_digits(end - length, end, digits);
  if (next == end) return length > 0;
  decimals = end - next - 1;
  return *next == mark && append_digits(next + 1, end, digits) == end && length > 1;
}

// False for anything else. `*begin` must be readable even if the field is empty.
inline bool parse_short_decimal(const char* begin, const char* end, char mark, double& value) {
  const size_t negative = *begin == '-', length = end - begin - negative;
  int64_t digits;
  size_t decimals;
  if (length > kShortDecimalBytes || !read_digits(end, length, mark, digits, decimals)) {
    return false;
  }
  value = static_cast<double>(digits) / kPowersOfTen[negative][decimals];
  return true;
}

// The same for a form such as 1.2956408e-05.
inline bool parse_short_scientific(const char* begin, const char* end, char mark, double& value) {
  const size_t negative = *begin == '-', length = end - begin - negative - kExponentBytes;
  if (length >= kShortDecimalBytes) return false;
  const char* exponent = end - kExponentBytes;
  const unsigned tens = exponent[2] - '0', units = exponent[3] - '0';
  int64_t digits;
  size_t decimals;
  if ((exponent[0] | 0x20) != 'e' || (exponent[1] != '-' && exponent[1] != '+') || tens > 9 ||
      units > 9 || !read_digits(exponent, length, mark, digits, decimals)) {
    return false;
  }
  const int written = 10 * tens + units;
  const int power = (exponent[1] == '-' ? -written : written) - static_cast<int>(decimals);
  const size_t size = power < 0 ? -power : power;
  if (size > kMaxExactPower) return false;
  value = power < 0 ? digits / kPowersOfTen[negative][size] : digits * kPowersOfTen[negative][size];
  return true;
}

#ifdef __AVX2__

// The 16 bytes that start at `count` select the last `count` bytes of a vector.
constexpr int8_t kLastBytes[32] = {0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                   -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

inline __m256i load_halves(const void* low, const void* high) {
  return _mm256_inserti128_si256(_mm256_castsi128_si256(load<__m128i>(low)), load<__m128i>(high),
                                 1);
}

// Takes a right-aligned field in each half, and returns its digits in groups of four.
inline __m256i read_digit_groups(__m256i text, __m256i within, char mark, uint32_t& marks,
                                 __m256i& largest) {
  text = _mm256_xor_si256(text, _mm256_set1_epi8('0')) & within;
  __m256i moving = _mm256_cmpeq_epi8(text, _mm256_set1_epi8(mark ^ '0'));
  marks = _mm256_movemask_epi8(moving);
  // What precedes the last mark moves up one place and covers it. An earlier mark stays as junk.
  moving |= _mm256_srli_si256(moving, 1);
  moving |= _mm256_srli_si256(moving, 2);
  moving |= _mm256_srli_si256(moving, 4);
  moving |= _mm256_srli_si256(moving, 8);
  const __m256i digits = _mm256_blendv_epi8(text, _mm256_slli_si256(text, 1), moving);
  largest = _mm256_max_epu8(largest, digits);
  const __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
  return _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
}

// Reads the four fields between the offsets `bounds[0]` and `bounds[4]`, if all are short decimals.
// The kShortDecimalBytes before each field's end must be readable.
inline bool parse_four_short_decimals(const char* line, const uint32_t* bounds, char mark,
                                      Quad& values) {
  size_t negative[4], length[4];
  for (int field = 0; field < 4; ++field) {
    const uint32_t begin = bounds[field] + 1;
    negative[field] = line[begin] == '-';
    length[field] = bounds[field + 1] - begin - negative[field];
  }
  if (((length[0] - 1) | (length[1] - 1) | (length[2] - 1) | (length[3] - 1)) >= 16) return false;

  uint32_t marks[2];
  __m256i groups[2], largest = _mm256_setzero_si256();
  for (int low = 0; low < 2; ++low) {
    const __m256i text = load_halves(line + bounds[low + 1] - 16, line + bounds[low + 3] - 16);
    const __m256i within = load_halves(kLastBytes + length[low], kLastBytes + length[low + 2]);
    groups[low] = read_digit_groups(text, within, mark, marks[low], largest);
  }
  // A mark in the last place may be all there is, so that form is left to the general path.
  const bool has_junk = _mm256_movemask_epi8(_mm256_adds_epu8(largest, _mm256_set1_epi8(127 - 9)));
  if (has_junk || (marks[0] | marks[1]) & 0x80008000) return false;

  const __m256i eights =
      _mm256_permutevar8x32_epi32(_mm256_madd_epi16(_mm256_packus_epi32(groups[0], groups[1]),
                                                    _mm256_set1_epi32(1 << 16 | 10'000)),
                                  _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
  const Quad digits = _mm256_cvtepi32_pd(_mm256_castsi256_si128(eights)) * 1e8 +
                      _mm256_cvtepi32_pd(_mm256_extracti128_si256(eights, 1));
  const auto divisor = [&](int field, uint32_t bits) {
    return kPowersOfTen[negative[field]][15 - _tzcnt_u32(bits | 0x8000)];
  };
  values = digits / Quad{divisor(0, marks[0]), divisor(1, marks[1]), divisor(2, marks[0] >> 16),
                         divisor(3, marks[1] >> 16)};
  return true;
}

#endif

}  // namespace mixwell::MIXWELL_ISA
