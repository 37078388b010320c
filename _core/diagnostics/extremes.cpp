#include "diagnostics/extremes.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

double effect_of(const Moments& added, const Moments& others) {
  const Moments both = others.joined(added);
  if (!__builtin_isfinite(both.squares)) return kInfinity;
  const double sd = std::sqrt(others.squares / others.count);
  const double shift = __builtin_fabs(added.mean - others.mean) * (added.count / both.count);
  return max(shift, std::sqrt(both.squares / both.count) - sd) / sd;
}

// Distances from the median, halved so that none overflows.
class Distance {
 public:
  explicit Distance(const Sorted& sorted) : half_centre_(median(sorted) / 2) {}
  double operator()(double value) const { return __builtin_fabs(value / 2 - half_centre_); }

 private:
  double half_centre_;
};

// Among the `count` draws whose ranks are `counted`.
template <class Counted>
double rarity_among(const Sorted& sorted, const Criteria& criteria, double farthest, size_t count,
                    Counted counted) {
  const Distance distance(sorted);
  const size_t tail = criteria.tail_draws;
  double log_base = 0, total = 0;
  size_t low = 0, high = sorted.count - 1;
  for (size_t i = 0; i <= tail; ++i) {
    while (!counted(low)) ++low;
    while (!counted(high)) --high;
    const bool is_low = distance(sorted.values[low]) > distance(sorted.values[high]);
    const double next = distance(sorted.values[is_low ? low++ : high--]);
    if (next >= farthest || next == 0) return 0;
    total += log_base;
    log_base = std::log(next);
  }
  total -= tail * log_base;
  return std::log(static_cast<double>(count) / tail) +
         tail * std::log1p((std::log(farthest) - log_base) /
                           max(total, criteria.lightest_tail * tail));
}

}  // namespace

bool Extremes::is_inner(size_t rank) const {
  const size_t draw = sorted_.order[rank] % static_cast<uint32_t>(x_.draws);
  return draw >= edge_ && draw + edge_ < x_.draws;
}

Range Extremes::inner_range() const {
  size_t low = 0, high = sorted_.count - 1;
  while (!is_inner(low)) ++low;
  while (!is_inner(high)) --high;
  return {sorted_.values[low], sorted_.values[high], true};
}

bool Extremes::is_outside(Edge edge) const {
  const Range inner = inner_range();
  for (size_t chain = 0; chain < x_.count; ++chain) {
    if (outermost(edge, chain) < inner.low || outermost(edge, chain) > inner.high) return true;
  }
  return false;
}

double Extremes::effect(Edge edge) const {
  if (!is_outside(edge)) return 0;
  const double scale = inner_range().unit_scale(), origin = x_[0][edge_];
  const auto moments_across_chains = [&](size_t begin, size_t length) {
    Moments all = moments_of(x_[0] + begin, length, origin, scale);
    for (size_t chain = 1; chain < x_.count; ++chain) {
      all = all.joined(moments_of(x_[chain] + begin, length, origin, scale));
    }
    return all;
  };
  return effect_of(moments_across_chains(edge == Edge::kStart ? 0 : x_.draws - edge_, edge_),
                   moments_across_chains(edge_, x_.draws - 2 * edge_));
}

double Extremes::rarity(Edge edge) const {
  const Distance distance(sorted_);
  double farthest = 0;
  for (size_t chain = 0; chain < x_.count; ++chain) {
    farthest = max(farthest, distance(outermost(edge, chain)));
  }
  return rarity_among(sorted_, criteria_, farthest, x_.count * (x_.draws - 2 * edge_),
                      [&](size_t rank) { return is_inner(rank); });
}

double Extremes::lone_effect(const Moments& all, double origin, double scale) const {
  const size_t count = sorted_.count - 1;
  const auto effect_beside = [&](double lone, const double* others) {
    const double value = lone * scale - origin * scale, gap = value - all.mean;
    const Moments rest{all.count - 1, all.mean - gap / count,
                       all.squares - gap * gap * all.count / count};
    if (rest.squares > 0.01 * all.squares) return effect_of({1, value, 0}, rest);
    // The subtraction has cancelled too many digits.
    const double own_scale = Range{others[0], others[count - 1], true}.unit_scale();
    return effect_of({1, lone * own_scale - others[0] * own_scale, 0},
                     moments_of(others, count, others[0], own_scale));
  };
  const Distance distance(sorted_);
  const double* values = sorted_.values;
  const double below = distance(values[0]), above = distance(values[count]);
  return max(below >= above ? effect_beside(values[0], values + 1) : 0,
             above >= below ? effect_beside(values[count], values) : 0);
}

double Extremes::lone_rarity() const {
  const Distance distance(sorted_);
  const size_t last = sorted_.count - 1;
  const size_t lone = distance(sorted_.values[0]) > distance(sorted_.values[last]) ? 0 : last;
  return rarity_among(sorted_, criteria_, distance(sorted_.values[lone]), last,
                      [=](size_t rank) { return rank != lone; });
}

}  // namespace mixwell::MIXWELL_ISA
