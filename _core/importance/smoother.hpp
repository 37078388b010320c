// Pareto smoothing of importance ratios (Vehtari, Simpson, Gelman, Yao and Gabry 2024).
#pragma once

#include "diagnostics/pareto.hpp"

namespace mixwell::MIXWELL_ISA {

struct Smoothed {
  double shape;
  // The draws whose ratios were replaced, by ascending ratio. None if there was no fit.
  const uint32_t* tail;
  // Their raw log ratios, and their smoothed ratios.
  const double *log_ratios, *ratios;
  size_t tail_length;
  bool is_quartile_tied;
};

// One per thread, for `size` draws. A result lasts until the next call.
class Smoother {
 public:
  explicit Smoother(size_t size) : size_(size), chosen_(size), candidates_(size), kept_(size) {}

  size_t tail_length(double efficiency) const {
    return std::ceil(min(0.2 * size_, 3 * std::sqrt(size_ / efficiency)));
  }

  // Smooths `ratios`, which are the exponentials of `log_ratios` over the largest of them.
  // The shape is infinite if the tail is too short or too tied to fit.
  Smoothed smooth(const double* log_ratios, double* ratios, size_t length);

 private:
  // The `count` largest values, with their indices.
  Sorted largest(const double* values, size_t count);
  double threshold_below(const double* values, size_t count);
  // The logs of count - 1/2, count - 3/2, and so on down to 1/2.
  const double* half_integer_logs(size_t count);

  const size_t size_;
  Buffer<double> chosen_, excesses_, logs_;
  Buffer<uint32_t> candidates_, kept_;
  size_t known_logs_ = 0;
  Sorter sorter_;
  ParetoFit pareto_;
};

}  // namespace mixwell::MIXWELL_ISA
