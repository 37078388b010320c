// Rank normalisation of draws that are already sorted.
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

  // Writes the score of each rank from `begin` to `end` - 1 to `scores[index_of(rank)]`.
  template <class IndexOf>
  void scatter(size_t begin, size_t end, IndexOf index_of, double* scores) const {
    if (count_ < kMinCountToPrefetch) return scatter_now(begin, end, index_of, scores);
    for (size_t asked = begin; begin < end; begin += kAhead) {
      for (; asked < min(begin + 2 * kAhead, end); ++asked) {
        __builtin_prefetch(scores + index_of(asked), 1);
      }
      scatter_now(begin, min(begin + kAhead, end), index_of, scores);
    }
  }

  // Writes the scores of those ranks in order.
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
  // Scores that outgrow the cache are fetched this many ranks before they are written.
  static constexpr size_t kMinCountToPrefetch = 1 << 16, kAhead = 32;

  template <class IndexOf>
  [[gnu::always_inline]] void scatter_now(size_t begin, size_t end, IndexOf index_of,
                                          double* scores) const {
    constexpr uint64_t kSign = uint64_t{1} << 63;
    const double* table = whole_ranks_.data();
    const size_t middle = min(max((count_ + 1) / 2, begin), end), last = count_ - 1;
    for_each_index_of(index_of, begin, middle, [=](size_t rank, size_t index) {
      store(scores + index, bits_of(table[rank]));
    });
    for_each_index_of(index_of, middle, end, [=](size_t rank, size_t index) {
      store(scores + index, bits_of(table[last - rank]) ^ kSign);
    });
  }

  size_t count_;
  // The lower halves. Mirroring them avoids the rounding of probabilities near 1.
  Buffer<double> whole_ranks_, half_ranks_;
};

}  // namespace mixwell::MIXWELL_ISA
