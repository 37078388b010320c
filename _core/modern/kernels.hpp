// The newer diagnostics, as the bindings call them. Arrays are C-ordered and owned by the caller.
// A "share" is 1 - 1 / R^2 for a local R-hat R.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// out: (variable, 2, chains * draws): the sorted draws, and the local R-hat once each is counted.
// Among tied draws only the last is a point of the curve.
MIXWELL_KERNEL(local_curve, const DrawsView& view, double* out, const Job& job)

// cuts: (variable, per_variable). out: (variable, 2, per_variable): the effective size of the
// indicator x <= cut, and its autocorrelation time within chains.
MIXWELL_KERNEL(local_ess, const DrawsView& view, const double* cuts, size_t per_variable,
               double* out, const Job& job)

// Deals the remaining chain labels in random order from each row of `counts` (walk, chain), until
// the share passes `level` or all are dealt. Leaves the counts there, and the largest share seen.
MIXWELL_KERNEL(walk_labels, int64_t* counts, const uint64_t* seeds, size_t walks, size_t chains,
               size_t draws, double level, double* peaks, const Job& job)

constexpr size_t kCornersPerTile = 32;

struct Orthants {
  // (coordinate, chain, draw), followed by 8 spare doubles.
  const double* values;
  size_t coordinates, chains, draws;
  // The draws that serve as corners, counted along the chains end to end.
  const int64_t* corners;
  size_t corner_count;
  // (direction, coordinate): 0 for <=, 1 for >=.
  const uint8_t* directions;
  size_t direction_count;
  // Each chain is cut at these `blocks` + 1 draws.
  const int64_t* edges;
  size_t blocks;
  // (deal, chain, block): the blocks, counted along the chains, that make up each chain.
  const int64_t* deals;
  size_t deal_count;
};

// For each tile of corners, the largest share. by_direction: (tile, direction), in the first deal.
// by_deal: (tile, deal), over all directions. Both start at zero.
MIXWELL_KERNEL(orthant_peaks, const Orthants& orthants, double* by_direction, double* by_deal,
               const Job& job)

constexpr size_t kNestedFigures = 5;

// out: (view, kNestedFigures, variable), as `Figures` in nested.cpp. The one view is the raw draws
// or, if `ranked`, the two are normal scores of the split draws and of their folded values.
MIXWELL_KERNEL(nested_figures, const DrawsView& view, const int64_t* superchain_of,
               size_t superchains, bool ranked, double* out, const Job& job)

// R-hat of chains cut into `pieces`, which divides the draws. out: (chain, variable) if
// `chainwise`, and otherwise (variable).
MIXWELL_KERNEL(piece_rhat, const DrawsView& view, size_t pieces, bool ranked, bool chainwise,
               double* out, const Job& job)

// out: (2, variable): the variance of the chain means and the mean chain variance, both with ddof
// 0.
MIXWELL_KERNEL(variance_parts, const DrawsView& view, double* out, const Job& job)

// The variables are log densities of test points. Adds them to totals (4, chain, draw): the log of
// the chain's density summed up to that draw; the same pooled with earlier chains; the log
// density; and, in log space, the density.
MIXWELL_KERNEL(add_predictive, const DrawsView& view, double* totals, const Job& job)

// The counts of one sample (`chains` = 1), or of each of several chains, at `points` + 1 places.
struct EcdfGrid {
  size_t chains, draws, points;
  // tails: (points + 1, width). Row i holds, for the counts from first[i], twice the smaller of
  // the null probabilities of at most and at least that count.
  int64_t* first;
  double* tails;
  size_t width;
};

// Fills `first` and `tails`, which starts at zero.
MIXWELL_KERNEL(ecdf_tails, const EcdfGrid& grid, const Job& job)

// out: (replicate): the smallest tail over the counts of a null data set.
MIXWELL_KERNEL(ecdf_simulate, const EcdfGrid& grid, size_t replicates, uint64_t seed, double* out,
               const Job& job)

// The null probability that every count lies within its limits, for one or two chains.
MIXWELL_KERNEL(ecdf_coverage, size_t chains, size_t draws, size_t points, const int64_t* lower,
               const int64_t* upper, double* out, const Job& job)

// out: (variable, chain, points + 1): each chain's draws among the smallest pooled ones. Ties are
// broken at random.
MIXWELL_KERNEL(ecdf_counts, const DrawsView& view, size_t points, uint64_t seed, double* out,
               const Job& job)

constexpr size_t kDensityFields = 6;

struct FoldSums {
  // (fold, chain, kDensityFields), as `Density` in cross_validation.cpp.
  double* densities;
  // (fold, chain, blocks, 2): the mean and the centred sum of squares of the log density.
  double* moments;
  size_t blocks, block_length, batch_size, draws_seen;
};

// The variables are folds, and the draws follow those already seen.
MIXWELL_KERNEL(add_fold_draws, const DrawsView& view, const FoldSums& sums, const Job& job)

struct FoldBlocks {
  // As in FoldSums.
  const double* moments;
  // Draws in each block.
  const int64_t* lengths;
  size_t folds, chains, blocks;
};

// observed: (fold) R-hat. shuffled: (replicate) the largest R-hat after dealing out the blocks of
// each position among the chains, with or without replacement.
MIXWELL_KERNEL(shuffle_fold_blocks, const FoldBlocks& blocks, size_t replicates, bool replace,
               uint64_t seed, double* observed, double* shuffled, const Job& job)

enum Metric { kEuclidean, kHamming, kManhattan, kSameCluster };

// states: (state, size). out: (count): the distances from `origin` to the states at `rows`.
// kSameCluster takes the labels that `canonical_labels` gives.
MIXWELL_KERNEL(distances_from, const double* origin, const double* states, size_t size,
               const int64_t* rows, size_t count, Metric metric, double* out, const Job& job)

// Each variable is one labelling of items. out: (variable, item): the first item with that label.
MIXWELL_KERNEL(canonical_labels, const DrawsView& view, double* out, const Job& job)

}  // namespace mixwell
