// Exponentials and sums of whole arrays. Results are the same at every vector width.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

// exp(x) = power * (1 + growth).
struct Exponential {
  Doubles power, growth;

  // Within 2 ulp. Arguments are capped at 709, and results under 1e-307 become 0.
  explicit Exponential(Doubles x) {
    constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;
    // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
    constexpr double kRounder = 0x1.8p52 + 1023;
    using Bits = uint64_t __attribute__((vector_size(kVectorBytes)));
    // At -709 the biased exponent is 0, and so is the power.
    x = min(max(x, Doubles{} - 709), Doubles{} + 709);
    const Doubles rounded = x * 1.4426950408889634 + kRounder, whole = rounded - kRounder;
    power = reinterpret_cast<Doubles>(reinterpret_cast<Bits>(rounded) << 52);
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

// Reads and writes whole vectors, so both arrays need room for one more.
template <class Map>
void map_values(const double* values, size_t count, double* out, Map map) {
  for (size_t i = 0; i < count; i += kDoublesPerVector) {
    store(out + i, map(load<Doubles>(values + i)));
  }
}

// `term` maps a Quad or a double.
template <class Term>
double sum_terms(const double* values, size_t count, Term term) {
  Quad sums[4] = {};
  size_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    for (size_t part = 0; part < 4; ++part) {
      sums[part] += term(load_quad(values + i + part * kLanes));
    }
  }
  double total = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; ++i) total += term(values[i]);
  return total;
}

inline double sum_of(const double* values, size_t count) {
  return sum_terms(values, count, [](auto x) { return x; });
}

inline double sum_of_squares(const double* values, size_t count) {
  return sum_terms(values, count, [](auto x) { return x * x; });
}

// Writes exp(value - peak).
inline const double* exponentiate(const double* values, size_t count, double peak, double* out) {
  map_values(values, count, out, [=](Doubles x) { return exp_of(x - peak); });
  return out;
}

}  // namespace mixwell::MIXWELL_ISA
