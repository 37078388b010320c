#include "common/ranks.hpp"

#include "common/normal_quantile.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Scores that outgrow the cache are fetched this many ranks before they are written.
constexpr size_t kMinCountToPrefetch = 1 << 17, kAhead = 128;

template <class Real>
Real probability_of(Real rank, size_t count) {
  return (rank + 0.625) / (count + 0.25);
}

// For the ranks `first`, `first` + 1 and so on, up to the middle one.
void tabulate(RawBuffer<double>& table, double first, size_t count, const Job& job) {
  const size_t size = (count + 1) / 2;
  double* scores = table.reserve(size);
  parallel(job, divide_up(size, kStretchSize), kStretchSize, [&](WorkQueue& queue) {
    for (size_t piece; queue.next(piece);) {
      const size_t end = min((piece + 1) * kStretchSize, size);
      for (size_t i = piece * kStretchSize; i < end; i += kDoublesPerVector) {
        const Doubles p = probability_of(lane_numbers() + (first + i), count);
        Doubles some = central_normal_quantile(p);
        if (!is_central(p[0])) some = is_central(p) ? some : tail_normal_quantile(p);
        store(scores + i, some);
      }
    }
  });
}

}  // namespace

NormalScores::NormalScores(size_t count, size_t variables, const Job& job) : count_(count) {
  if (count == 0) return;
  tabulate(whole_ranks_, 0, count, job);
  if (variables >= 16 && count <= 1 << 20) tabulate(half_ranks_, 0.5, count, job);
}

double NormalScores::score_of_run(size_t first, size_t last) const {
  const size_t doubled = first + last, mirrored = 2 * (count_ - 1) - doubled;
  const size_t lower = min(doubled, mirrored);
  const double* tables[] = {whole_ranks_.data(), half_ranks_.data()};
  const double* table = tables[lower % 2];
  const double score =
      table ? table[lower / 2] : lower_normal_quantile(probability_of(0.5 * lower, count_));
  return doubled <= mirrored ? score : -score;
}

void NormalScores::copy(size_t begin, size_t end, double* __restrict scores) const {
  const double* table = whole_ranks_.data();
  const size_t middle = min(max((count_ + 1) / 2, begin), end), last = count_ - 1;
  for (size_t rank = begin; rank < middle; ++rank) *scores++ = table[rank];
  for (size_t rank = middle; rank < end; ++rank) *scores++ = -table[last - rank];
}

void NormalScores::scatter(size_t first, size_t count, const uint32_t* indices,
                           double* scores) const {
  const size_t lower = min(max((count_ + 1) / 2, first) - first, count);
  const double* table = whole_ranks_.data();
  const auto both_halves = [=, last = count_ - 1 - first](auto ask) {
    for_each_index(indices, 0, lower, [=](size_t i, size_t index) {
      ask(i);
      store(scores + index, bits_of(table[first + i]));
    });
    for_each_index(indices, lower, count, [=](size_t i, size_t index) {
      ask(i);
      store(scores + index, bits_of(table[last - i]) ^ uint64_t{1} << 63);
    });
  };
  if (count_ < kMinCountToPrefetch) return both_halves([](size_t) {});
  both_halves(
      [=](size_t i) { __builtin_prefetch(scores + indices[min(i + kAhead, count - 1)], 1, 2); });
}

size_t NormalScores::score_ties(const double* values, size_t count, size_t first,
                                double* scores) const {
  uint32_t starts[kTieBatch + 1], run_of[kTieBatch];
  size_t runs = starts[0] = run_of[0] = 0;
  for (size_t i = 1; i < count; ++i) {
    starts[runs + 1] = i;
    run_of[i] = runs += values[i] > values[i - 1];
  }
  double of_run[kTieBatch];
  for (size_t run = 0; run < runs; ++run) {
    of_run[run] = score_of_run(first + starts[run], first + starts[run + 1] - 1);
  }
  for (size_t i = 0; i < starts[runs]; ++i) scores[i] = of_run[run_of[i]];
  return starts[runs];
}

void NormalScores::assign(const Sorted& sorted, double* scores) const {
  const uint32_t* order = sorted.order;
  in_stretches(count_, [=](size_t begin, size_t end) {
    scatter(begin, end - begin, order + begin, scores);
  });
  if (!sorted.may_have_ties) return;

  const auto are_tied = [](auto left, auto right) { return left == right; };
  for (size_t last = 0, runs = 0;; ++last) {
    size_t first = find_neighbours(sorted.values, last, count_, are_tied);
    if (first == count_) return;
    if (are_many(++runs, first)) {
      double batch[kTieBatch];
      const size_t scored =
          score_ties(sorted.values + first, min(kTieBatch, count_ - first), first, batch);
      for (size_t i = 0; i < scored; ++i) scores[order[first + i]] = batch[i];
      first += scored;
      runs += scored / 16;
    }
    last = first;
    while (last + 1 < count_ && sorted.values[last + 1] == sorted.values[first]) ++last;
    const double score = score_of_run(first, last);
    for (size_t rank = first; rank <= last; ++rank) scores[order[rank]] = score;
  }
}

}  // namespace mixwell::MIXWELL_ISA
