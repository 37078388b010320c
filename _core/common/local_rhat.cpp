// R-hat rises with the share imbalance / spread. With few chains, counting each chain's draws in
// short stretches is quick, and shows that most stretches cannot hold the peak.
#include "common/local_rhat.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr int64_t kStretch = 32;
constexpr size_t kMaxChainsToPrune = 16;
// Keeps rounding from pruning the peak itself.
constexpr double kSlack = 0.999999;

int64_t spread_at(const Sorted& sorted, int64_t taken) { return taken * (sorted.count - taken); }

// Only the last of a run of ties is a point of the curve.
bool is_point(const Sorted& sorted, int64_t taken) {
  return sorted.values[taken - 1] != sorted.values[taken];
}

int64_t imbalance_of(const uint32_t* counts, size_t chains, int64_t taken) {
  int64_t squares = 0;
  for (size_t chain = 0; chain < chains; ++chain) squares += int64_t{counts[chain]} * counts[chain];
  return chains * squares - taken * taken;
}

// No order of the draws between two sets of counts can raise the imbalance above this.
int64_t imbalance_ceiling(const uint32_t* before, const uint32_t* after, int64_t chains,
                          int64_t taken) {
  int64_t ceiling = -taken * taken;
  for (int64_t chain = 0; chain < chains; ++chain) {
    const int64_t count = before[chain], added = after[chain] - count;
    const int64_t rise = added * (2 * (chains * count - taken) + (chains - 1) * added);
    ceiling += chains * count * count + max<int64_t>(rise, 0);
  }
  return ceiling;
}

}  // namespace

// Returns the largest share at the end of a stretch, which the peak must at least equal.
double LocalRhatScan::count_stretches(const Sorted& sorted, size_t chains) {
  const int32_t draws = sorted.count / chains;
  uint32_t* counts = counts_.data();
  double best_share = 0;
  for (size_t end = kStretch; end < sorted.count; end += kStretch, counts += chains) {
    const uint32_t* order = sorted.order + end - kStretch;
    uint32_t in_earlier_chains = 0;
    for (size_t chain = 0; chain + 1 < chains; ++chain) {
      const int32_t limit = (chain + 1) * draws;
      uint32_t so_far = 0;
#pragma GCC unroll 8
      for (int64_t i = 0; i < kStretch; i += kIntsPerVector) {
        so_far += __builtin_popcount(lane_bits(load<Ints>(order + i) < limit));
      }
      counts[chains + chain] = counts[chain] + so_far - in_earlier_chains;
      in_earlier_chains = so_far;
    }
    counts[2 * chains - 1] = counts[chains - 1] + kStretch - in_earlier_chains;
    const double imbalance = imbalance_of(counts + chains, chains, end);
    if (is_point(sorted, end)) best_share = max(best_share, imbalance / spread_at(sorted, end));
  }
  return best_share;
}

// Visits the points after `begin` draws up to `end`, starting from the chains' `counts`.
void LocalRhatScan::scan(const Sorted& sorted, size_t chains, const uint32_t* counts, int64_t begin,
                         int64_t end, Best& best) {
  const ChainOfIndex chain_of(sorted.count / chains);
  // What the next draw of each chain adds to m * sum(c^2).
  int64_t* gains = gains_.data();
  for (size_t chain = 0; chain < chains; ++chain)
    gains[chain] = chains * (2 * size_t{counts[chain]} + 1);
  int64_t imbalance = imbalance_of(counts, chains, begin);
  Best found = best;
  for_each_index(sorted.order, begin, end, [&](int64_t rank, uint32_t index) {
    const int64_t taken = rank + 1;
    int64_t& gain = gains[chain_of(index)];
    imbalance += gain - (2 * taken - 1);
    gain += 2 * chains;
    const double spread = spread_at(sorted, taken);
    if (imbalance > found.share * spread && is_point(sorted, taken)) {
      found = {imbalance / spread, imbalance, taken};
    }
  });
  best = found;
}

LocalRhatPeak LocalRhatScan::peak(const Sorted& sorted, size_t chains) {
  const int64_t last = sorted.count - 1;
  const int64_t stretches = chains <= kMaxChainsToPrune ? last / kStretch : 0;
  uint32_t* counts = counts_.reserve((stretches + 1) * chains);
  std::memset(counts, 0, chains * sizeof(uint32_t));
  gains_.reserve(chains);

  Best best{stretches > 0 ? kSlack * count_stretches(sorted, chains) : 0, 0, 1};
  for (int64_t begin = 0; begin < stretches * kStretch; begin += kStretch, counts += chains) {
    const int64_t end = begin + kStretch;
    const double bar = best.share * min(spread_at(sorted, begin + 1), spread_at(sorted, end));
    if (imbalance_ceiling(counts, counts + chains, chains, begin) > kSlack * bar &&
        sorted.values[begin] != sorted.values[end]) {
      scan(sorted, chains, counts, begin, end, best);
    }
  }
  scan(sorted, chains, counts, stretches * kStretch, last, best);
  return {local_rhat_of(best.imbalance, spread_at(sorted, best.taken)),
          sorted.values[best.taken - 1], static_cast<size_t>(best.taken)};
}

const uint32_t* LocalRhatScan::counts_at_peak(const Sorted& sorted, size_t chains, size_t count) {
  const size_t stretch = chains <= kMaxChainsToPrune ? count / kStretch : 0;
  uint32_t* counts = peak_counts_.reserve(chains);
  std::memcpy(counts, &counts_[stretch * chains], chains * sizeof(uint32_t));
  const ChainOfIndex chain_of(sorted.count / chains);
  for (size_t rank = stretch * kStretch; rank < count; ++rank)
    ++counts[chain_of(sorted.order[rank])];
  return counts;
}

}  // namespace mixwell::MIXWELL_ISA
