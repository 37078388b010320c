// Ranks by distance from a centre, from draws that are already sorted.
#pragma once

#include "common/ranks.hpp"

namespace mixwell::MIXWELL_ISA {

// The draws nearest to a centre are neighbours: positions `begin` to `end` - 1 of the sorted draws.
struct Nearest {
  size_t begin, end;

  size_t count() const { return end - begin; }
};

// Among equally distant draws, the lower come first.
Nearest nearest(const Sorted& sorted, double centre, size_t count);

// Merges the draws on either side of the centre, a block of ranks at a time, by short keys.
class Folder {
 public:
  // Writes the normal score of each |value - centre| to `scores[its index]`. The values are finite.
  void assign(const Sorted& sorted, double centre, const NormalScores& table, double* scores);

 private:
  // Scores the ties and single draws whose first rank lies from `begin` to `end` - 1.
  void assign_ranks(const Sorted& sorted, double centre, const NormalScores& table, size_t begin,
                    size_t end, double* scores);

  Buffer<int32_t> keys_;
  Buffer<uint32_t> positions_;
};

}  // namespace mixwell::MIXWELL_ISA
