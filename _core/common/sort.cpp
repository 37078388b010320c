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

// Pending segments never overlap, and each is too long for insertion.
size_t most_pending(size_t count) { return count / kMaxInsertionSize + 1; }

// Calls `visit(i, bin)` for each value i in [begin, end), where `bin` is the top of its key.
template <class Visit>
void for_each_bin(const SortKey key_of, int bin_bits, const double* values, size_t begin,
                  size_t end, Visit visit) {
  constexpr size_t kBatch = 512;
  for (uint32_t keys[kBatch]; begin < end; begin += kBatch) {
    const size_t count = min(kBatch, end - begin);
    for (size_t i = 0; i < count; ++i) keys[i] = key_of(values[begin + i]) >> (32 - bin_bits);
    for_each_index(keys, 0, count, [=](size_t i, size_t bin) { visit(begin + i, bin); });
    if (begin % kMinStepsToShare < kBatch) checkpoint();
  }
}

// Writes the values that sorted keys stand for, and their entries of `order` or else their places.
// Joining them into vectors spares stores, which are scarcer than loads.
void follow_keys(const int32_t* keys, uint32_t place_mask, const double* values,
                 const uint32_t* order, const Sorted out) {
  for (size_t i = 0; i < out.count; ++i) out.order[i] = keys[i] & place_mask;
  size_t i = 0;
#pragma GCC unroll 2
  for (; i + 4 <= out.count; i += 4) {
    const uint64_t low = load<uint64_t>(out.order + i), high = load<uint64_t>(out.order + i + 2);
    const size_t a = uint32_t(low), b = low >> 32, c = uint32_t(high), d = high >> 32;
    store(out.values + i, Quad{values[a], values[b], values[c], values[d]});
    if (!order) continue;
    store(out.order + i, order[a] | uint64_t{order[b]} << 32);
    store(out.order + i + 2, order[c] | uint64_t{order[d]} << 32);
  }
  for (; i < out.count; ++i) {
    out.values[i] = values[out.order[i]];
    if (order) out.order[i] = order[out.order[i]];
  }
}

// Returns whether any values are tied.
bool insertion_sort(double* values, uint32_t* order, size_t count) {
  bool has_ties = false;
  for (size_t i = 1; i < count; ++i) {
    const double value = values[i];
    const uint32_t index = order[i];
    size_t slot = i;
    for (; slot > 0 && values[slot - 1] > value; --slot) {
      values[slot] = values[slot - 1];
      order[slot] = order[slot - 1];
    }
    has_ties |= slot > 0 && values[slot - 1] == value;
    values[slot] = value;
    order[slot] = index;
  }
  return has_ties;
}

// Most values that share a key are a lone pair, which this mends with few branches.
void swap_descending_pairs(double* values, uint32_t* order, size_t count) {
  for (size_t begin = 0; begin + 64 < count; begin += 64) {
    uint64_t descents = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < 64; i += kDoublesPerVector) {
      const double* at = values + begin + i;
      descents |= uint64_t{lane_bits(load<Doubles>(at) > load<Doubles>(at + 1))} << i;
    }
    // A swap changes the next pair, so of a run of descents only the first is taken.
    for (descents &= ~(descents << 1); descents; descents &= descents - 1) {
      const size_t at = begin + __builtin_ctzll(descents);
      std::swap(values[at], values[at + 1]);
      std::swap(order[at], order[at + 1]);
    }
  }
}

}  // namespace

Sorted Sorter::sort(const double* values, size_t count, const Range& range) {
  values_ = own_values_.reserve(count);
  order_ = own_order_.reserve(count);
  pending_.reserve(most_pending(count));
  pending_count_ = 0;
  may_have_ties_ = false;
  sort_segment({0, static_cast<uint32_t>(count), 0}, values, nullptr, range);
  if (count < kMinStepsToShare) {
    sort_pending();
  } else {
    std::atomic<bool> may_have_ties = may_have_ties_;
    parallel(Job{threads_for_item(), nullptr}, pending_count_, kBucketSize, [&](WorkQueue& queue) {
      Sorter helper;
      helper.values_ = values_, helper.order_ = order_;
      for (size_t i; queue.next(i);) {
        helper.pending_.reserve(most_pending(max<size_t>(pending_[i].count, kBucketSize)));
        helper.pending_[helper.pending_count_++] = pending_[i];
        helper.sort_pending();
      }
      if (helper.may_have_ties_) may_have_ties = true;
    });
    may_have_ties_ = may_have_ties;
  }
  return {values_, order_, count, may_have_ties_};
}

void Sorter::sort_pending() {
  while (pending_count_ > 0) {
    checkpoint();
    const Segment segment = pending_[--pending_count_];
    const Range part = range_of(&values_[segment.begin], segment.count);
    may_have_ties_ |= part.is_constant();
    if (part.is_constant()) continue;
    double* part_values = spare_values_.reserve(max<size_t>(segment.count, kBucketSize));
    uint32_t* part_order = spare_order_.reserve(max<size_t>(segment.count, kBucketSize));
    std::memcpy(part_values, &values_[segment.begin], segment.count * sizeof(double));
    std::memcpy(part_order, &order_[segment.begin], segment.count * sizeof(uint32_t));
    sort_segment(segment, part_values, part_order, part);
  }
}

void Sorter::finish_or_postpone(Segment segment) {
  if (segment.count <= kMaxInsertionSize) {
    may_have_ties_ |=
        insertion_sort(values_ + segment.begin, order_ + segment.begin, segment.count);
  } else {
    pending_[pending_count_++] = segment;
  }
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
  const uint32_t count = segment.count, size = network_size(count);
  int32_t* keys = keys_.reserve(size);
  int32_t* packed = sorted_keys_.reserve(size);

  const SortKey key_of(values, count, range);
  for (uint32_t i = 0; i < segment.count; ++i) {
    // Flipping the top bit makes signed comparison, which every CPU has, give unsigned order.
    keys[i] = ((key_of(values[i]) & -size) | i) ^ 0x8000'0000;
  }
  for (size_t i = count; i < size; ++i) keys[i] = INT32_MAX;
  network_sort(keys, packed, size);

  follow_keys(packed, size - 1, values, order,
              {values_ + segment.begin, order_ + segment.begin, count});
  // Only the largest networks leave the keys so few bits that many are shared.
  if (size == kMaxNetworkSize)
    swap_descending_pairs(values_ + segment.begin, order_ + segment.begin, count);
  mend_shared_keys(segment, packed, ceil_log2(size));
}

void Sorter::mend_shared_keys(Segment segment, const int32_t* packed, int index_bits) {
  double* values = &values_[segment.begin];
  const auto descends = [](auto left, auto right) { return left > right; };
  const auto fails_to_rise = [](auto left, auto right) { return left >= right; };
  for (size_t end = 0;;) {
    size_t begin = may_have_ties_ ? find_neighbours(values, end, segment.count, descends)
                                  : find_neighbours(values, end, segment.count, fails_to_rise);
    if (begin == segment.count) return;
    may_have_ties_ |= values[begin] == values[begin + 1];
    const int32_t key = packed[begin] >> index_bits;
    end = begin + 2;
    while (begin > 0 && packed[begin - 1] >> index_bits == key) --begin;
    while (end < segment.count && packed[end] >> index_bits == key) ++end;
    const uint32_t start = segment.begin + begin, length = end - begin;
    finish_or_postpone({start, length, segment.depth + 1});
  }
}

// Counts the values in fine bins, then joins bins into buckets that fill the network. Each thread
// takes one piece of the values, and has its own slots in every bucket.
void Sorter::partition(Segment segment, const double* values, const uint32_t* order, Range range) {
  const size_t count = segment.count;
  const int bin_bits = min(ceil_log2(count) - 7, 16);
  const size_t bins = size_t{1} << bin_bits;
  const size_t pieces = min<size_t>(threads_for_item(), divide_up(count, kMinStepsToShare));
  uint32_t* bin_sizes = bin_sizes_.reserve(pieces * bins);
  uint32_t* bucket_of_bin = bucket_of_bin_.reserve(bins);
  uint32_t* slots = slots_.reserve(pieces * bins);
  std::memset(bin_sizes, 0, pieces * bins * sizeof(uint32_t));
  std::memset(slots, 0, pieces * bins * sizeof(uint32_t));

  const SortKey key_of(values, count, range);
  const auto in_pieces = [&](uint32_t* tables, auto visit) {
    share_out(pieces, count / pieces, [&](size_t piece) {
      for_each_bin(
          key_of, bin_bits, values, piece * count / pieces, (piece + 1) * count / pieces,
          [visit, table = tables + piece * bins](size_t i, size_t bin) { visit(table, i, bin); });
    });
  };
  in_pieces(bin_sizes, [](uint32_t* sizes, size_t, size_t bin) { ++sizes[bin]; });

  size_t last_bucket = 0;
  for (size_t bin = 0, held = 0; bin < bins; ++bin) {
    size_t size = 0;
    for (size_t piece = 0; piece < pieces; ++piece) size += bin_sizes[piece * bins + bin];
    if (held > 0 && held + size > kBucketSize) ++last_bucket, held = 0;
    held += size;
    bucket_of_bin[bin] = last_bucket;
    for (size_t piece = 0; piece < pieces; ++piece) {
      slots[piece * bins + last_bucket] += bin_sizes[piece * bins + bin];
    }
  }
  for (uint32_t bucket = 0, filled = segment.begin; bucket <= last_bucket; ++bucket) {
    for (size_t piece = 0; piece < pieces; ++piece) {
      const uint32_t size = slots[piece * bins + bucket];
      slots[piece * bins + bucket] = filled;
      filled += size;
    }
  }

  in_pieces(slots,
            [=, out_values = values_, out_order = order_](uint32_t* next, size_t i, size_t bin) {
              const size_t slot = next[bucket_of_bin[bin]]++;
              prefetch(out_values + slot, 64);
              prefetch(out_order + slot, 64);
              store(out_values + slot, bits_of(values[i]));
              out_order[slot] = i;
            });
  if (order) {
    uint32_t* dealt = order_ + segment.begin;
    for (size_t i = 0; i < count; ++i) dealt[i] = order[dealt[i]];
  }

  const uint32_t* ends = slots + (pieces - 1) * bins;
  for (uint32_t bucket = 0, begin = segment.begin; bucket <= last_bucket; begin = ends[bucket++]) {
    finish_or_postpone({begin, ends[bucket] - begin, segment.depth + 1});
  }
}

void Sorter::sort_by_comparison(Segment segment, const double* values, const uint32_t* order) {
  may_have_ties_ = true;
  Entry* entries = entries_.reserve(segment.count);
  for (uint32_t i = 0; i < segment.count; ++i) entries[i] = {values[i], order ? order[i] : i};
  std::sort(entries, entries + segment.count, [](Entry a, Entry b) {
    return a.value != b.value ? a.value < b.value : a.index < b.index;
  });
  for (size_t i = 0; i < segment.count; ++i) {
    values_[segment.begin + i] = entries[i].value;
    order_[segment.begin + i] = entries[i].index;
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
