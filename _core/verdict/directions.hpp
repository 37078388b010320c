// Directions that one half of every chain suggests, and the other half tests.
#pragma once

#include "verdict/kernels.hpp"
#include "verdict/rows.hpp"

namespace mixwell::MIXWELL_ISA {

// The row at which a chain's half begins among the batch means.
inline size_t first_batch(size_t chain, size_t half) {
  return chain * kBatchesPerChain + half * kBatchesPerHalf;
}

// The t statistic of a weighted sum of the chains' means in one half, from one series' batches.
double contrast_t(const double* batches, const double* weights, size_t chains, size_t half);

class Directions {
 public:
  Directions(size_t chains, size_t width)
      : chains_(chains),
        centred_(chains * kBatchesPerHalf, width),
        found_(3, width),
        weights_(chains * kBatchesPerHalf),
        projected_(chains * kBatchesPerChain) {}

  // The unit vector along which the means of `pooled` batches vary most in `half`.
  const double* leading(const Rows& batch_means, size_t half, size_t pooled);
  // Every batch mean along the last direction found in `half`.
  const double* project(const Rows& batch_means, size_t half);
  // The mean of the two held-out t statistics for a difference between chains.
  double shift_t(const Rows& batch_means);
  // The mean of the last directions found in the two halves.
  const double* agreed();

 private:
  size_t chains_;
  Rows centred_, found_;
  // Each centred row along the last direction.
  Buffer<double> weights_;
  Buffer<double> projected_;
};

}  // namespace mixwell::MIXWELL_ISA
