// Chains that stand still, or go round in a circle.
#pragma once

#include "common/chains.hpp"

namespace mixwell::MIXWELL_ISA {

struct Stall {
  size_t length, chain;
};

// Finds the longest run of equal draws, if it has at least `least` (2 or more) of them. Its length
// is 0 if its value also occurs elsewhere, as a discrete variable's values do.
inline Stall longest_stall(const Chains& all, size_t least) {
  const auto [values, chains, draws] = all;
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

inline bool is_constant_chain(const Chains& x, size_t chain) {
  const auto differ = [](auto left, auto right) { return left != right; };
  return find_neighbours(x[chain], 0, x.draws, differ) == x.draws;
}

inline size_t constant_chains(const Chains& x) {
  size_t count = 0;
  for (size_t chain = 0; chain < x.count; ++chain) count += is_constant_chain(x, chain);
  return count;
}

// The number of chains if there is none.
inline size_t first_constant_chain(const Chains& x) {
  size_t chain = 0;
  while (chain < x.count && !is_constant_chain(x, chain)) ++chain;
  return chain;
}

// The share of the moving chains' draws that equal the first constant chain's value.
inline double stuck_value_share(const Chains& x) {
  const size_t stuck = first_constant_chain(x);
  if (stuck == x.count) return 0;
  size_t equal = 0, moving = 0;
  for (size_t chain = 0; chain < x.count; ++chain) {
    if (is_constant_chain(x, chain)) continue;
    for (size_t draw = 0; draw < x.draws; ++draw) equal += x[chain][draw] == x[stuck][0];
    moving += x.draws;
  }
  return static_cast<double>(equal) / max<size_t>(moving, 1);
}

constexpr size_t kMostFewValues = 64;

// Whether some chain has more than `few` distinct values, where `few` is at most kMostFewValues.
inline bool has_varied_chain(const Chains& x, size_t few) {
  for (size_t chain = 0; chain < x.count; ++chain) {
    double seen[kMostFewValues];
    size_t distinct = 0;
    for (size_t draw = 0; draw < x.draws; ++draw) {
      const double value = x[chain][draw];
      size_t match = 0;
      while (match < distinct && seen[match] != value) ++match;
      if (match == few) return true;
      if (match == distinct) seen[distinct++] = value;
    }
  }
  return false;
}

// The period with which the first chain repeats itself exactly, `least_cycles` times or more; or 0.
inline size_t cycle_length(const Chains& x, size_t least_cycles) {
  const double* chain = x[0];
  const size_t longest = x.draws / max<size_t>(least_cycles, 2);
  size_t period = 1;
  while (period <= longest && chain[period] != chain[0]) ++period;
  if (period == 1 || period > longest) return 0;
  for (size_t draw = period; draw < x.draws; ++draw) {
    if (chain[draw] != chain[draw - period]) return 0;
  }
  return period;
}

}  // namespace mixwell::MIXWELL_ISA
