#include "common/ranks.hpp"

#include "common/normal_quantile.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// The distances fall to a valley, then rise. The `taken` nearest fill the window that starts at
// the returned position. Ties go to the left, as in the merge.
size_t window_start(const double* distances, size_t count, size_t valley, size_t taken) {
  size_t low = valley > taken ? valley - taken : 0, high = min(valley, count - taken);
  while (low < high) {
    const size_t middle = (low + high) / 2;
    const bool slides_right = distances[middle] > distances[middle + taken];
    low = slides_right ? middle + 1 : low;
    high = slides_right ? high : middle;
  }
  return low;
}

// Widens the window by its nearer neighbour, step by step, and records where it starts after each.
void merge_outward(const double* unmerged, size_t count, size_t valley, double* __restrict merged,
                   uint32_t* __restrict starts) {
  const auto widen = [=](size_t& start, size_t taken) {
    // Non-negative doubles compare like their bits, and integer comparisons are quicker.
    const uint64_t left = load<uint64_t>(unmerged + start - 1);
    const uint64_t right = load<uint64_t>(unmerged + taken + start);
    start = start - 1 + (right < left);
    store(merged + taken, min(left, right));
    starts[taken] = start;
  };
  // Each step waits for the one before, so several stretches are merged side by side.
  constexpr size_t kStretches = 5;
  const size_t length = count / kStretches;
  size_t start[kStretches];
#pragma GCC unroll 8
  for (size_t i = 0; i < kStretches; ++i)
    start[i] = window_start(unmerged, count, valley, i * length);
  for (size_t step = 0; step < length; ++step) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kStretches; ++i) widen(start[i], i * length + step);
  }
  for (size_t taken = kStretches * length; taken < count; ++taken)
    widen(start[kStretches - 1], taken);
}

}  // namespace

NormalScores::NormalScores(size_t count, size_t variables) : count_(count), whole_ranks_(count) {
  for (size_t rank = 0; 2 * rank < count; ++rank) {
    const double score = score_of_rank(rank);
    whole_ranks_[count - 1 - rank] = -score;
    whole_ranks_[rank] = score;
  }
  if (variables < 16 || count > 1 << 20) return;
  half_ranks_.reserve(count);
  for (size_t rank = 0; 2 * rank + 1 < count; ++rank) {
    const double score = score_of_rank(rank + 0.5);
    half_ranks_[count - 2 - rank] = -score;
    half_ranks_[rank] = score;
  }
}

// Mirroring the upper half avoids the rounding of probabilities near 1.
double NormalScores::score_of_rank(double rank) const {
  const double mirrored = count_ - 1 - rank;
  const double score = lower_normal_quantile((min(rank, mirrored) + 0.625) / (count_ + 0.25));
  return rank <= mirrored ? score : -score;
}

double NormalScores::score_of_run(size_t first, size_t last) const {
  const double* table = (first + last) % 2 ? half_ranks_.data() : whole_ranks_.data();
  return table ? table[(first + last) / 2] : score_of_rank(0.5 * (first + last));
}

void NormalScores::assign(const Sorted& sorted, double* scores) const {
  const double* table = whole_ranks_.data();
  const uint32_t* order = sorted.order;
  in_stretches(count_, [=](size_t begin, size_t end) {
    for_each_index(order, begin, end,
                   [=](size_t rank, uint32_t index) { scores[index] = table[rank]; });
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

Sorted Folder::fold(const Sorted& sorted, double centre) {
  const size_t count = sorted.count;
  const double* values = sorted.values;
  // An infinite distance at each end stops the merge without a bounds check.
  double* unmerged = unmerged_.reserve(count + 2) + 1;
  unmerged[-1] = unmerged[count] = kInfinity;
  const double scale = __builtin_isinf(values[count - 1] - values[0]) ? 0.5 : 1;
  for (size_t i = 0; i < count; ++i)
    unmerged[i] = __builtin_fabs(values[i] * scale - centre * scale);

  size_t valley = 0;
  for (size_t step = next_power_of_two(count); step > 0; step /= 2) {
    valley += valley + step <= count && values[valley + step - 1] < centre ? step : 0;
  }

  double* distances = distances_.reserve(count);
  uint32_t* starts = starts_.reserve(count + 1);
  starts[0] = valley;
  merge_outward(unmerged, count, valley, distances, starts + 1);

  uint32_t* __restrict order = order_.reserve(count);
  for (uint32_t taken = 0; taken < static_cast<uint32_t>(count); ++taken) {
    order[taken] = starts[taken + 1] + (starts[taken + 1] == starts[taken] ? taken : 0);
  }
#pragma GCC unroll 4
  for (size_t taken = 0; taken < count; ++taken) order[taken] = sorted.order[order[taken]];
  return {distances, order, count};
}

}  // namespace mixwell::MIXWELL_ISA
