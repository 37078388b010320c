// Autocovariances with divisor n: by direct sums while few lags are needed, then by FFT.
#pragma once

#include "common/chains.hpp"
#include "common/chains_in_lanes.hpp"
#include "common/fft.hpp"
#include "common/moments.hpp"

namespace mixwell::MIXWELL_ISA {

// The mean over chains, computed only as far as it is read. Each value depends on the data
// alone, not on which lags were asked for before.
class MeanAutocovariance {
 public:
  // Takes `values` times `scale`, as `moments_of` does, and means relative to the first value.
  // Reads up to 8 doubles beyond the last chain.
  void load(const double* values, const ChainLayout& layout, double scale);

  // Room for values that are then loaded in place, which spares the cache a second copy.
  double* staging(const ChainLayout& layout);

  // Says, right after `load`, that sequences will mostly be read within chains, where they end
  // sooner. It sways only the choice of method.
  void expect_within() { between_ = 0; }

  const ChainMoments& moments() const { return moments_; }
  // Of the scaled values at draws `begin` ... `begin + count - 1` of a chain.
  double stretch_mean(size_t chain, size_t begin, size_t count) const;

  // Makes `lag` known, and returns the first that is not.
  size_t learn(size_t lag) {
    while (lag >= known_) extend();
    return known_;
  }

  // The sum at a known, even `lag` and the next, which costs as little as either alone.
  double pair_at(size_t lag) const {
    return lag < summed_ ? pairs_[lag / 2] : transformed_[lag] + transformed_[lag + 1];
  }

  double at(size_t lag) { return lag < summed_ ? sum_lag(lag) : transformed_[lag]; }

 private:
  const double* chain(size_t index) const;
  ChainsInLanes lanes(size_t group) const;
  void load_along(const double* values, const ChainLayout& layout, double scale, bool is_staged);
  void load_across(const double* values, const ChainLayout& layout, double scale, bool is_staged);
  void extend();
  template <class Sum>
  Octet average(Sum sum);
  template <size_t kLags>
  void sum_pairs();
  double sum_lag(size_t lag);
  double lags_expected() const;
  void transform(size_t lags);

  ChainMoments moments_{};
  double origin_ = 0;
  // The variance between chains, as far as it lengthens the sequences that will be read.
  double between_ = 0;
  // Each chain minus its mean: between zeros or, if `is_across_`, as ChainsInLanes.
  RawBuffer<double> centred_;
  bool is_across_ = false;
  Buffer<double> means_, squares_;
  RawBuffer<double> pairs_, transformed_;
  Buffer<double> pieces_sums_;
  Fft fft_;
  // The first `summed_` of the known lags came from direct sums.
  size_t known_ = 0, summed_ = 0;
  // Where the latest sequence ended, as a guess for the next.
  size_t last_lag_ = 0;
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
  Buffer<double> chain_, lags_;
};

}  // namespace mixwell::MIXWELL_ISA
