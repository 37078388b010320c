// Distances between the states of a sampler.
#include "common/gather.hpp"
#include "common/sort.hpp"
#include "discrete/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kEntriesPerItem = 16'384;

// The sum of `term` over the differences, which must be zero at zero.
template <class Term>
double sum_over_gaps(const double* a, const double* b, size_t size, Term term) {
  Quad sums{};
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) sums += term(load_quad(a + i) - load_quad(b + i));
  double total = sum_lanes(sums);
  for (; i < size; ++i) total += term(a[i] - b[i]);
  return total;
}

// Counts the ordered pairs of items that share a cluster in just one of two partitions, in time
// linear in the items: sum(a^2) + sum(b^2) - 2 sum(ab^2) over cluster sizes and their overlaps.
class PairCounter {
 public:
  PairCounter(const double* origin, size_t size)
      : origin_(origin), size_(size), next_(size), counts_(size) {
    // Chains each cluster's items, starting from the first, which is its label.
    for (size_t item = 0; item < size; ++item) next_[item] = size;
    for (size_t item = 0; item < size; ++item) {
      const size_t first = origin[item];
      if (first == item) continue;
      next_[item] = next_[first];
      next_[first] = item;
    }
    origin_pairs_ = pairs_within(origin);
  }

  double distance(const double* labels) {
    int64_t shared = 0;
    for (size_t first = 0; first < size_; ++first) {
      if (origin_[first] != first) continue;
      for (size_t item = first; item < size_; item = next_[item]) shared += add(labels[item]);
      for (size_t item = first; item < size_; item = next_[item]) count_of(labels[item]) = 0;
    }
    return origin_pairs_ + pairs_within(labels) - 2 * shared;
  }

 private:
  int64_t& count_of(double label) { return counts_[static_cast<int64_t>(label)]; }

  // What one more item adds to the square of its cluster's size.
  int64_t add(double label) { return 2 * count_of(label)++ + 1; }

  int64_t pairs_within(const double* labels) {
    int64_t pairs = 0;
    for (size_t item = 0; item < size_; ++item) pairs += add(labels[item]);
    std::memset(counts_.data(), 0, size_ * sizeof(int64_t));
    return pairs;
  }

  const double* origin_;
  const size_t size_;
  Buffer<uint32_t> next_;
  Buffer<int64_t> counts_;
  int64_t origin_pairs_;
};

}  // namespace

void distances_from(const double* origin, const double* states, size_t size, const int64_t* rows,
                    size_t count, Metric metric, double* out, const Job& job) {
  const size_t per_item = divide_up(kEntriesPerItem, size);
  // An entry costs far less than a draw elsewhere, so threads pay off later.
  parallel(job, divide_up(count, per_item), per_item * size / 8, [&](WorkQueue& queue) {
    const auto fill = [&](auto distance) {
      for (size_t item; queue.next(item);) {
        for (size_t i = item * per_item; i < min((item + 1) * per_item, count); ++i) {
          out[i] = distance(states + rows[i] * size);
        }
      }
    };
    const auto sum_of = [=](auto term) {
      return [=](const double* state) { return sum_over_gaps(origin, state, size, term); };
    };
    if (metric == kSameCluster) {
      PairCounter counter(origin, size);
      fill([&](const double* state) { return counter.distance(state); });
    } else if (metric == kEuclidean) {
      const auto squares = sum_of([](auto gap) { return gap * gap; });
      fill([&](const double* state) { return std::sqrt(squares(state)); });
    } else if (metric == kManhattan) {
      fill(sum_of([](auto gap) { return max(gap, -gap); }));
    } else {
      fill([=](const double* state) {
        int64_t mismatches = 0;
        for (size_t i = 0; i < size; ++i) mismatches += origin[i] != state[i];
        return mismatches;
      });
    }
  });
}

void canonical_labels(const DrawsView& view, double* out, const Job& job) {
  const size_t size = view.chains * view.draws;
  for_each_variable(view, job, [&] {
    return [&, sorter = Sorter()](size_t variable, const double* labels) mutable {
      double* result = out + variable * size;
      const Range range = range_of(labels, size);
      if (!range.is_finite) {
        for (size_t item = 0; item < size; ++item) result[item] = kNaN;
        return;
      }
      const Sorted sorted = sorter.sort(labels, size, range);
      for (size_t begin = 0, end = 0; begin < size; begin = end) {
        uint32_t first = UINT32_MAX;
        for (; end < size && sorted.values[end] == sorted.values[begin]; ++end) {
          first = min(first, sorted.order[end]);
        }
        for (size_t rank = begin; rank < end; ++rank) result[sorted.order[rank]] = first;
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
