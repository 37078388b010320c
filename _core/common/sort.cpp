#include "common/sort.hpp"

#include <algorithm>

#include "common/sort_key.hpp"
#include "common/sorting_network.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kMaxInsertionSize = 16;
// Beyond this the index leaves the key too few bits.
constexpr size_t kMaxNetworkSize = 16384;
constexpr size_t kBucketSize = 4096;
// Bounds the worst case at O(n log n).
constexpr uint32_t kMaxDepth = 8;

void insertion_sort(double* values, uint32_t* order, size_t count) {
  for (size_t i = 1; i < count; ++i) {
    const double value = values[i];
    const uint32_t index = order[i];
    size_t slot = i;
    for (; slot > 0 && values[slot - 1] > value; --slot) {
      values[slot] = values[slot - 1];
      order[slot] = order[slot - 1];
    }
    values[slot] = value;
    order[slot] = index;
  }
}

}  // namespace

Sorted Sorter::sort(const double* values, size_t count, const Range& range) {
  values_.reserve(count);
  order_.reserve(count);
  // Pending segments never overlap, and each is too long for insertion.
  pending_.reserve(count / kMaxInsertionSize + 1);
  pending_count_ = 0;
  sort_segment({0, static_cast<uint32_t>(count), 0}, values, nullptr, range);

  while (pending_count_ > 0) {
    checkpoint();
    const Segment segment = pending_[--pending_count_];
    const Range part = range_of(&values_[segment.begin], segment.count);
    if (part.is_constant()) continue;
    double* part_values = spare_values_.reserve(max<size_t>(segment.count, kBucketSize));
    uint32_t* part_order = spare_order_.reserve(max<size_t>(segment.count, kBucketSize));
    std::memcpy(part_values, &values_[segment.begin], segment.count * sizeof(double));
    std::memcpy(part_order, &order_[segment.begin], segment.count * sizeof(uint32_t));
    sort_segment(segment, part_values, part_order, part);
  }
  return {values_.data(), order_.data(), count};
}

void Sorter::sort_segment(Segment segment, const double* values, const uint32_t* order,
                          Range range) {
  if (!range.is_finite || segment.depth >= kMaxDepth) {
    sort_by_comparison(segment, values, order);
  } else if (segment.count <= kMaxNetworkSize) {
    sort_by_network(segment, values, order, range);
  } else {
    partition(segment, values, order, range);
  }
}

void Sorter::sort_by_network(Segment segment, const double* values, const uint32_t* order,
                             Range range) {
  const size_t count = segment.count, size = network_size(count);
  const int index_bits = ceil_log2(size);
  int32_t* keys = keys_.reserve(size);
  int32_t* packed = sorted_keys_.reserve(size);

  const SortKey key_of = SortKey::fitted_to(values, count, range, 32 - index_bits);
  for (uint32_t i = 0; i < segment.count; ++i) keys[i] = key_of.packed(values[i], i, index_bits);
  for (size_t i = count; i < size; ++i) keys[i] = INT32_MAX;
  network_sort(keys, packed, size);

  double* __restrict out_values = &values_[segment.begin];
  uint32_t* __restrict out_order = &order_[segment.begin];
  for (size_t i = 0; i < count; ++i) out_order[i] = packed[i] & (size - 1);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) out_values[i] = values[out_order[i]];
  if (order) {
    for (size_t i = 0; i < count; ++i) out_order[i] = order[out_order[i]];
  }
  mend_shared_keys(segment, packed, index_bits);
}

void Sorter::mend_shared_keys(Segment segment, const int32_t* packed, int index_bits) {
  double* values = &values_[segment.begin];
  const auto descends = [](auto left, auto right) { return left > right; };
  for (size_t end = 0;;) {
    size_t begin = find_neighbours(values, end, segment.count, descends);
    if (begin == segment.count) return;
    const int32_t key = packed[begin] >> index_bits;
    end = begin + 2;
    while (begin > 0 && packed[begin - 1] >> index_bits == key) --begin;
    while (end < segment.count && packed[end] >> index_bits == key) ++end;
    const uint32_t start = segment.begin + begin, length = end - begin;
    if (length <= kMaxInsertionSize) {
      insertion_sort(&values_[start], &order_[start], length);
    } else {
      pending_[pending_count_++] = {start, length, segment.depth + 1};
    }
  }
}

// Counts the values in fine bins, then joins bins into buckets that fill the network.
void Sorter::partition(Segment segment, const double* values, const uint32_t* order, Range range) {
  const size_t count = segment.count;
  const int bin_bits = min(ceil_log2(count) - 4, 16);
  const size_t bins = size_t{1} << bin_bits;
  uint32_t* bin_of = reinterpret_cast<uint32_t*>(keys_.reserve(count));
  uint32_t* bin_sizes = bin_sizes_.reserve(bins);
  uint32_t* bucket_of_bin = bucket_of_bin_.reserve(bins);
  uint32_t* ends = bucket_ends_.reserve(bins + 1);

  const SortKey key_of = SortKey::fitted_to(values, count, range, bin_bits);
  for (size_t i = 0; i < count; ++i) bin_of[i] = key_of(values[i]);
  std::memset(bin_sizes, 0, bins * sizeof(uint32_t));
  for_each_index(bin_of, 0, count, [=](size_t, uint32_t bin) { ++bin_sizes[bin]; });

  size_t last_bucket = 0;
  uint32_t filled = ends[0] = segment.begin;
  for (size_t bin = 0; bin < bins; filled += bin_sizes[bin++]) {
    const uint32_t held = filled - ends[last_bucket];
    if (held > 0 && held + bin_sizes[bin] > kBucketSize) ends[++last_bucket] = filled;
    bucket_of_bin[bin] = last_bucket;
  }

  double* out_values = values_.data();
  uint32_t* out_order = order_.data();
  // Each value's bin gives way to its bucket, and then to its place in that bucket.
  uint32_t* slots = bin_of;
  for (size_t i = 0; i < count; ++i) slots[i] = bucket_of_bin[bin_of[i]];
  in_stretches(count, [&](size_t begin, size_t end) {
    for_each_index(slots, begin, end,
                   [=](size_t i, uint32_t bucket) { slots[i] = ends[bucket]++; });
    for_each_index(slots, begin, end, [=](size_t i, uint32_t slot) {
      prefetch(out_values + slot, 64);
      prefetch(out_order + slot, 64);
      out_values[slot] = values[i];
      out_order[slot] = order ? order[i] : i;
    });
  });

  for (uint32_t bucket = 0, begin = segment.begin; bucket <= last_bucket; begin = ends[bucket++]) {
    const uint32_t length = ends[bucket] - begin;
    if (length <= kMaxInsertionSize) {
      insertion_sort(out_values + begin, out_order + begin, length);
    } else {
      pending_[pending_count_++] = {begin, length, segment.depth + 1};
    }
  }
}

void Sorter::sort_by_comparison(Segment segment, const double* values, const uint32_t* order) {
  Pair* pairs = pairs_.reserve(segment.count);
  for (uint32_t i = 0; i < segment.count; ++i) pairs[i] = {values[i], order ? order[i] : i};
  std::sort(pairs, pairs + segment.count, [](Pair a, Pair b) { return a.value < b.value; });
  for (size_t i = 0; i < segment.count; ++i) {
    values_[segment.begin + i] = pairs[i].value;
    order_[segment.begin + i] = pairs[i].index;
  }
}

// Adding 0.0 turns -0.0 into 0.0: the two are tied, so either could stand at a given rank.
double quantile(const Sorted& sorted, double probability) {
  const double position = 1 + (sorted.count - 1) * probability;
  const size_t rank = position;
  const double weight = position - rank, below = sorted.values[rank - 1];
  // Interpolating between equal values could land one ulp low, and so below a run of ties.
  if (weight == 0 || sorted.values[rank] == below) return below + 0.0;
  return (1 - weight) * below + weight * sorted.values[rank];
}

// Whether the middle draws tie after folding depends on the last bit of this very expression.
double median(const Sorted& sorted) {
  const double a = sorted.values[(sorted.count - 1) / 2], b = sorted.values[sorted.count / 2];
  return __builtin_isinf(a + b) ? a / 2 + b / 2 : (a + b) / 2 + 0.0;
}

}  // namespace mixwell::MIXWELL_ISA
