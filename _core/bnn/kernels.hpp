// Diagnostics of neural networks, as the bindings call them.
// Arrays are C-ordered and owned by the caller.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// R-hat of chains cut into `pieces`, which divides the draws. out: (chain, variable) if
// `chainwise`, and otherwise (variable).
MIXWELL_KERNEL(piece_rhat, const DrawsView& view, size_t pieces, bool ranked, bool chainwise,
               double* out, const Job& job)

// out: (2, variable): the variance of the chain means and the mean chain variance, both with ddof
// 0.
MIXWELL_KERNEL(variance_parts, const DrawsView& view, double* out, const Job& job)

// The variables are log densities of test points. Adds them to totals (4, chain, draw): the log of
// the chain's density summed up to that draw; the same pooled with earlier chains; the log
// density; and, in log space, the density.
MIXWELL_KERNEL(add_predictive, const DrawsView& view, double* totals, const Job& job)

}  // namespace mixwell
