// Exponentials and logarithms, lane by lane. Results are the same at every vector width.
#pragma once

#include "common/look_up.hpp"

namespace mixwell::MIXWELL_ISA {

constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;

// 2^(i / 16).
constexpr double kRootsOfTwo[] = {0x1p0,
                                  0x1.0b5586cf9890fp0,
                                  0x1.172b83c7d517bp0,
                                  0x1.2387a6e756238p0,
                                  0x1.306fe0a31b715p0,
                                  0x1.3dea64c123422p0,
                                  0x1.4bfdad5362a27p0,
                                  0x1.5ab07dd485429p0,
                                  0x1.6a09e667f3bcdp0,
                                  0x1.7a11473eb0187p0,
                                  0x1.8ace5422aa0dbp0,
                                  0x1.9c49182a3f090p0,
                                  0x1.ae89f995ad3adp0,
                                  0x1.c199bdd85529cp0,
                                  0x1.d5818dcfba487p0,
                                  0x1.ea4afa2a490dap0};

// exp(x) = power * (1 + growth).
struct Exponential {
  Doubles power, growth;

  // Within 2 ulp. Arguments are capped at 709, and results under 2e-308 become 0.
  explicit Exponential(Doubles x) {
    // Adding this rounds to sixteenths, and leaves them and the biased exponent in the low bits.
    constexpr double kRounder = 0x1.8p48 + 1023;
    // At -709 the biased exponent is 0, and so is the power.
    double limit = 709;
    // With a limit that it knows, GCC compares and blends, which takes far longer.
    asm("" : "+r"(limit));
    x = min(max(x, Doubles{} - limit), limit - Doubles{});
    const Doubles rounded = x * 1.4426950408889634 + kRounder, steps = rounded - kRounder;
    const DoubleBits bits = reinterpret_cast<DoubleBits>(rounded);
    power = look_up(kRootsOfTwo, bits) * reinterpret_cast<Doubles>(bits >> 4 << 52);
    // Taylor's series, grouped so that few steps wait for each other.
    const Doubles r = (x - steps * kLog2High) - steps * kLog2Low, r2 = r * r;
    const Doubles high = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    growth = r + r2 * ((1.0 / 2 + r * (1.0 / 6)) + r2 * high);
  }
};

inline Doubles exp_of(Doubles x) {
  const Exponential e(x);
  return e.power + e.power * e.growth;
}

// Within 50 ulp.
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
