// The moments behind the potential scale reduction factor of Brooks and Gelman (1998).
#include "classic/kernels.hpp"
#include "common/chains.hpp"
#include "common/gather.hpp"
#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Logs are of the ratio to the first draw, so that a large offset costs no digits.
void unconstrain(double* values, size_t count, const Range& range) {
  if (!(range.low > 0)) return;
  const double first = values[0];
  for (size_t i = 0; i < count; ++i) {
    const double x = values[i];
    if (range.high < 1) {
      values[i] = std::log(x / (1 - x));
    } else if (range.high < 2 * range.low) {
      values[i] = std::log1p((x - first) / first);
    } else {
      values[i] = std::log(x);
    }
  }
}

void shrink_factor_terms(const CentredChains& chains, double* result) {
  const ChainMoments& moments = chains.moments();
  const double m = moments.chains, n = moments.length, shrinkage = (n - 1) / n;
  const double within = moments.within / shrinkage, inflation = 1 + 1 / m;
  // Everything is in units of W, since its square could underflow.
  const double between = inflation * moments.between / within;
  double spread = 0, covariance = 0;
  for (size_t chain = 0; chain < moments.chains; ++chain) {
    const double excess = chains.sum_of_squares(chain) / (n - 1) / within - 1;
    const double offset = chains.mean(chain) - moments.mean;
    spread += excess * excess / (m * (m - 1));
    covariance += excess * (offset * offset / within) / (m * (m - 1));
  }
  const double pooled = shrinkage + between;
  const double pooled_variance = shrinkage * shrinkage * spread + 2 * between * between / (m - 1) +
                                 2 * shrinkage * inflation * covariance;
  const double freedom = 2 * pooled * pooled / pooled_variance;
  result[0] = between;
  result[1] = pooled_variance > 0 && freedom < kInfinity ? (freedom + 3) / (freedom + 1) : 1;
  result[2] = 2 / spread;
}

}  // namespace

void gelman_rubin(const DrawsView& view, const Window* windows, size_t window_count, bool transform,
                  double* out, const Job& job) {
  const size_t size = view.chains * view.draws;
  for_each_variable(view, job, [&] {
    return [&, chains = CentredChains()](size_t variable, double* draws) mutable {
      double* results = out + variable * window_count * 3;
      Range range = range_of(draws, size);
      if (!range.is_finite) {
        for (size_t i = 0; i < window_count * 3; ++i) results[i] = kNaN;
        return;
      }
      if (transform) {
        unconstrain(draws, size, range);
        range = range_of(draws, size);
      }
      ChainLayout layout = ChainLayout::whole(view.chains, view.draws);
      for (size_t i = 0; i < window_count; ++i) {
        if (size > 100'000) checkpoint();
        layout.length = windows[i].end - windows[i].begin;
        chains.load(draws + windows[i].begin, layout, range.unit_scale());
        shrink_factor_terms(chains, results + 3 * i);
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
