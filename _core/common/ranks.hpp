// Rank normalisation of draws that are already sorted.
#pragma once

#include "common/sort.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {

// Blom's normal scores for `count` ranks. One table serves every variable and thread.
class NormalScores {
 public:
  // `variables` is how often the table will be used; many repay tabulating tied ranks too.
  NormalScores(size_t count, size_t variables, const Job& job = {1, nullptr});

  // Writes each value's score to `scores[its index]`. Ties get the score of their mean rank.
  void assign(const Sorted& sorted, double* scores) const;

  // Writes the score of rank `first` + i to `scores[indices[i]]`, for each i below `count`.
  void scatter(size_t first, size_t count, const uint32_t* indices, double* scores) const;

  // Writes the scores of the ranks from `begin` to `end` - 1 in order.
  void copy(size_t begin, size_t end, double* scores) const;

  // Short runs of ties, as from a random walk, cost several mispredicted branches each. This scores
  // up to kTieBatch ascending values from rank `first` without branching on them. It leaves out the
  // last run, which may go on, and returns how many it scored.
  static constexpr size_t kTieBatch = 512;
  size_t score_ties(const double* values, size_t count, size_t first, double* scores) const;

  // Whether `runs` runs of ties within `count` draws call for that.
  static bool are_many(size_t runs, size_t count) { return runs > 16 + count / 16; }

  // Of the draws that are tied at ranks `first` to `last`, from 0.
  double score_of_run(size_t first, size_t last) const;

 private:
  size_t count_;
  // The lower halves. Mirroring them avoids the rounding of probabilities near 1.
  RawBuffer<double> whole_ranks_, half_ranks_;
};

}  // namespace mixwell::MIXWELL_ISA
