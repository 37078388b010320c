// Sorts a variable's draws and keeps where each came from.
#pragma once

#include "common/buffer.hpp"
#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {

// Ascending values, and the index that each had in the input. Ties keep their order.
struct Sorted {
  double* values;
  uint32_t* order;
  size_t count;
  // False only if all the values differ.
  bool may_have_ties = true;
};

// Each value gets a short integer key that never decreases with it, and the keys are sorted.
// Values that share a key are sorted again with keys fitted to them alone.
class Sorter {
 public:
  // `values` may hold infinities but no NaN. The result lasts until the next call.
  Sorted sort(const double* values, size_t count, const Range& range);

 private:
  struct Segment {
    uint32_t begin, count, depth;
  };

  void sort_pending();

  // These read `values` and `order` (null for 0, 1, ...) and write the segment of the result.
  void sort_segment(Segment segment, const double* values, const uint32_t* order, Range range);
  void sort_by_network(Segment segment, const double* values, const uint32_t* order, Range range);
  void partition(Segment segment, const double* values, const uint32_t* order, Range range);
  void sort_by_comparison(Segment segment, const double* values, const uint32_t* order);

  void finish_or_postpone(Segment segment);
  void mend_shared_keys(Segment segment, const int32_t* packed, int index_bits);

  struct Entry {
    double value;
    uint32_t index;
  };

  // The result, which may be another sorter's.
  double* values_ = nullptr;
  uint32_t* order_ = nullptr;
  RawBuffer<double> own_values_, spare_values_;
  RawBuffer<uint32_t> own_order_, spare_order_, bin_sizes_, bucket_of_bin_, slots_;
  RawBuffer<int32_t> keys_, sorted_keys_;
  Buffer<Entry> entries_;
  RawBuffer<Segment> pending_;
  size_t pending_count_ = 0;
  bool may_have_ties_ = false;
};

// Hyndman and Fan's type 7, as in R and NumPy.
double quantile(const Sorted& sorted, double probability);

double median(const Sorted& sorted);

// How many values satisfy `holds`, which must be true up to some rank and false beyond.
template <class Test>
size_t count_while(const double* values, size_t count, Test holds) {
  size_t found = 0;
  for (size_t step = next_power_of_two(count); step > 0; step /= 2) {
    found += found + step <= count && holds(values[found + step - 1]) ? step : 0;
  }
  return found;
}

inline size_t count_at_most(const Sorted& sorted, double cut) {
  return count_while(sorted.values, sorted.count, [=](double value) { return value <= cut; });
}

}  // namespace mixwell::MIXWELL_ISA
