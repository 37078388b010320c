// Ranks by distance from a centre, from draws that are already sorted.
#pragma once

#include "common/chains.hpp"
#include "common/ranks.hpp"

namespace mixwell::MIXWELL_ISA {

// Merges the draws on either side of the centre, a block of ranks at a time, by short keys.
class Folder {
 public:
  // Writes the normal score of each |value - centre| to `scores[its index]`. The values are finite.
  void assign(const Sorted& sorted, double centre, const NormalScores& table, double* scores);

  // The moments of those scores in the halves of chains of `draws`, without writing them down.
  // `within` is NaN where that would lose digits or time.
  ChainMoments moments(const Sorted& sorted, double centre, const NormalScores& table,
                       size_t draws);

 private:
  Buffer<int32_t> keys_;
  Buffer<uint64_t> sums_;
  Buffer<double> squares_;
};

}  // namespace mixwell::MIXWELL_ISA
