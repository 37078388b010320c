// Sums of lagged products by a power-of-two FFT.
#pragma once

#include "common/buffer.hpp"

namespace mixwell::MIXWELL_ISA {

template <class Real>
struct Complex {
  Real re, im;
};

// `count` series, `pitch` apart. Each is followed by zeros up to a multiple of 8.
struct PaddedSeries {
  const double* values;
  size_t count, length, pitch;
};

class Fft {
 public:
  // The least size whose circular products do not wrap around below `lags`.
  static size_t size_for(size_t length, size_t lags) {
    return max(next_power_of_two(lags + max(length, lags)), size_t{256});
  }

  // The lags that a transform of `size` gives.
  static size_t reach(size_t length, size_t size) { return min(size - length, size / 2); }

  // About how many cycles `count` series take.
  static double price(size_t count, size_t size) {
    return 0.25 * size * ceil_log2(size) * (divide_up(count, 2) + 1);
  }

  // Writes `factor` times the sum over series and t of x[t] x[t + lag] to `sums[lag]`, for lags
  // from `begin` to `end` - 1. Both are multiples of 8, and `end` is at most `size` / 2.
  void sum_lag_products(const PaddedSeries& series, size_t size, double factor, size_t begin,
                        size_t end, double* sums);

 private:
  void prepare(size_t size);

  // Roots of unity in bit-reversed order, which makes the table of a smaller size a prefix. The
  // leaves need every fourth of a longer table.
  Buffer<double> roots_re_, roots_im_, leaf_roots_re_, leaf_roots_im_;
  size_t prepared_size_ = 0;
  RawBuffer<Complex<Doubles>> work_;
  RawBuffer<Doubles> power_;
};

}  // namespace mixwell::MIXWELL_ISA
