// Yule-Walker fits of rising order, by the Levinson-Durbin recursion.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

// Above 10 log10(n) for any chain.
constexpr size_t kMaxOrder = 96;

// The highest order that R's `ar` tries.
size_t highest_order(size_t length);

class Autoregression {
 public:
  // Starts at order 0. `autocovariances` must reach the highest order that is asked for.
  explicit Autoregression(const double* autocovariances)
      : autocovariances_(autocovariances), innovation_variance_(autocovariances[0]) {}

  size_t order() const { return order_; }
  double coefficient(size_t lag) const { return coefficients_[lag]; }
  double innovation_variance() const { return innovation_variance_; }

  double next_partial_correlation() const;
  void raise_order(double partial_correlation);

  // One minus the sum of the coefficients.
  double mean_reversion() const;
  // For a chain of `length` draws.
  double density_at_zero(size_t length) const;

 private:
  const double* autocovariances_;
  double innovation_variance_;
  size_t order_ = 0;
  double coefficients_[kMaxOrder + 1];
};

}  // namespace mixwell::MIXWELL_ISA
