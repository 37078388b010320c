// The one definition of a constant variable: its draws differ by rounding alone.
#pragma once

#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {

// The share of their size that such draws may span: 64 to 128 steps of float64. For float32 it is
// 8 to 16 steps, since a parameter may truly span few more.
constexpr double rounding_of(bool is_float32) { return is_float32 ? 0x1p-20 : 0x1p-46; }

// Makes draws such as a sum that should be 1 exactly equal, which every kernel then sees.
inline void level_rounding_error(double* draws, size_t count, bool is_float32) {
  const double span = rounding_of(is_float32) * __builtin_fabs(draws[0]);
  // Nearly every variable leaves at its second draw.
  for (size_t i = 1; i < count; ++i) {
    if (!(__builtin_fabs(draws[i] - draws[0]) <= 2 * span)) return;
  }
  const auto [low, high, is_finite] = range_of(draws, count);
  // Whole numbers are exact, however large.
  const bool are_whole = low == __builtin_floor(low) && high == __builtin_floor(high);
  if (!is_finite || low == high || are_whole) return;
  if (high - low >= rounding_of(is_float32) * max(-low, high)) return;
  for (size_t i = 0; i < count; ++i) draws[i] = low + (high - low) / 2;
}

}  // namespace mixwell::MIXWELL_ISA
