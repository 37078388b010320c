// Exponentials and logarithms, lane by lane. Results are the same at every vector width.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

using DoubleBits = uint64_t __attribute__((vector_size(kVectorBytes)));

constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;

// exp(x) = power * (1 + growth).
struct Exponential {
  Doubles power, growth;

  // Within 2 ulp. Arguments are capped at 709, and results under 1e-307 become 0.
  explicit Exponential(Doubles x) {
    // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
    constexpr double kRounder = 0x1.8p52 + 1023;
    // At -709 the biased exponent is 0, and so is the power.
    x = min(max(x, Doubles{} - 709), Doubles{} + 709);
    const Doubles rounded = x * 1.4426950408889634 + kRounder, whole = rounded - kRounder;
    power = reinterpret_cast<Doubles>(reinterpret_cast<DoubleBits>(rounded) << 52);
    // Taylor's series, grouped so that few steps wait for each other.
    const Doubles r = (x - whole * kLog2High) - whole * kLog2Low, r2 = r * r, r4 = r2 * r2;
    const Doubles low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const Doubles middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const Doubles high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    growth = r + r2 * (low + r4 * (middle + r4 * high));
  }
};

inline Doubles exp_of(Doubles x) {
  const Exponential e(x);
  return e.power + e.power * e.growth;
}

inline Doubles expm1_of(Doubles x) {
  const Exponential e(x);
  return (e.power - 1) + e.power * e.growth;
}

// Divides positive, normal numbers by powers of two into [sqrt(1/2), sqrt(2)), and returns their
// exponents.
inline Doubles take_exponent(Doubles& x) {
  constexpr uint64_t kOne = 0x3ff0'0000'0000'0000, kRootHalf = 0x3fe6'a09e'667f'3bcd;
  const DoubleBits bits = reinterpret_cast<DoubleBits>(x),
                   biased = (bits + (kOne - kRootHalf)) >> 52;
  x = reinterpret_cast<Doubles>(bits - (biased << 52) + kOne);
  return reinterpret_cast<Doubles>(biased | 0x4330'0000'0000'0000) - (0x1p52 + 1023);
}

// The logarithm of x times 2^`exponent`, for positive, normal x. Within 2 ulp.
inline Doubles log_of(Doubles x, Doubles exponent = Doubles{}) {
  exponent += take_exponent(x);
  // The series of 2 atanh(s).
  const Doubles s = (x - 1) / (x + 1), z = s * s, z2 = z * z, z4 = z2 * z2;
  const Doubles low = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
  const Doubles middle = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
  const Doubles rest = s * z * (low + z4 * (middle + z4 * (2.0 / 19 + z * (2.0 / 21))));
  return exponent * kLog2High + (2 * s + (rest + exponent * kLog2Low));
}

}  // namespace mixwell::MIXWELL_ISA
