// Distances between discrete states, as the bindings call them.
// Arrays are C-ordered and owned by the caller.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

enum Metric { kEuclidean, kHamming, kManhattan, kSameCluster };

// states: (state, size). out: (count): the distances from `origin` to the states at `rows`.
// kSameCluster takes the labels that `canonical_labels` gives.
MIXWELL_KERNEL(distances_from, const double* origin, const double* states, size_t size,
               const int64_t* rows, size_t count, Metric metric, double* out, const Job& job)

// Each variable is one labelling of items. out: (variable, item): the first item with that label.
MIXWELL_KERNEL(canonical_labels, const DrawsView& view, double* out, const Job& job)

}  // namespace mixwell
