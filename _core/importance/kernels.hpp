// Importance sampling, as the bindings call it. Arrays are C-ordered and owned by the caller.
#pragma once

#include "diagnostics/kernels.hpp"

namespace mixwell {

// What sets the number of draws that are smoothed.
struct TailRule {
  // (variable): the ESS over the number of draws. NaN asks for an estimate, which replaces it.
  double* efficiencies;
  // Zero for the length that follows from the efficiency.
  size_t length;
};

// The variables are log importance ratios, or with `negated` their negatives. log_weights:
// (variable, chain, draw). out: (3, variable): Pareto k, the ESS of the weights, and whether the
// first quarter of the tail is tied. Ratios of NaN or +infinity, or all -infinity, give NaN.
MIXWELL_WIDE_KERNEL(psis, const DrawsView& view, bool negated, TailRule rule, double* log_weights,
                    double* out, const Job& job)

// The variables are pointwise log likelihoods. out: (5, variable): elpd, its MCSE, the effective
// number of parameters, Pareto k and the ESS of the weights. NaN unless every draw is finite.
MIXWELL_WIDE_KERNEL(leave_one_out, const DrawsView& view, TailRule rule, double* out,
                    const Job& job)

// out: (variable): the log of the sum of the exponentials. NaN unless every draw is finite.
MIXWELL_WIDE_KERNEL(log_sum_exp, const DrawsView& view, double* out, const Job& job)

// weights: (chain, draw), finite, and at most 1 with one equal to 1. out: (request, variable).
// The names are those of `compute_statistics` that weights can change. NaN unless finite.
MIXWELL_WIDE_KERNEL(weighted_statistics, const DrawsView& view, const double* weights,
                    const Request* requests, size_t request_count, double* out, const Job& job)

}  // namespace mixwell
