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

// out: (request, variable).
MIXWELL_KERNEL(compute_statistics, const DrawsView& view, const Request* requests,
               size_t request_count, double* out, const Job& job)

// ranks, out: (variable, per_variable). Ranks count from 0; NaN for non-finite draws.
MIXWELL_KERNEL(order_statistics, const DrawsView& view, const int64_t* ranks, size_t per_variable,
               double* out, const Job& job)

// out: (variable, chain, draw).
MIXWELL_KERNEL(rank_normalize, const DrawsView& view, bool folded, double* out, const Job& job)

// out: (variable, chain, lag). `normalised` divides by lag 0.
MIXWELL_KERNEL(autocovariance, const DrawsView& view, size_t lags, bool normalised, double* out,
               const Job& job)

// out: (variable, chain, 4): the standard deviation of one draw, then the autocorrelation time by
// the initial positive, monotone and convex sequences.
MIXWELL_KERNEL(initial_sequences, const DrawsView& view, double* out, const Job& job)

}  // namespace mixwell
