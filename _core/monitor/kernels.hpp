// The streaming monitor, as the bindings call it.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// The rows of one chain's running state, each with one entry per variable. Means are relative to
// the origin, and squares are sums of squared deviations from them.
namespace monitor {
constexpr size_t kLevels = 40, kSegments = 64;
// The first draw, and the sum of the distances from it.
constexpr size_t kOrigin = 0, kTravel = 1;
// Level l sees the means of batches of 2^l draws. One of them may be waiting for its pair.
constexpr size_t kLevelMeans = 2, kLevelSquares = kLevelMeans + kLevels;
constexpr size_t kWaiting = kLevelSquares + kLevels;
// Consecutive stretches of the chain. When all are full, they are joined in pairs.
constexpr size_t kSegmentMeans = kWaiting + kLevels, kSegmentSquares = kSegmentMeans + kSegments;
constexpr size_t kRows = kSegmentSquares + kSegments;

struct State {
  double* values;        // (chain, row, variable), from the first variable of the view
  const int64_t* draws;  // (chain): how many it has seen
  size_t variables;
};
}  // namespace monitor

MIXWELL_KERNEL(monitor_update, const DrawsView& view, const monitor::State& state, const Job& job)

}  // namespace mixwell
