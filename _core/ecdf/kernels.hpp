// ECDF bands, as the bindings call them.
// Arrays are C-ordered and owned by the caller.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// The counts of one sample (`chains` = 1), or of each of several chains, at `points` + 1 places.
struct EcdfGrid {
  size_t chains, draws, points;
  // tails: (points + 1, width). Row i holds, for the counts from first[i], twice the smaller of
  // the null probabilities of at most and at least that count.
  int64_t* first;
  double* tails;
  size_t width;
};

// Fills `first` and `tails`, which starts at zero.
MIXWELL_KERNEL(ecdf_tails, const EcdfGrid& grid, const Job& job)

// out: (replicate): the smallest tail over the counts of a null data set.
MIXWELL_KERNEL(ecdf_simulate, const EcdfGrid& grid, size_t replicates, uint64_t seed, double* out,
               const Job& job)

// The null probability that every count lies within its limits, for one or two chains.
MIXWELL_KERNEL(ecdf_coverage, size_t chains, size_t draws, size_t points, const int64_t* lower,
               const int64_t* upper, double* out, const Job& job)

// out: (variable, chain, points + 1): each chain's draws among the smallest pooled ones. Ties are
// broken at random.
MIXWELL_KERNEL(ecdf_counts, const DrawsView& view, size_t points, uint64_t seed, double* out,
               const Job& job)

}  // namespace mixwell
