// The shape k of a generalised Pareto distribution fitted to a tail (Zhang and Stephens 2009).
#pragma once

#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {

enum class Tail { kLeft, kRight, kBoth };

struct ParetoLaw {
  double shape, scale;
};

class ParetoFit {
 public:
  // The tail length follows from `tail_ess` as in Vehtari et al. (2024). NaN if there is no fit.
  // With a positive `floor`, a tail that a rough fit puts far below it counts as having none.
  double shape(const Sorted& sorted, Tail tail, double tail_ess, double floor);

  static constexpr size_t kPadding = 16;

  // `excesses` ascend to a positive value. It rescales them, and writes kPadding zeros beyond them.
  // The shape is infinite where ties leave the grid without a scale.
  ParetoLaw fit(double* excesses, size_t length);

  // The excess that gives the grid its scale.
  static size_t quartile_index(size_t length) { return (length + 2) / 4 - 1; }

 private:
  double shape_of_side(const Sorted& sorted, Tail side, size_t length, double floor);

  Buffer<double> excesses_, thetas_, figures_;
};

}  // namespace mixwell::MIXWELL_ISA
