#include "common/local_rhat.hpp"

namespace mixwell::MIXWELL_ISA {

// R-hat rises with imbalance / spread. Each stretch of draws first finds only its largest
// imbalance, and is examined draw by draw if that could beat the best share so far.
LocalRhatPeak LocalRhatScan::peak(const Sorted& sorted, size_t chains) {
  constexpr int64_t kStretch = 32;
  const int64_t size = sorted.count, gain_step = 2 * chains;
  const ChainOfIndex chain_of(size / chains);
  const auto spread_at = [=](int64_t taken) { return taken * (size - taken); };
  // What the next draw of each chain adds to m * sum(c^2).
  int64_t* gains = gains_.reserve(chains);
  for (size_t chain = 0; chain < chains; ++chain) gains[chain] = chains;

  int64_t imbalance = 0, best_imbalance = 0, best_taken = 1;
  double best_share = 0;
  for (int64_t begin = 0; begin < size - 1; begin += kStretch) {
    const int64_t length = min(kStretch, size - 1 - begin);
    int64_t imbalances[kStretch], largest = 0;
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) {
      int64_t& gain = gains[chain_of(sorted.order[begin + i])];
      imbalance += gain - (2 * (begin + i) + 1);
      gain += gain_step;
      imbalances[i] = imbalance;
      largest = max(largest, imbalance);
    }
    const double bar = 0.999999 * best_share * min(spread_at(begin + 1), spread_at(begin + length));
    if (largest <= bar) continue;

    for (int64_t i = 0; i < length; ++i) {
      const int64_t taken = begin + i + 1;
      const double share = static_cast<double>(imbalances[i]) / spread_at(taken);
      // Only the last of a run of ties is a point of the curve.
      if (share > best_share && sorted.values[taken - 1] != sorted.values[taken]) {
        best_share = share;
        best_imbalance = imbalances[i];
        best_taken = taken;
      }
    }
  }
  return {local_rhat_of(best_imbalance, spread_at(best_taken)), sorted.values[best_taken - 1]};
}

}  // namespace mixwell::MIXWELL_ISA
