// Distances of sorted draws from a centre.
#pragma once

#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {

// The draws nearest to a centre are neighbours: positions `begin` to `end` - 1 of the sorted draws.
struct Nearest {
  size_t begin, end;

  size_t count() const { return end - begin; }
};

// If distances would overflow, all are halved.
class Distances {
 public:
  Distances(const Sorted& sorted, double centre)
      : values_(sorted.values),
        count_(sorted.count),
        scale_(__builtin_isinf(values_[count_ - 1] - values_[0]) ? 0.5 : 1),
        centre_(centre * scale_) {}

  const double* values() const { return values_; }
  double signed_at(size_t position) const { return values_[position] * scale_ - centre_; }
  double at(size_t position) const { return __builtin_fabs(signed_at(position)); }

  // Of the next draw on either side, if there is one.
  double below(Nearest taken) const { return taken.begin > 0 ? at(taken.begin - 1) : kInfinity; }
  double above(Nearest taken) const { return taken.end < count_ ? at(taken.end) : kInfinity; }

  // Finds the `count` nearest, which include those `taken`. Among equals the lower come first.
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
    return MIXWELL_ISA::count_while(values_, count_,
                                    [&](double x) { return holds(x * scale_ - centre_); });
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
  int32_t operator()(double distance, uint32_t tag, int tag_bits) const {
    return ((magnitude(distance) << shift_ & ~0u << tag_bits) | tag) ^ 0x8000'0000;
  }

 private:
  uint32_t magnitude(double distance) const {
    const float shifted = static_cast<float>((distance - least_) * inverse_spread_) + 1;
    return min(load<int32_t>(&shifted) - 0x3f80'0000, (16 << 23) - 1);
  }

  double least_, inverse_spread_;
  int shift_;
};

}  // namespace mixwell::MIXWELL_ISA
