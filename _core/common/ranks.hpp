// Rank normalisation and folding, from draws that are already sorted.
#pragma once

#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {

// Blom's normal scores for `count` ranks. One table serves every variable and thread.
class NormalScores {
 public:
  // `variables` is how often the table will be used; many repay tabulating tied ranks too.
  NormalScores(size_t count, size_t variables);

  // Writes each value's score to `scores[its index]`. Ties get the score of their mean rank.
  void assign(const Sorted& sorted, double* scores) const;

 private:
  double score_of_run(size_t first, size_t last) const;
  double score_of_rank(double rank_from_zero) const;

  size_t count_;
  Buffer<double> whole_ranks_, half_ranks_;
};

// Sorts the distances |x - centre| by merging the draws on either side of `centre`.
class Folder {
 public:
  // The result lasts until the next call. If distances would overflow, all are halved.
  Sorted fold(const Sorted& sorted, double centre);

 private:
  Buffer<double> unmerged_, distances_;
  Buffer<uint32_t> starts_, order_;
};

}  // namespace mixwell::MIXWELL_ISA
