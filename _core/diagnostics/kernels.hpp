// The core diagnostics, as the bindings call them. Outputs are C-ordered and owned by the caller.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// A row of the table in statistics.cpp, with up to two probabilities.
struct Request {
  const char* name;
  double first, second;
};

// What defines the figures that only the verdict asks for. src/mixwell/_verdict/tuning.py holds the
// values and their reasons. Other callers leave it all zero.
struct Criteria {
  double stall_share;
  size_t few_values, least_cycles;
  // An edge is the first or last of so many parts of a chain.
  size_t edge_parts, tail_draws;
  double lightest_tail;
  // A costly figure is left NaN (`lone_rarity` 0) where a cheap one is below its floor.
  double pareto_floor, peak_floor, lone_floor, folded_floor;
  // `time_folded` is also left where R-hat is above this, unless it is 0.
  double rhat_ceiling;
  // It and `peak_time` are left where a chain starts far out and the tail ESS is below this.
  double start_ess_floor;
};

// out: (request, variable).
MIXWELL_WIDE_KERNEL(compute_statistics, const DrawsView& view, const Request* requests,
                    size_t request_count, const Criteria& criteria, double* out, const Job& job)

// out: (variable, chain, draw).
MIXWELL_WIDE_KERNEL(rank_normalize, const DrawsView& view, bool folded, double* out, const Job& job)

// out: (variable, chain, lag). `normalised` divides by lag 0.
MIXWELL_WIDE_KERNEL(autocovariance, const DrawsView& view, size_t lags, bool normalised,
                    double* out, const Job& job)

// out: (variable, chain, 4): the standard deviation of one draw, then the autocorrelation time by
// the initial positive, monotone and convex sequences.
MIXWELL_WIDE_KERNEL(initial_sequences, const DrawsView& view, double* out, const Job& job)

// A "share" is 1 - 1 / R^2 for a local R-hat R.

// out: (variable, 2, chains * draws): the sorted draws, and the local R-hat once each is counted.
// Among tied draws only the last is a point of the curve.
MIXWELL_KERNEL(local_curve, const DrawsView& view, double* out, const Job& job)

// cuts: (variable, per_variable). out: (variable, 2, per_variable): the effective size of the
// indicator x <= cut, and its autocorrelation time within chains.
MIXWELL_KERNEL(local_ess, const DrawsView& view, const double* cuts, size_t per_variable,
               double* out, const Job& job)

// Deals the remaining chain labels in random order from each row of `counts` (walk, chain), until
// the share passes `level` or all are dealt. Leaves the counts there, and the largest share seen.
MIXWELL_KERNEL(walk_labels, int64_t* counts, const uint64_t* seeds, size_t walks, size_t chains,
               size_t draws, double level, double* peaks, const Job& job)

constexpr size_t kNestedFigures = 5;

// out: (view, kNestedFigures, variable), as `Figures` in nested.cpp. The one view is the raw draws
// or, if `ranked`, the two are normal scores of the split draws and of their folded values.
MIXWELL_WIDE_KERNEL(nested_figures, const DrawsView& view, const int64_t* superchain_of,
                    size_t superchains, bool ranked, double* out, const Job& job)

}  // namespace mixwell
