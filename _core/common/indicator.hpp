// The 0/1 series 1[lower < x <= upper] as bit sets: a lag is a shift, an AND and a bit count.
#pragma once

#include "common/autocovariance.hpp"

namespace mixwell::MIXWELL_ISA {

// Offers `moments` and `at` like MeanAutocovariance, for the indicator or its complement.
class IndicatorAutocovariance {
 public:
  // Reads up to 8 doubles beyond the last chain.
  void load(const double* values, const ChainLayout& layout, double lower, double upper);

  const ChainMoments& moments() const { return moments_; }

  // How many of the chain's draws are on the rarer side of the indicator.
  size_t rare_count(size_t chain) const { return counts_[chain]; }

  double at(size_t lag) {
    while (lag >= known_ && !is_expanded_) extend();
    return lag < known_ ? values_[lag] : expanded_.at(lag);
  }

 private:
  // 56 bits of a chain, so that one load from any byte covers eight shifts of them.
  struct Piece {
    uint64_t bits;
    const uint8_t* source;
  };

  uint8_t* bits_of(size_t chain) { return &bits_[kMargin + chain * pitch_]; }
  void complement();
  void summarise();
  void extend();
  void expand();

  static constexpr size_t kMargin = 8;

  ChainMoments moments_{};
  // Each chain is followed by as many zeros, so that no lag reaches the next one.
  Buffer<uint8_t> bits_;
  size_t pitch_ = 0;
  Buffer<uint64_t> counts_;
  Buffer<Piece> pieces_;
  size_t piece_count_ = 0;
  uint64_t squared_counts_ = 0, edge_sum_ = 0;
  Buffer<double> values_, zeros_and_ones_;
  size_t known_ = 0;
  MeanAutocovariance expanded_;
  bool is_expanded_ = false;
};

}  // namespace mixwell::MIXWELL_ISA
