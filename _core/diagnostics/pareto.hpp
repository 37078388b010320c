// The shape k of a generalised Pareto distribution fitted to a tail (Zhang and Stephens 2009).
#pragma once

#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {

enum class Tail { kLeft, kRight, kBoth };

class ParetoFit {
 public:
  // The tail length follows from `tail_ess` as in Vehtari et al. (2024). NaN if there is no fit.
  double shape(const Sorted& sorted, Tail tail, double tail_ess);

 private:
  double shape_of_side(const Sorted& sorted, Tail side, size_t length);
  double mean_log(double theta, size_t length) const;

  Buffer<double> excesses_, thetas_, log_likelihoods_;
};

}  // namespace mixwell::MIXWELL_ISA
