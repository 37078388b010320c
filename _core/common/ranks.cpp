#include "common/ranks.hpp"

#include "common/normal_quantile.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

double probability_of(double rank, size_t count) { return (rank + 0.625) / (count + 0.25); }

// For the ranks `first`, `first` + 1 and so on, up to the middle one.
void tabulate(Buffer<double>& table, double first, size_t count) {
  double* scores = table.reserve((count + 1) / 2);
  in_stretches((count + 1) / 2, [=](int32_t i, int32_t end) {
    for (; i < end && !is_central(probability_of(first + i, count)); ++i) {
      scores[i] = lower_normal_quantile(probability_of(first + i, count));
    }
    for (; i < end; ++i) scores[i] = central_normal_quantile(probability_of(first + i, count));
  });
}

}  // namespace

NormalScores::NormalScores(size_t count, size_t variables) : count_(count) {
  if (count == 0) return;
  tabulate(whole_ranks_, 0, count);
  if (variables >= 16 && count <= 1 << 20) tabulate(half_ranks_, 0.5, count);
}

double NormalScores::score_of_run(size_t first, size_t last) const {
  const size_t doubled = first + last, mirrored = 2 * (count_ - 1) - doubled;
  const size_t lower = min(doubled, mirrored);
  const double* table = lower % 2 ? half_ranks_.data() : whole_ranks_.data();
  const double score =
      table ? table[lower / 2] : lower_normal_quantile(probability_of(0.5 * lower, count_));
  return doubled <= mirrored ? score : -score;
}

void NormalScores::assign(const Sorted& sorted, double* scores) const {
  const uint32_t* order = sorted.order;
  in_stretches(count_, [=](size_t begin, size_t end) {
    scatter(begin, end, [=](size_t rank) { return order[rank]; }, scores);
  });

  const auto are_tied = [](auto left, auto right) { return left == right; };
  for (size_t last = 0;; ++last) {
    const size_t first = find_neighbours(sorted.values, last, count_, are_tied);
    if (first == count_) return;
    last = first + 1;
    while (last + 1 < count_ && sorted.values[last + 1] == sorted.values[first]) ++last;
    const double score = score_of_run(first, last);
    for (size_t rank = first; rank <= last; ++rank) scores[order[rank]] = score;
  }
}

}  // namespace mixwell::MIXWELL_ISA
