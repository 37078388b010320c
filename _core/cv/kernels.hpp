// Cross-validation, as the bindings call them.
// Arrays are C-ordered and owned by the caller.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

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

}  // namespace mixwell
