// The 0/1 series 1[x <= cut], or that of a range of ranks, as bit sets: a lag is a shift, an AND
// and a bit count.
#pragma once

#include "common/autocovariance.hpp"
#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {

// Offers `moments`, `learn`, `pair_at` and `at` like MeanAutocovariance, for the indicator or its
// complement.
class IndicatorAutocovariance {
 public:
  // Reads up to 8 doubles beyond the last chain. If very many lags are then read, the series is
  // loaded into `spare`.
  void load(const double* values, const ChainLayout& layout, double cut, MeanAutocovariance& spare);
  // The same for the draws at ranks `begin` to `end` - 1, in a time that follows their number.
  void load(const Sorted& sorted, size_t begin, size_t end, const ChainLayout& layout,
            MeanAutocovariance& spare);

  const ChainMoments& moments() const { return moments_; }
  bool has_used_spare() const { return is_expanded_; }

  size_t learn(size_t lag) {
    while (lag >= known_ && !is_expanded_) extend();
    return lag < known_ ? known_ : spare_->learn(lag);
  }

  double pair_at(size_t lag) const {
    return lag < known_ ? values_[lag] + values_[lag + 1] : spare_->pair_at(lag);
  }

  double at(size_t lag) const { return lag < known_ ? values_[lag] : spare_->at(lag); }

 private:
  // 56 bits of a chain, so that one load from any byte covers eight shifts of them.
  struct Piece {
    uint64_t bits;
    // Of its first byte, from that of the first chain and from that of its own.
    uint64_t offset : 36, byte : 28;
  };

  uint8_t* bytes_of(size_t chain) { return &bits_[kMargin + chain * pitch_]; }
  void take_marks(const ChainLayout& layout, MeanAutocovariance& spare);
  void complement();
  void summarise();
  void extend();
  void expand();

  static constexpr size_t kMargin = 8;

  ChainMoments moments_{};
  // One bit for each draw of the variable.
  Buffer<uint64_t> marks_;
  // Each chain lies between margins of zeros.
  Buffer<uint8_t> bits_;
  size_t pitch_ = 0;
  Buffer<uint64_t> counts_;
  // Those that are not empty, in order of their place in the chain.
  RawBuffer<Piece> pieces_;
  size_t piece_count_ = 0;
  uint64_t squared_counts_ = 0, edge_sum_ = 0;
  // In the cycles of Fft::price.
  double budget_ = 0;
  RawBuffer<double> values_;
  size_t known_ = 0;
  MeanAutocovariance* spare_ = nullptr;
  bool is_expanded_ = false;
};

// The same for many short chains. Each draw has a bit set over the chains, and all lags follow from
// the number of chains that each two draws have in common.
class ShortIndicator {
 public:
  static bool suits(const ChainLayout& layout) {
    return layout.length <= kMaxLength && layout.count >= 8 * layout.length;
  }

  void load(const Sorted& sorted, size_t begin, size_t end, const ChainLayout& layout);

  const ChainMoments& moments() const { return moments_; }
  size_t learn(size_t) const { return kMaxLength; }
  double pair_at(size_t lag) const { return values_[lag] + values_[lag + 1]; }
  double at(size_t lag) const { return values_[lag]; }

 private:
  static constexpr size_t kMaxLength = 32;

  ChainMoments moments_{};
  RawBuffer<uint64_t> sets_;
  double values_[kMaxLength] = {};
};

}  // namespace mixwell::MIXWELL_ISA
