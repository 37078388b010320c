// Pareto smoothing of importance ratios (Vehtari, Simpson, Gelman, Yao and Gabry 2024).
#pragma once

#include "diagnostics/pareto.hpp"

namespace mixwell::MIXWELL_ISA {

struct Smoothed {
  // Each draw's ratio, over the largest raw one. The caller may overwrite them.
  double* ratios;
  double total, shape;
  // The draws whose ratios were replaced, by ascending ratio. None if there was no fit.
  const uint32_t* tail;
  size_t tail_length;
  bool is_quartile_tied;
};

// One per thread, for `size` draws. A result lasts until the next call.
class Smoother {
 public:
  explicit Smoother(size_t size) : size_(size), ratios_(size), candidates_(size) {}

  size_t tail_length(double efficiency) const {
    return std::ceil(min(0.2 * size_, 3 * std::sqrt(size_ / efficiency)));
  }

  // `peak` is the largest of `log_ratios`, and finite. Others may be minus infinity.
  // The shape is infinite if the tail is too short or too tied to fit.
  Smoothed smooth(const double* log_ratios, double peak, size_t length);

 private:
  // The `count` largest values, with their indices.
  Sorted largest(const double* values, size_t count);
  double threshold_below(const double* values, size_t count);
  // The logs of 1/2, 3/2, and so on.
  const double* half_integer_logs(size_t count);

  const size_t size_;
  Buffer<double> ratios_, chosen_, excesses_, logs_;
  Buffer<uint32_t> candidates_;
  size_t known_logs_ = 0;
  Sorter sorter_;
  ParetoFit pareto_;
};

}  // namespace mixwell::MIXWELL_ISA
