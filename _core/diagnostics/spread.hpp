// Measures of spread that are read off the sorted draws.
#pragma once

#include "common/distances.hpp"

namespace mixwell::MIXWELL_ISA {

struct Interval {
  double lower, upper;
};

// The first of the narrowest intervals that span floor(probability * count) gaps between draws.
inline Interval highest_density_interval(const Sorted& sorted, double probability) {
  const size_t span = min<size_t>(probability * sorted.count, sorted.count - 1);
  const size_t starts = sorted.count - span;
  const double *lower = sorted.values, *upper = sorted.values + span;
  Doubles narrowest = Doubles{} + kInfinity;
  size_t i = 0;
  for (; i + kDoublesPerVector <= starts; i += kDoublesPerVector) {
    narrowest = min(narrowest, load<Doubles>(upper + i) - load<Doubles>(lower + i));
  }
  double width = kInfinity;
  for (; i < starts; ++i) width = min(width, upper[i] - lower[i]);
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) width = min(width, narrowest[lane]);
  for (i = 0; upper[i] - lower[i] != width;) ++i;
  return {lower[i] + 0.0, upper[i] + 0.0};
}

// The distance from `centre` within which the `count` nearest draws lie.
inline double reach_of_nearest(const Sorted& sorted, double centre, size_t count) {
  const Distances distances(sorted, centre);
  const Nearest some = distances.widened(distances.none(), count);
  return max(centre - sorted.values[some.begin], sorted.values[some.end - 1] - centre) + 0.0;
}

// As in R, this makes the MAD estimate the sd of normal draws.
constexpr double kMadScale = 1.4826;

inline double median_absolute_deviation(const Sorted& sorted) {
  const double centre = median(sorted);
  if (!__builtin_isfinite(centre)) return kNaN;
  double middle[] = {reach_of_nearest(sorted, centre, (sorted.count + 1) / 2),
                     reach_of_nearest(sorted, centre, sorted.count / 2 + 1)};
  return kMadScale * median({middle, nullptr, 2});
}

}  // namespace mixwell::MIXWELL_ISA
