// Maps values to 32-bit integers that keep their order, give or take ties.
#pragma once

#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {

// Linear near the centre of the data and logarithmic far from it, so that heavy tails and
// outliers leave the bulk enough distinct keys. Every step is monotone, rounding included.
class SortKey {
 public:
  SortKey(const double* values, size_t count, const Range& range) {
    double sample[kSampleSize];
    for (size_t taken = 0; taken < kSampleSize; ++taken) {
      double value = values[(2 * taken + 1) * count / (2 * kSampleSize)];
      for (size_t i = 0; i < taken; ++i) {
        const double larger = max(sample[i], value);
        sample[i] = min(sample[i], value);
        value = larger;
      }
      sample[taken] = value;
    }
    centre_ = sample[kSampleSize / 2];
    const double inner_spread = sample[kSampleSize - 2] - sample[1];
    const double spread = inner_spread > 0 ? inner_spread : (range.high - range.low) / 16;
    inverse_spread_ = 1 / min(max(spread, 1e-300), 1e300);
    lowest_ = compress(range.low);
    factor_ = UINT32_MAX / max(compress(range.high) - lowest_, 1);
  }

  uint32_t operator()(double value) const { return (compress(value) - lowest_) * factor_; }

 private:
  static constexpr size_t kSampleSize = 9;
  static constexpr int32_t kBitsOfOne = 0x3f80'0000;
  // Sixteen octaves from the centre. Values beyond share the last key.
  static constexpr int32_t kMaxMagnitude = 16 << 23;

  // The bits of a float are a piecewise linear logarithm.
  int32_t compress(double value) const {
    const float distance = (value - centre_) * inverse_spread_;
    const float shifted = __builtin_fabsf(distance) + 1;
    const int32_t magnitude = min(load<int32_t>(&shifted) - kBitsOfOne, kMaxMagnitude);
    const int32_t sign = load<int32_t>(&distance) >> 31;
    return (magnitude ^ sign) - sign;
  }

  double centre_, inverse_spread_;
  int32_t lowest_;
  uint32_t factor_;
};

}  // namespace mixwell::MIXWELL_ISA
