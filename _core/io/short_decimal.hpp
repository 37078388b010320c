// The quick path for decimals such as -0.41832777. With at most 15 digits, the digits and the
// power of ten are both exact doubles, so one division is correctly rounded (Clinger 1990).
#pragma once

#include "common/look_up.hpp"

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

#ifdef __AVX512F__
#define MIXWELL_WIDEST(name) _mm512_##name
using Packed = __m512i;
#else
#define MIXWELL_WIDEST(name) _mm256_##name
using Packed = __m256i;
#endif
using Bytes = int8_t __attribute__((vector_size(kVectorBytes)));

// Puts `source(i)`, which is 16 bytes, in the i-th 16 bytes of a vector.
template <class Source>
[[gnu::always_inline]] inline Bytes sixteens(Source source) {
  const __m256i low = _mm256_set_m128i(source(1), source(0));
#ifdef __AVX512F__
  const __m512i three = _mm512_inserti32x4(_mm512_castsi256_si512(low), source(2), 2);
  return (Bytes)_mm512_inserti32x4(three, source(3), 3);
#else
  return (Bytes)low;
#endif
}

inline Bytes in_each_sixteen(const int8_t (&bytes)[16]) {
  return sixteens([&](size_t) { return load<__m128i>(bytes); });
}

// As many fields as a vector has doubles, one in each lane.
struct ShortDecimals {
  // The first eight digits in the low half, and the last eight in the high half.
  DoubleBits eights;
  // Bit 7 is the sign. The low bits are the mark's place among 16 right-aligned bytes, from 1.
  DoubleBits sign_and_mark;
  // A bit for each field that is not a short decimal.
  unsigned unread;

  Doubles values() const {
    static constexpr double kDivisors[] = {1,   1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9,
                                           1e8, 1e7,  1e6,  1e5,  1e4,  1e3,  1e2,  1e1};
    const auto as_doubles = [](DoubleBits small) {
      return (Doubles)(small | 0x4330'0000'0000'0000) - 0x1p52;
    };
    const Doubles whole = as_doubles(eights & UINT32_MAX) * 1e8 + as_doubles(eights >> 32);
    return (Doubles)((DoubleBits)(whole / look_up(kDivisors, sign_and_mark)) |
                     sign_and_mark >> 7 << 63);
  }
};

// `bounds` are the offsets around the fields. The kShortDecimalBytes before each end must be
// readable. A field is right-aligned in 16 bytes, the even fields in one vector and the odd in
// another. So a pair of fields has the same place in those vectors as in a vector with a lane for
// each field.
[[gnu::always_inline]] inline ShortDecimals read_short_decimals(const char* line,
                                                                const uint32_t* bounds, char mark) {
  // The last byte is exempt from being a sign, a mark or outside the field, so it must be a digit.
  static constexpr int8_t kFromEnd[] = {16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, -1};
  static constexpr int8_t kMarkPlace[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0};
  static constexpr int8_t kPlace[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto spread = [](DoubleBits by_field, int odd) {
    return (Bytes)MIXWELL_WIDEST(shuffle_epi8)((Packed)by_field,
                                               MIXWELL_WIDEST(set1_epi8)(8 * odd));
  };
  const auto sum_by_field = [](const Bytes(&bytes)[2]) {
    const auto even = (DoubleBits)MIXWELL_WIDEST(sad_epu8)((Packed)bytes[0], Packed{});
    const auto odd = (DoubleBits)MIXWELL_WIDEST(sad_epu8)((Packed)bytes[1], Packed{});
    return shuffle<SwapSquares<1, false>>(even, odd) + shuffle<SwapSquares<1, true>>(even, odd);
  };

  using Bounds = uint32_t __attribute__((vector_size(kVectorBytes / 2)));
  const auto lengths =
      __builtin_convertvector(load<Bounds>(bounds + 1) - load<Bounds>(bounds) - 1, DoubleBits);
  Bytes digits[2], signs_and_marks[2], junk[2];
#pragma GCC unroll 2
  for (int odd = 0; odd < 2; ++odd) {
    const Bytes text = sixteens([=](size_t pair) {
      return load<__m128i>(line + bounds[2 * pair + odd + 1] - kShortDecimalBytes);
    });
    const Bytes length = spread(lengths, odd), from_end = in_each_sixteen(kFromEnd);
    const Bytes sign = (from_end == length ? text : Bytes{}) == '-' ? Bytes{} + INT8_MIN : Bytes{};
    digits[odd] = from_end > length ? Bytes{} : text ^ '0';
    digits[odd] = sign < 0 ? Bytes{} : digits[odd];
    signs_and_marks[odd] =
        digits[odd] == static_cast<int8_t>(mark ^ '0') ? in_each_sixteen(kMarkPlace) : sign;
  }
  const DoubleBits found = sum_by_field(signs_and_marks);
  Packed fours[2];
#pragma GCC unroll 2
  for (int odd = 0; odd < 2; ++odd) {
    // What precedes the mark moves up and covers it. Of several marks, one stays as junk.
    const auto moved = (Bytes)MIXWELL_WIDEST(bslli_epi128)((Packed)digits[odd], 1);
    const auto joined =
        (Packed)(in_each_sixteen(kPlace) < spread(found & 15, odd) ? moved : digits[odd]);
    junk[odd] = (Bytes)MIXWELL_WIDEST(subs_epu8)(joined, MIXWELL_WIDEST(set1_epi8)(9));
    const Packed twos =
        MIXWELL_WIDEST(maddubs_epi16)(joined, MIXWELL_WIDEST(set1_epi16)(1 << 8 | 10));
    fours[odd] = MIXWELL_WIDEST(madd_epi16)(twos, MIXWELL_WIDEST(set1_epi32)(1 << 16 | 100));
  }
  const auto eights =
      (DoubleBits)MIXWELL_WIDEST(madd_epi16)(MIXWELL_WIDEST(packus_epi32)(fours[0], fours[1]),
                                             MIXWELL_WIDEST(set1_epi32)(1 << 16 | 10'000));
  return {eights, found,
          lane_bits((DoublesMask)((kShortDecimalBytes - lengths) | -sum_by_field(junk)))};
}

#undef MIXWELL_WIDEST
#endif

}  // namespace mixwell::MIXWELL_ISA
