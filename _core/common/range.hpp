// The extremes of a variable, and the scale at which its moments neither overflow nor vanish.
#pragma once

#include <cmath>

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

struct Range {
  // Meaningless unless `is_finite`.
  double low, high;
  bool is_finite;

  bool is_constant() const { return is_finite && low == high; }

  // A power of two that brings the largest magnitude near 1. Multiplying by it is exact.
  double unit_scale() const {
    int exponent;
    std::frexp(max(-low, high), &exponent);
    return std::ldexp(1.0, min(max(-exponent, -1000), 1000));
  }
};

Range range_of(const double* values, size_t count);

bool has_nan(const double* values, size_t count);

}  // namespace mixwell::MIXWELL_ISA
