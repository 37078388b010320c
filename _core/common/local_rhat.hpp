// The local R-hat of Moins et al. (2025), by one scan over the sorted draws.
#pragma once

#include <cmath>

#include "common/chains.hpp"
#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {

// With c the chains' counts at or below a point, T their sum and S the number of draws, the
// `imbalance` is m * sum(c^2) - T^2 and `spread` is T * (S - T). Both are exact.
inline double local_rhat_of(int64_t imbalance, int64_t spread) {
  return imbalance == 0 ? 1 : std::sqrt(static_cast<double>(spread) / (spread - imbalance));
}

struct LocalRhatPeak {
  double rhat;
  // The smallest draw at which the peak is reached.
  double position;
  // The draws at or below it.
  size_t count;
};

class LocalRhatScan {
 public:
  // R-hat-infinity. `sorted.order` indexes `chains` chains of two or more draws, end to end.
  LocalRhatPeak peak(const Sorted& sorted, size_t chains);

  // Each chain's count among the lowest `count` draws of the variable last scanned.
  const uint32_t* counts_among(const Sorted& sorted, size_t count);

 private:
  struct Best {
    double share;
    int64_t imbalance, taken;
  };

  void count_stretches(const Sorted& sorted);
  double bound_stretches(const Sorted& sorted);
  uint32_t* counts_before(size_t stretch);
  void scan(const Sorted& sorted, size_t stretch, int64_t end, Best& best);
  Best scan_small(const Sorted& sorted) const;

  size_t chains_ = 0, stretches_ = 0, pitch_ = 0;
  ChainOfIndex chain_of_{2};
  // Row c holds how many draws before each stretch belong to the chains before c.
  Buffer<uint32_t> earlier_;
  // The share at each stretch's end, and the most that it can reach within.
  Buffer<float> shares_, ceilings_;
  Buffer<uint32_t> counts_;
};

}  // namespace mixwell::MIXWELL_ISA
