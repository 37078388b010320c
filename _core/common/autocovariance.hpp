// Autocovariances with divisor n: by direct sums while few lags are needed, then by FFT.
#pragma once

#include "common/chains.hpp"
#include "common/fft.hpp"

namespace mixwell::MIXWELL_ISA {

// The mean over chains, computed only as far as it is read. Each value depends on the data
// alone, not on which lags were asked for before.
class MeanAutocovariance {
 public:
  void load(const double* values, const ChainLayout& layout, double scale) {
    chains_.load(values, layout, scale);
    known_ = 0;
    fft_bits_ = 0;
  }

  const CentredChains& chains() const { return chains_; }
  const ChainMoments& moments() const { return chains_.moments(); }

  double at(size_t lag) {
    while (lag >= known_) extend();
    return values_[lag];
  }

 private:
  void extend();
  void sum_directly(size_t first_lag, double* totals) const;
  double lags_expected() const;
  void choose_method();
  void transform(int bits);
  double from_spectrum(size_t lag) const;

  CentredChains chains_;
  Fft fft_;
  Buffer<double> values_;
  Buffer<ComplexQuad> work_, spectrum_;
  size_t known_ = 0;
  // Zero while lags are summed directly.
  int fft_bits_ = 0;
};

// Each chain's own autocovariances.
class ChainAutocovariance {
 public:
  // Row t, for t < lags <= length, holds lag t of the four chains of a group. The rows last until
  // the next call.
  const Quad* of_group(const CentredChains& chains, size_t group, size_t lags);

 private:
  Fft fft_;
  Buffer<Quad> rows_;
  Buffer<ComplexQuad> work_, power_;
};

}  // namespace mixwell::MIXWELL_ISA
