#include "common/fold.hpp"

#include "common/sorting_network.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kBlockSize = 4096;

// If distances would overflow, all are halved.
class Distances {
 public:
  Distances(const Sorted& sorted, double centre)
      : values_(sorted.values),
        count_(sorted.count),
        scale_(__builtin_isinf(values_[count_ - 1] - values_[0]) ? 0.5 : 1),
        centre_(centre * scale_) {}

  double signed_at(size_t position) const { return values_[position] * scale_ - centre_; }
  double at(size_t position) const { return __builtin_fabs(signed_at(position)); }

  // Of the next draw on either side, if there is one.
  double below(Nearest taken) const { return taken.begin > 0 ? at(taken.begin - 1) : kInfinity; }
  double above(Nearest taken) const { return taken.end < count_ ? at(taken.end) : kInfinity; }

  // Finds the `count` nearest, which include those `taken`.
  Nearest widened(Nearest taken, size_t count) const {
    size_t low = max(taken.end, count) - count, high = min(taken.begin, count_ - count);
    while (low < high) {
      const size_t middle = (low + high) / 2;
      const bool slides_up = -signed_at(middle) > signed_at(middle + count);
      low = slides_up ? middle + 1 : low;
      high = slides_up ? high : middle;
    }
    return {low, low + count};
  }

  Nearest none() const {
    const size_t below = count_while([](double gap) { return gap < 0; });
    return {below, below};
  }

  double reach(Nearest some) const { return max(at(some.begin), at(some.end - 1)); }

  Nearest within(double distance) const {
    return {count_while([=](double gap) { return gap < -distance; }),
            count_while([=](double gap) { return gap <= distance; })};
  }

 private:
  template <class Test>
  size_t count_while(Test holds) const {
    size_t count = 0;
    for (size_t step = next_power_of_two(count_); step > 0; step /= 2) {
      count += count + step <= count_ && holds(signed_at(count + step - 1)) ? step : 0;
    }
    return count;
  }

  const double* values_;
  size_t count_;
  double scale_, centre_;
};

// Never decreases with the distance. Like a SortKey it is linear at first and then logarithmic, so
// that far outliers leave the others enough distinct keys, but it takes half the steps.
class DistanceKey {
 public:
  DistanceKey(double least, double typical, double most) : least_(least) {
    const double spread = typical > least ? 4 * (typical - least) : most - least;
    inverse_spread_ = 1 / min(max(spread, 1e-300), 1e300);
    // The top bit of the largest key goes to bit 31.
    shift_ = __builtin_clz(magnitude(most) | 1);
  }

  // Flipping the top bit makes signed comparison give unsigned order.
  int32_t operator()(double distance, uint32_t index, int index_bits) const {
    return ((magnitude(distance) << shift_ & ~0u << index_bits) | index) ^ 0x8000'0000;
  }

 private:
  uint32_t magnitude(double distance) const {
    const float shifted = static_cast<float>((distance - least_) * inverse_spread_) + 1;
    return min(load<int32_t>(&shifted) - 0x3f80'0000, (16 << 23) - 1);
  }

  double least_, inverse_spread_;
  int shift_;
};

// Scores draws by their exact distances, from those `taken` until `count` are and a tie has ended.
Nearest settle(const Sorted& sorted, const Distances& distances, const NormalScores& table,
               Nearest taken, size_t count, double* scores) {
  while (taken.count() < count) {
    const double distance = min(distances.below(taken), distances.above(taken));
    Nearest wider = taken;
    while (distances.below(wider) == distance) --wider.begin;
    while (distances.above(wider) == distance) ++wider.end;
    const double score = table.score_of_run(taken.count(), wider.count() - 1);
    for (size_t i = wider.begin; i < taken.begin; ++i) scores[sorted.order[i]] = score;
    for (size_t i = taken.end; i < wider.end; ++i) scores[sorted.order[i]] = score;
    taken = wider;
  }
  return taken;
}

// Sorts the keys of the draws that `wider` adds. Their indices count outward: first down, then up.
void merge_keys(const Distances distances, Nearest taken, Nearest wider, int index_bits,
                int32_t* __restrict keys) {
  const uint32_t lower = taken.begin - wider.begin, count = wider.count() - taken.count();
  const double least = min(distances.below(taken), distances.above(taken));
  const double typical =
      distances.reach({taken.begin - (lower + 1) / 2, taken.end + (count - lower + 1) / 2});
  const DistanceKey key_of(least, typical, distances.reach(wider));
  for (size_t i = 0; i < lower; ++i) {
    keys[i] = key_of(-distances.signed_at(wider.begin + i), lower - 1 - i, index_bits);
  }
  for (size_t i = lower; i < count; ++i) {
    keys[i] = key_of(distances.signed_at(taken.end - lower + i), i, index_bits);
  }
  for (size_t i = count; i < size_t{1} << index_bits; ++i) keys[i] = INT32_MAX;
  network_merge(keys, size_t{1} << index_bits);
}

// The first i from `from` whose key the next shares, or else the last of `count`.
size_t find_shared_key(const int32_t* keys, size_t from, size_t count, int index_bits) {
  for (; from + 1 < count; from += kIntsPerVector) {
    const Ints differences = load<Ints>(keys + from) ^ load<Ints>(keys + from + 1);
    const unsigned hits = lane_bits(differences >> index_bits == 0);
    if (hits) return min(from + __builtin_ctz(hits), count - 1);
  }
  return count - 1;
}

}  // namespace

Nearest nearest(const Sorted& sorted, double centre, size_t count) {
  const Distances distances(sorted, centre);
  return distances.widened(distances.none(), count);
}

void Folder::assign(const Sorted& sorted, double centre, const NormalScores& table,
                    double* scores) {
  if (sorted.count < kMinStepsToShare) {
    return assign_ranks(sorted, centre, table, 0, sorted.count, scores);
  }
  in_stretches(sorted.count, [&](size_t begin, size_t end) {
    Folder().assign_ranks(sorted, centre, table, begin, end, scores);
  });
}

void Folder::assign_ranks(const Sorted& sorted, double centre, const NormalScores& table,
                          size_t begin, size_t end, double* scores) {
  const Distances distances(sorted, centre);
  const size_t largest = network_size(min(sorted.count, kBlockSize));
  int32_t* keys = keys_.reserve(largest);
  uint32_t* __restrict positions = positions_.reserve(largest);
  const uint32_t* order = sorted.order;

  Nearest taken = distances.none();
  if (begin > 0) taken = distances.within(distances.reach(distances.widened(taken, begin)));
  while (taken.count() < end) {
    const size_t first = taken.count(), count = min(end - first, kBlockSize);
    const Nearest wider = distances.widened(taken, first + count);
    const int index_bits = ceil_log2(network_size(count));
    merge_keys(distances, taken, wider, index_bits, keys);

    const uint32_t down = taken.begin - 1, lower = taken.begin - wider.begin;
    const uint32_t up = taken.end - lower, index_mask = (1 << index_bits) - 1;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t index = keys[i] & index_mask;
      positions[i] = index < lower ? down - index : up + index;
    }
    table.scatter(
        first, first + count, [=](size_t rank) { return order[positions[rank - first]]; }, scores);

    // The last draw is settled too, since it may be tied with draws of the next block.
    const size_t boundary = taken.begin;
    for (size_t past = 0; past < count;) {
      const size_t shared = find_shared_key(keys, past, count, index_bits), rank = first + shared;
      for (past = shared + 1; past < count && (keys[past] ^ keys[shared]) >> index_bits == 0;)
        ++past;
      const size_t next = positions[shared];
      const size_t start = next < boundary ? next + 1 : next - rank;
      taken = settle(sorted, distances, table, {start, start + rank}, first + past, scores);
    }
  }
}

}  // namespace mixwell::MIXWELL_ISA
