// Reads as many decimal numbers as a vector has doubles, one in each lane. A value is either
// correctly rounded or marked as unread, and then `parse_number` takes its field.
#pragma once

#include "io/text_lanes.hpp"

namespace mixwell::MIXWELL_ISA {

// This many bytes before the end of each field must be readable.
constexpr ptrdiff_t kBytesBeforeEnd = 32;

struct Rounded {
  Doubles values;
  // A bit for each lane whose value must not be used.
  unsigned unread;
};

// For each byte of a word, how many bytes of the field follow it, if `later_words` words do.
inline Bytes bytes_after(int later_words) {
  return (Bytes)(Words{} + (0x0001'0203'0405'0607 + 8 * later_words * kEachByte));
}

// A minus sign and digits with at most one decimal mark, right-aligned in `Count` words.
template <int Count>
struct Mantissas {
  // The numbers that each eight digits spell, once the mark is gone.
  Words eights[Count];
  // Bit 7 is the sign, and the low five bits count the digits after the mark.
  Words sign_and_decimals;
  // Not zero if the field has another form.
  Words faults;

  [[gnu::always_inline]] static Mantissas read(const Words* text, Words lengths, char mark) {
    Mantissas result;
    // The last byte is never taken for a sign, a mark or padding, so it has to be a digit.
    const Bytes first = spread(lengths - 1), padding_above = max(first, Bytes{});
    Words digits[Count];
    UnsignedBytes notes{};
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      const Bytes bytes = (Bytes)text[i], after = bytes_after(Count - 1 - i);
      const Bytes is_sign = (after == first) & (bytes == '-') & (after != 0);
      const Bytes kept = (bytes ^ '0') & ~(is_sign | (after > padding_above));
      const Bytes is_mark = kept == static_cast<int8_t>(mark ^ '0');
      notes += (UnsignedBytes)((is_sign & INT8_MIN) | (is_mark & after));
      digits[i] = (Words)kept;
    }
    result.sign_and_decimals = sum_bytes(notes);

    // What precedes the mark moves up and covers it. Of several marks, one stays as a fault.
    const Bytes moves_above = spread((result.sign_and_decimals - 1) & 31);
    UnsignedBytes largest{};
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      const Words moved = digits[i] << 8 | (i ? digits[i - 1] >> 56 : Words{});
      const auto joined =
          (UnsignedBytes)(bytes_after(Count - 1 - i) > moves_above ? (Bytes)moved
                                                                   : (Bytes)digits[i]);
      largest = max(largest, joined);
      result.eights[i] = number_of(joined);
    }
    result.faults = (Words)(largest > 9) | (lengths | (8 * Count - lengths)) >> 5;
    return result;
  }

  Doubles with_sign(Doubles sizes) const {
    return (Doubles)((Words)sizes | sign_and_decimals >> 7 << 63);
  }
};

// Up to 16 bytes with no exponent, such as -0.41832777. Beside a mark there are at most 15 digits.
// They and the power of ten are exact doubles, so one division rounds correctly (Clinger 1990).
struct ShortDecimals {
  static constexpr size_t kBytes = 16;
  Mantissas<2> mantissas;

  // A lane's field lies between its offsets in `befores` and `ends`.
  [[gnu::always_inline]] static ShortDecimals read(const char* line, const uint32_t* befores,
                                                   const uint32_t* ends, char mark) {
    Words text[2];
    load_word_pairs([=](size_t lane) { return line + ends[lane] - kBytes; }, text[0], text[1]);
    return {Mantissas<2>::read(text, lengths_between(befores, ends), mark)};
  }

  Rounded rounded() const {
    static constexpr double kDivisors[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const Doubles whole = as_doubles(mantissas.eights[0]) * 1e8 + as_doubles(mantissas.eights[1]);
    return {mantissas.with_sign(whole / look_up(kDivisors, mantissas.sign_and_decimals)),
            lane_bits((DoublesMask)(mantissas.faults != 0))};
  }
};

// Powers of ten, each as its leading 26 bits and the rest, which together are good to 78 bits.
struct PowersOfTen {
  static constexpr int kCount = 256, kPlaceOfOne = 140;
  double parts[kCount][2] = {};

  constexpr PowersOfTen() {
    for (const int step : {1, -1}) {
      // The power is `bits` times `unit`, and the highest of the bits is number 120.
      __uint128_t bits = __uint128_t{1} << 120;
      double unit = 0x1p-120;
      for (int place = kPlaceOfOne; place >= 0 && place < kCount; place += step) {
        parts[place][0] = static_cast<uint64_t>(bits >> 95) * 0x1p95 * unit;
        parts[place][1] = static_cast<uint64_t>(bits >> 31) * 0x1p31 * unit;
        bits = step > 0 ? bits * 10 : bits * 16 / 10;
        if (step < 0) unit /= 16;
        for (; bits >> 121; bits >>= 1) unit *= 2;
      }
    }
  }
};

// Up to 24 bytes and an exponent, such as -4.183277700000000093e-01 or 1.25E7.
struct LongDecimals {
  Mantissas<3> mantissas;
  // The place in PowersOfTen of the factor that the digits need.
  Words powers;

  [[gnu::always_inline]] static LongDecimals read(const char* line, const uint32_t* befores,
                                                  const uint32_t* ends, char mark) {
    Words text[4];
    load_word_pairs([=](size_t lane) { return line + ends[lane] - 32; }, text[0], text[1]);
    load_word_pairs([=](size_t lane) { return line + ends[lane] - 16; }, text[2], text[3]);
    const Exponents exponents = Exponents::read((Bytes)text[3]);
    const Words shift = 8 * exponents.lengths;
#pragma GCC unroll 4
    for (int i = 3; i > 0; --i) text[i] = text[i] << shift | text[i - 1] >> 8 >> (56 - shift);
    auto mantissas =
        Mantissas<3>::read(text + 1, lengths_between(befores, ends) - exponents.lengths, mark);
    const Words powers =
        exponents.values - (mantissas.sign_and_decimals & 31) + PowersOfTen::kPlaceOfOne;
    // Above 2^15, the first eight digits would not be exact when multiplied by 1e16.
    mantissas.faults |= exponents.faults | powers / PowersOfTen::kCount | mantissas.eights[0] >> 15;
    return {mantissas, powers % PowersOfTen::kCount};
  }

  // The digits and the power are each split after 26 bits, so that the leading parts have an exact
  // product (Dekker 1971). With the other terms, the error is below 2^-74 of the value. If a wider
  // margin on either side rounds to the same double, then so does the true value.
  Rounded rounded() const {
    static constexpr PowersOfTen kPowers;
    Words leading_power, rest_of_power;
    load_word_pairs([&](size_t lane) { return kPowers.parts[powers[lane]]; }, leading_power,
                    rest_of_power);
    const Doubles high = as_doubles(mantissas.eights[0]) * 1e16;
    const Doubles middle = as_doubles(mantissas.eights[1]) * 1e8;
    const Doubles low = as_doubles(mantissas.eights[2]);
    const auto leading = (Doubles)((Words)(high + middle + low) >> 27 << 27);
    // In this order every step is exact.
    const Doubles rest = high - leading + middle + low;

    const Doubles product = leading * (Doubles)leading_power, margin = product * 0x1p-70;
    const Doubles others =
        leading * (Doubles)rest_of_power + rest * ((Doubles)leading_power + (Doubles)rest_of_power);
    const Doubles above = product + (others + margin), below = product + (others - margin);
    const Words faults = mantissas.faults | ((Words)above ^ (Words)below);
    return {mantissas.with_sign(above), lane_bits((DoublesMask)(faults != 0))};
  }

 private:
  // An `e` or `E`, an optional sign and digits, in 2 to 5 bytes. Without one, all is zero.
  struct Exponents {
    Words lengths, values, faults;

    [[gnu::always_inline]] static Exponents read(Bytes last_word) {
      const Bytes after = bytes_after(0);
      const Bytes length_if_here = (after + 1) & (after > 0) & (after < 5);
      // Of several letters, one stays as a fault. An earlier field's brings the separator, as one.
      const Words lengths =
          sum_bytes((UnsignedBytes)(((last_word | 0x20) == 'e') & length_if_here)) & 7;
      const Bytes first = spread(lengths - 2), may_be_sign = (after == first) & (after > 0);
      const Bytes is_minus = may_be_sign & (last_word == '-');
      const Bytes is_sign = is_minus | (may_be_sign & (last_word == '+'));
      const auto digits = (UnsignedBytes)((last_word ^ '0') & ~(is_sign | (after > first)));
      const auto negative = (Words)((Words)is_minus != 0);
      return {lengths, (number_of(digits) ^ negative) - negative, (Words)(digits > 9)};
    }
  };
};

}  // namespace mixwell::MIXWELL_ISA
