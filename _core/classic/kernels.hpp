// The classic diagnostics, as the bindings call them. Outputs are C-ordered and owned by the
// caller. Whatever involves a non-finite chain is NaN.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// The draws begin ... end - 1 of every chain.
struct Window {
  int64_t begin, end;
};

// out: (variable, window, 3): the between-chain term of V / W, the correction for the degrees of
// freedom of V, and the degrees of freedom of W. `transform` takes logits or logs where it can.
MIXWELL_KERNEL(gelman_rubin, const DrawsView& view, const Window* windows, size_t window_count,
               bool transform, double* out, const Job& job)

// out: (variable, chain, 3): the root of the spectral density at zero, the effective sample size
// and the order of the autoregression.
MIXWELL_KERNEL(spectrum_at_zero, const DrawsView& view, double* out, const Job& job)

// out: (variable, chain, pair): z for the difference in mean between windows 2i and 2i + 1.
MIXWELL_KERNEL(geweke, const DrawsView& view, const Window* windows, size_t pair_count, double* out,
               const Job& job)

// out: (variable, chain, 4): the first Cramer-von Mises statistic below `critical`, or the last
// one tried; then, on a pass, the draws dropped and the mean and standard error of the rest.
MIXWELL_KERNEL(heidelberger_welch, const DrawsView& view, double critical, double* out,
               const Job& job)

// out: (variable, chain, 3): the thinning at which 1[x <= quantile] looks like a Markov chain, and
// that chain's probabilities of going from 0 to 1 and from 1 to 0.
MIXWELL_KERNEL(raftery_lewis, const DrawsView& view, double probability, double* out,
               const Job& job)

// out: (variable): the lag at which Geyer's sequence ends, for the draws split or whole.
MIXWELL_KERNEL(correlation_lags, const DrawsView& view, bool split, double* out, const Job& job)

// out: (variable, chain, 3): the sd, then the bias constant and the asymptotic variance of batch
// means under a fitted autoregression, both over the variance of one draw.
MIXWELL_KERNEL(batch_pilot, const DrawsView& view, size_t max_order, double* out, const Job& job)

// sizes: (variable, 2). out: (variable, 4): the mean, the sd, and the autocorrelation time by
// batches of each size.
MIXWELL_KERNEL(batch_means, const DrawsView& view, const int64_t* sizes, bool overlapping,
               double* out, const Job& job)

// out: (variable, chain): how many batches of `size` draws MSER drops.
MIXWELL_KERNEL(mser, const DrawsView& view, size_t size, double* out, const Job& job)

// out: (variable, chain, point): each chain's kernel density estimate. NaN for a constant chain.
MIXWELL_KERNEL(chain_densities, const DrawsView& view, const double* points, size_t count,
               double* out, const Job& job)

// out: (variable, chain): the Hellinger distance to the farthest other chain.
MIXWELL_KERNEL(hellinger_between, const DrawsView& view, double* out, const Job& job)

// out: (variable, chain, batches - 1): the Hellinger distance from each batch to the next.
MIXWELL_KERNEL(hellinger_along, const DrawsView& view, size_t batches, double* out, const Job& job)

// An equal mixture of spherical normal distributions.
struct Mixture {
  const double* centres;  // (dimension, component)
  const double* widths;   // (component)
  size_t components, dimensions;
};

// points: (point, dimension). out: (point).
MIXWELL_KERNEL(mixture_log_density, const Mixture& mixture, const double* points, size_t count,
               double* out, const Job& job)

}  // namespace mixwell
