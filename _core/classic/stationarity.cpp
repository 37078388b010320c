// The tests of Geweke (1992) and of Heidelberger and Welch (1983).
#include <cmath>

#include "classic/spectrum.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

struct WindowMeans {
  Quad first_draw, past_first, variance;
};

WindowMeans means_of(ChainGroup& group, Window window) {
  group.select(window);
  WindowMeans means{};
  for (size_t lane = 0; lane < group.count(); ++lane) {
    means.first_draw[lane] = group.first_draw(lane);
    means.past_first[lane] = group.mean_past_first(lane);
    means.variance[lane] = group.spectrum(lane).density / group.length();
  }
  return means;
}

// The mean square of the partial sums of the deviations, over the length.
Quad bridge_area(const ChainGroup& group) {
  const Quad* deviations = group.deviations();
  const double length = group.length();
  Quad bridge{}, area{};
  for (size_t t = 0; t < group.length(); ++t) {
    bridge += deviations[t];
    area += bridge * bridge;
  }
  return area / (length * length);
}

enum { kStatistic, kDropped, kMean, kStandardError, kFigures };

void test_stationarity(ChainGroup& group, int64_t draws, double critical, double* results) {
  constexpr int64_t kTries = 5;
  double densities[kLanes];
  group.select({(draws + 1) / 2 - 1, draws});
  for (size_t lane = 0; lane < group.count(); ++lane)
    densities[lane] = group.spectrum(lane).density;
  for (size_t i = 0; i < group.count() * kFigures; ++i) results[i] = kNaN;

  size_t passed = 0;
  for (int64_t tenths = 0; tenths < kTries && passed < group.count(); ++tenths) {
    const int64_t dropped = divide_up(tenths * draws, 10);
    group.select({dropped, draws});
    const Quad area = bridge_area(group);
    for (size_t lane = 0; lane < group.count(); ++lane) {
      double* result = results + lane * kFigures;
      if (result[kStatistic] < critical) continue;
      result[kStatistic] = area[lane] / densities[lane];
      if (!(result[kStatistic] < critical)) continue;
      ++passed;
      const double scale = group.scale(lane);
      result[kDropped] = dropped;
      result[kMean] = (group.first_draw(lane) + group.mean_past_first(lane)) / scale;
      result[kStandardError] = std::sqrt(group.spectrum(lane).density / group.length()) / scale;
    }
  }
}

}  // namespace

void geweke(const DrawsView& view, const Window* windows, size_t pair_count, double* out,
            const Job& job) {
  for_each_group(view, out, pair_count, job, [&](ChainGroup& group, double* results) {
    for (size_t pair = 0; pair < pair_count; ++pair) {
      const WindowMeans early = means_of(group, windows[2 * pair]);
      const WindowMeans late = means_of(group, windows[2 * pair + 1]);
      const Quad gap = (early.first_draw - late.first_draw) + (early.past_first - late.past_first);
      const Quad variance = early.variance + late.variance;
      for (size_t lane = 0; lane < group.count(); ++lane) {
        results[lane * pair_count + pair] = gap[lane] / std::sqrt(variance[lane]);
      }
    }
  });
}

void heidelberger_welch(const DrawsView& view, double critical, double* out, const Job& job) {
  for_each_group(view, out, kFigures, job, [&](ChainGroup& group, double* results) {
    test_stationarity(group, view.draws, critical, results);
  });
}

}  // namespace mixwell::MIXWELL_ISA
