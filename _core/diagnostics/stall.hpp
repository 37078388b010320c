// The longest stretch in which a chain does not move.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

struct Stall {
  size_t length, chain;
};

// Finds the longest run of equal draws, if it has at least `least` (2 or more) of them. Its length
// is 0 if its value also occurs elsewhere, as a discrete variable's values do.
inline Stall longest_stall(const double* values, size_t chains, size_t draws, size_t least) {
  // Any such run covers two neighbouring probes, so a moving chain costs few reads.
  const size_t stride = least / 2;
  Stall longest{0, 0};
  double value = 0;
  for (size_t chain = 0; chain < chains; ++chain) {
    const double* x = values + chain * draws;
    for (size_t probe = 0; probe + stride < draws; probe += stride) {
      if (x[probe] != x[probe + stride]) continue;
      size_t start = probe, end = probe + 1;
      while (start > 0 && x[start - 1] == x[probe]) --start;
      while (end < draws && x[end] == x[probe]) ++end;
      if (end - start > longest.length) {
        longest = {end - start, chain};
        value = x[probe];
      }
      probe = (end - 1) / stride * stride;
    }
  }
  if (longest.length < least) return {0, 0};
  size_t visits = 0;
  for (size_t draw = 0; draw < chains * draws; ++draw) visits += values[draw] == value;
  return visits == longest.length ? longest : Stall{0, 0};
}

}  // namespace mixwell::MIXWELL_ISA
