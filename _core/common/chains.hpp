// Where the chains of one variable lie, and their means and variances.
#pragma once

#include "common/buffer.hpp"

namespace mixwell::MIXWELL_ISA {

// A gathered variable: whole chains, end to end.
struct Chains {
  const double* values;
  size_t count, draws;

  const double* operator[](size_t chain) const { return values + chain * draws; }
  size_t size() const { return count * draws; }
};

// Finds the chain of a draw from its index, in a way that loops can vectorise.
class ChainOfIndex {
 public:
  // Half of `draws` gives half chains. The excess keeps rounding from putting a chain's first draw
  // into the one before.
  explicit ChainOfIndex(double draws) : chains_per_draw_((1 + 0x1p-40) / draws) {}

  int32_t operator()(int32_t index) const { return index * chains_per_draw_; }

 private:
  double chains_per_draw_;
};

// `count` chains of `length` draws within a gathered variable.
struct ChainLayout {
  size_t count, length;
  // Chains come in pairs, so that one layout describes whole chains and halves alike.
  size_t pair_stride, second_offset;

  static ChainLayout whole(size_t chains, size_t draws) {
    return {chains, draws, 2 * draws, draws};
  }

  // An odd number of draws leaves the middle one out.
  static ChainLayout halves(size_t chains, size_t draws) {
    return {2 * chains, draws / 2, draws, draws - draws / 2};
  }

  size_t start(size_t chain) const { return chain / 2 * pair_stride + chain % 2 * second_offset; }
};

struct ChainMoments {
  size_t chains, length;
  double mean;
  // The mean of the chains' variances, each with divisor `length`.
  double within;
  // The variance of the chain means, with divisor `chains` - 1. Zero for one chain.
  double between;
};

// Each chain minus its mean, stored with four chains in the four lanes of a Quad, so that sums over
// draws need no shuffles and short chains waste no lanes.
class CentredChains {
 public:
  // Zero rows after each group, which let lag sums run past the end.
  static constexpr size_t kPadding = 8;

  // Takes `values` times `scale` (see Range::unit_scale). Means are relative to the first value,
  // which keeps a large offset from costing digits. A constant chain gets exact zeros.
  void load(const double* values, const ChainLayout& layout, double scale);

  const ChainMoments& moments() const { return moments_; }
  double mean(size_t chain) const { return means_[chain / kLanes][chain % kLanes]; }
  double sum_of_squares(size_t chain) const { return squares_[chain / kLanes][chain % kLanes]; }

  size_t groups() const { return divide_up(moments_.chains, kLanes); }
  // Row t holds draw t of chains 4 * index ... 4 * index + 3. Lanes without a chain are zero.
  const Quad* group(size_t index) const { return &rows_[index * (moments_.length + kPadding)]; }

 private:
  void load_group(size_t index, const double* values, const ChainLayout& layout, double scale);

  ChainMoments moments_{};
  Buffer<Quad> rows_, means_, squares_;
};

}  // namespace mixwell::MIXWELL_ISA
