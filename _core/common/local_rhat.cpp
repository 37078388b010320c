// R-hat rises with the share imbalance / spread. With few chains, counting each chain's draws in
// short stretches is quick, and shows that most stretches cannot hold the peak.
#include "common/local_rhat.hpp"

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr int32_t kStretch = 16;
constexpr size_t kMaxChainsToPrune = 12;
// Keeps rounding from pruning the peak itself.
constexpr float kSlack = 0.9999;

int64_t spread_at(const Sorted& sorted, int64_t taken) { return taken * (sorted.count - taken); }

// Only the last of a run of ties is a point of the curve.
bool is_point(const Sorted& sorted, int64_t taken) {
  return sorted.values[taken - 1] != sorted.values[taken];
}

constexpr size_t kBatch = 256;
// With so few draws, the bounds on stretches are too loose to save much.
constexpr size_t kMaxSmallCount = 1024;

// A small variable keeps all its chains' counts in one word, with this many bits for each.
uint32_t count_width(size_t chains) { return 64 / max<size_t>(chains, 4); }

bool is_small(size_t count, size_t chains) {
  return count <= kMaxSmallCount && (count / chains) >> count_width(chains) == 0;
}

// Calls `visit(i, chain)` for each of up to kBatch draws.
template <class Visit>
void for_each_chain(const ChainOfIndex chain_of, const uint32_t* order, size_t count, Visit visit) {
  alignas(64) uint32_t chains[kBatch];
  for (size_t i = 0; i < count; ++i) chains[i] = chain_of(order[i]);
  for_each_index(chains, 0, count, visit);
}

// Calls `visit(i)` for each i below `count` whose value is at least `least()`, which may rise.
template <class Least, class Visit>
void for_each_reaching(const float* values, size_t count, Least least, Visit visit) {
  using Floats = float __attribute__((vector_size(kVectorBytes)));
  for (size_t first = 0; first < count; first += kIntsPerVector) {
    for (unsigned hits = lane_bits((Ints)(load<Floats>(values + first) >= least())); hits;
         hits &= hits - 1) {
      const size_t i = first + __builtin_ctz(hits);
      if (i < count && values[i] >= least()) visit(i);
    }
  }
}

}  // namespace

void LocalRhatScan::count_stretches(const Sorted& sorted) {
  const size_t stretches = stretches_;
  share_out(chains_ - 1, sorted.count, [&](size_t chain) {
    const int32_t limit = (chain + 1) * (sorted.count / chains_);
    const uint32_t* order = sorted.order;
    uint32_t *row = &earlier_[(chain + 1) * pitch_], so_far = 0;
#pragma GCC unroll 4
    for (size_t stretch = 0; stretch < stretches; ++stretch, order += kStretch) {
      unsigned hits = 0;
      for (int i = 0; i < kStretch; i += kIntsPerVector) {
        hits |= lane_bits(load<Ints>(order + i) - limit) << i;
      }
      row[stretch + 1] = so_far += __builtin_popcount(hits);
    }
  });
  uint32_t* all = &earlier_[chains_ * pitch_];
  for (uint32_t stretch = 0; stretch <= stretches; ++stretch) all[stretch] = stretch * kStretch;
}

// Returns the largest share at a point that ends a stretch, which the peak must at least equal.
double LocalRhatScan::bound_stretches(const Sorted& sorted) {
  const int32_t stretches = stretches_, chains = chains_, size = sorted.count;
  float* __restrict shares = shares_.reserve(stretches);
  float* __restrict ceilings = ceilings_.reserve(stretches);
  for (int32_t i = 0; i < stretches; ++i) shares[i] = ceilings[i] = 0;
  // With e = m c - T for each chain, m times the imbalance is the sum of e^2.
  for (int32_t chain = 0; chain < chains; ++chain) {
    const uint32_t *lower = &earlier_[chain * pitch_], *upper = lower + pitch_;
    for (int32_t i = 0; i < stretches; ++i) {
      const uint32_t before = upper[i] - lower[i], after = upper[i + 1] - lower[i + 1];
      const float excess = static_cast<int32_t>(chains * before - i * kStretch);
      const float later = static_cast<int32_t>(chains * after - (i + 1) * kStretch);
      const float added = static_cast<int32_t>(after - before);
      // No order of the stretch's draws can raise the imbalance by more than these.
      const float rise = added * (2 * excess + (chains - 1) * added);
      shares[i] += later * later;
      ceilings[i] += excess * excess + chains * 0.5f * (rise + __builtin_fabsf(rise));
    }
  }
  // Floats that are not negative compare like their bits.
  int32_t top = 0;
  for (int32_t i = 0; i < stretches; ++i) {
    const auto spread = [=](int32_t taken) { return float(taken) * float(size - taken) * chains; };
    const float at_end = spread((i + 1) * kStretch), share = shares[i] / at_end;
    ceilings[i] /= min(spread(i * kStretch + 1), at_end);
    shares[i] = share;
    top = max(top, load<int32_t>(&share));
  }

  float best = 0;
  const auto consider = [&](size_t i) {
    if (is_point(sorted, (i + 1) * kStretch)) best = shares[i];
  };
  for_each_reaching(shares, stretches, [&] { return load<float>(&top); }, consider);
  if (best == 0) for_each_reaching(shares, stretches, [&] { return best; }, consider);
  return best;
}

uint32_t* LocalRhatScan::counts_before(size_t stretch) {
  for (size_t chain = 0; chain < chains_; ++chain) {
    const uint32_t* lower = &earlier_[chain * pitch_ + stretch];
    counts_[chain] = lower[pitch_] - lower[0];
  }
  return counts_.data();
}

// Visits the points from the start of `stretch` up to `end` draws. Only the counting goes draw by
// draw: one that finds c of its chain before it adds 2 c + 1 to the sum of squared counts.
void LocalRhatScan::scan(const Sorted& sorted, size_t stretch, int64_t end, Best& best) {
  // Adding a whole number to the bits of this adds it to the value.
  constexpr double kBase = 0x1p52;
  const int64_t chains = chains_;
  uint32_t* counts = counts_before(stretch);
  int64_t begin = stretch * kStretch, imbalance = -begin * begin;
  for (int64_t chain = 0; chain < chains; ++chain)
    imbalance += chains * counts[chain] * counts[chain];

  for (int64_t count; (count = min<int64_t>(end - begin, kBatch)) > 0; begin += count) {
    // The running sum of those c, from `kBase`.
    alignas(64) uint64_t found[kBatch + kDoublesPerVector];
    uint64_t sum = bits_of(kBase);
    for_each_chain(chain_of_, sorted.order + begin, count,
                   [&](size_t i, size_t chain) { found[i] = sum += counts[chain]++; });
    store(found + count, Doubles{});
    const auto imbalance_after = [&](int64_t steps) -> int64_t {
      return imbalance + 2 * chains * (found[steps - 1] - bits_of(kBase)) +
             steps * (chains - 2 * begin - steps);
    };

    const double start = imbalance, twice_chains = 2 * chains, slope = chains - 2 * begin;
    const double taken = begin, left = sorted.count - begin;
    double bar = kSlack * best.share;
    Doubles steps = lane_numbers() + 1;
    for (int64_t i = 0; i < count; i += kDoublesPerVector, steps += double{kDoublesPerVector}) {
      const Doubles imbalances =
          start + (twice_chains * (load<Doubles>(found + i) - kBase) + steps * (slope - steps));
      const Doubles spreads = (taken + steps) * (left - steps);
      if (!lane_bits(imbalances > bar * spreads)) continue;
      const double* values = sorted.values + begin + i;
      const DoublesMask are_points = load<Doubles>(values) != load<Doubles>(values + 1);
      const Doubles shares = imbalances / spreads;
      for (unsigned hits = lane_bits(are_points & (shares > best.share)); hits; hits &= hits - 1) {
        const int64_t lane = __builtin_ctz(hits), step = i + lane + 1;
        if (step <= count && shares[lane] > best.share)
          best = {shares[lane], imbalance_after(step), begin + step};
      }
      bar = kSlack * best.share;
    }
    imbalance = imbalance_after(count);
  }
}

// The same for all points at once. Shares in floats show which few are worth an exact division.
LocalRhatScan::Best LocalRhatScan::scan_small(const Sorted& sorted) const {
  const int32_t size = sorted.count, last = size - 1, chains = chains_;
  const uint32_t width = count_width(chains);
  const float chains_per_draw = static_cast<float>(chains) / size;
  alignas(64) int32_t found[kMaxSmallCount];
  for (int32_t i = 0; i < last; ++i) {
    found[i] = width * int32_t((int32_t(sorted.order[i]) + 0.5f) * chains_per_draw);
  }
  uint64_t counts = 0;
#pragma GCC unroll 4
  for (int32_t i = 0, sum = 0; i < last; ++i) {
    const uint32_t shift = found[i];
    found[i] = sum += counts >> shift & ((1 << width) - 1);
    counts += uint64_t{1} << shift;
  }
  const auto imbalance_at = [&](int32_t i) {
    return 2 * chains * found[i] + (i + 1) * (chains - (i + 1));
  };

  alignas(64) float shares[kMaxSmallCount + kIntsPerVector];
  for (int32_t i = 0; i < last; ++i) shares[i] = imbalance_at(i) / (float(i + 1) * float(last - i));
  store(shares + last, Ints{});
  if (sorted.may_have_ties) {
    for (int32_t i = 0; i < last; ++i) shares[i] *= is_point(sorted, i + 1);
  }
  int32_t top = 0;
  for (int32_t i = 0; i < last; ++i) top = max(top, load<int32_t>(shares + i));

  Best best{0, 0, 1};
  if (top == 0) return best;
  const auto bar = [least = kSlack * load<float>(&top)] { return least; };
  for_each_reaching(shares, last, bar, [&](int32_t i) {
    const double share = static_cast<double>(imbalance_at(i)) / spread_at(sorted, i + 1);
    if (share > best.share) best = {share, imbalance_at(i), i + 1};
  });
  return best;
}

LocalRhatPeak LocalRhatScan::peak(const Sorted& sorted, size_t chains) {
  const int64_t last = sorted.count - 1;
  const bool fits_a_word = is_small(sorted.count, chains);
  const size_t stretches = chains <= kMaxChainsToPrune && !fits_a_word ? last / kStretch : 0;
  if (chains != chains_ || stretches != stretches_) {
    chains_ = chains, stretches_ = stretches, pitch_ = stretches + 1;
    std::memset(earlier_.reserve((chains + 1) * pitch_), 0,
                (chains + 1) * pitch_ * sizeof(uint32_t));
    counts_.reserve(chains);
  }
  chain_of_ = ChainOfIndex(sorted.count / chains);

  Best best{0, 0, 1};
  if (stretches > 0) {
    count_stretches(sorted);
    best.share = kSlack * bound_stretches(sorted);
    const auto bar = [&] { return static_cast<float>(kSlack * best.share); };
    for_each_reaching(ceilings_.data(), stretches, bar, [&](size_t stretch) {
      const int64_t begin = stretch * kStretch, end = begin + kStretch;
      if (sorted.values[begin] != sorted.values[end]) scan(sorted, stretch, end, best);
    });
  }
  if (fits_a_word) {
    best = scan_small(sorted);
  } else {
    scan(sorted, stretches, last, best);
  }
  return {local_rhat_of(best.imbalance, spread_at(sorted, best.taken)),
          sorted.values[best.taken - 1], static_cast<size_t>(best.taken)};
}

const uint32_t* LocalRhatScan::counts_among(const Sorted& sorted, size_t count) {
  const size_t stretch = min(count / kStretch, stretches_);
  uint32_t* counts = counts_before(stretch);
  for (size_t rank = stretch * kStretch; rank < count; rank += kBatch) {
    for_each_chain(chain_of_, sorted.order + rank, min(count - rank, kBatch),
                   [=](size_t, size_t chain) { ++counts[chain]; });
  }
  return counts;
}

}  // namespace mixwell::MIXWELL_ISA
