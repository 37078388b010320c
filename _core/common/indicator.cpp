#include "common/indicator.hpp"

#include "common/look_up.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kPieceBytes = 7;
constexpr uint64_t kPieceMask = (uint64_t{1} << 8 * kPieceBytes) - 1;

// Of eight lags of one piece, in the cycles of Fft::price.
constexpr double kPiecePrice = 2;

// A sum for each shift from 0 to 7.
struct ByShift {
#ifdef __AVX512F__
  void count_shared_bits(uint64_t bits, uint64_t shifted) {
    const Sums shared = bits & (Sums{} + shifted) >> Sums{0, 1, 2, 3, 4, 5, 6, 7};
    sums += reinterpret_cast<Sums>(_mm512_popcnt_epi64(reinterpret_cast<__m512i>(shared)));
  }

  void add_where_set(uint8_t bits, uint64_t weight) {
    sums += reinterpret_cast<Sums>(_mm512_maskz_set1_epi64(bits, weight));
  }

  using Sums = uint64_t __attribute__((vector_size(64)));
#else
  void count_shared_bits(uint64_t bits, uint64_t shifted) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) sums[i] += __builtin_popcountll(bits & shifted >> i);
  }

  void add_where_set(uint8_t bits, uint64_t weight) {
    static constexpr uint64_t kBits[] = {1, 2, 4, 8, 16, 32, 64, 128};
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += kDoublesPerVector) {
      // This is all ones where the bit is set, and otherwise zero.
      const DoubleBits is_set = (((load<DoubleBits>(kBits + i) & bits) - 1) >> 63) - 1;
      store(sums + i, load<DoubleBits>(sums + i) + (is_set & weight));
    }
  }

  using Sums = uint64_t[8];
#endif
  Sums sums = {};
};

void clear_beyond(uint8_t* bytes, size_t length) { bytes[length / 8] &= (1 << length % 8) - 1; }

// From the sums of the chains' counts of ones, and of their squares.
ChainMoments moments_of_counts(size_t chains, size_t length, uint64_t total, uint64_t squares) {
  const double size = static_cast<double>(chains) * length;
  return {chains, length, total / size, (total * length - squares) / (size * length),
          (chains * squares - total * total) / (size * length * max<size_t>(chains - 1, 1))};
}

// With C the count of pairs at lag t, k a chain's count of ones, and e its count among the first t
// and the last t draws, the centred products sum to C + sum(k e) / n - sum(k^2) (n + t) / n^2.
double autocovariance_of_counts(const ChainMoments& moments, double lag, int64_t pairs,
                                double edge_sum, double squared_counts) {
  const double per_draw = 1.0 / moments.length, per_value = per_draw / moments.chains;
  return (pairs + (edge_sum - squared_counts * (1 + lag * per_draw)) * per_draw) * per_value;
}

}  // namespace

void IndicatorAutocovariance::load(const double* values, const ChainLayout& layout, double cut,
                                   MeanAutocovariance& spare) {
  const size_t size = layout.start(layout.count - 1) + layout.length;
  uint8_t* bytes = reinterpret_cast<uint8_t*>(marks_.reserve(divide_up(size, 64)));
  for (size_t first = 0; first < size; first += 8) {
    unsigned bits = 0;
    for (size_t i = 0; i < 8; i += kDoublesPerVector) {
      bits |= lane_bits(MIXWELL_ISA::load<Doubles>(values + first + i) <= cut) << i;
    }
    bytes[first / 8] = bits;
  }
  take_marks(layout, spare);
}

void IndicatorAutocovariance::load(const Sorted& sorted, size_t begin, size_t end,
                                   const ChainLayout& layout, MeanAutocovariance& spare) {
  const size_t words = divide_up(sorted.count, 64);
  uint64_t* marks = marks_.reserve(words);
  const bool is_most = 2 * (end - begin) > sorted.count;
  std::memset(marks, is_most ? 0xff : 0, words * sizeof *marks);
  const auto flip = [&](size_t from, size_t to) {
    for_each_index(sorted.order, from, to,
                   [=](size_t, size_t index) { marks[index / 64] ^= uint64_t{1} << index % 64; });
  };
  is_most ? flip(0, begin), flip(end, sorted.count) : flip(begin, end);
  take_marks(layout, spare);
}

void IndicatorAutocovariance::take_marks(const ChainLayout& layout, MeanAutocovariance& spare) {
  if (layout.count != moments_.chains || layout.length != moments_.length) {
    pitch_ = round_up(divide_up(layout.length, 8) + kMargin, 8);
    const size_t bytes = kMargin + layout.count * pitch_;
    std::memset(bits_.reserve(bytes), 0, bytes);
    counts_.reserve(layout.count);
    pieces_.reserve(layout.count * divide_up(layout.length, 8 * kPieceBytes));
    values_.reserve(layout.length + 8);
  }
  moments_ = {layout.count, layout.length, 0, 0, 0};
  known_ = edge_sum_ = 0;
  budget_ = Fft::price(layout.count, Fft::size_for(layout.length, layout.length));
  spare_ = &spare;
  is_expanded_ = false;

  const size_t words = divide_up(layout.length, 64);
  for (size_t chain = 0; chain < layout.count; ++chain) {
    const uint64_t* marks = &marks_[layout.start(chain) / 64];
    const int shift = layout.start(chain) % 64;
    uint8_t* bytes = bytes_of(chain);
    for (size_t i = 0; i < words; ++i) {
      const uint64_t word = marks[i] >> shift | marks[i + 1] << 1 << (63 - shift);
      store(bytes + 8 * i, i + 1 < words ? word : word & ~uint64_t{0} >> -layout.length % 64);
    }
  }
  summarise();
  if (moments_.mean > 0.5) {
    complement();
    summarise();
  }
}

// The complement has the same autocovariance, and fewer ones mean less work and less rounding.
void IndicatorAutocovariance::complement() {
  for (size_t chain = 0; chain < moments_.chains; ++chain) {
    uint8_t* bytes = bytes_of(chain);
    for (size_t byte = 0; byte < divide_up(moments_.length, 8); ++byte) bytes[byte] ^= 0xff;
    clear_beyond(bytes, moments_.length);
  }
}

void IndicatorAutocovariance::summarise() {
  const size_t chains = moments_.chains, length = moments_.length, pitch = pitch_;
  Piece* piece = pieces_.data();
  const uint8_t* first = bytes_of(0);
  for (size_t byte = 0; 8 * byte < length; byte += kPieceBytes) {
    for (size_t offset = byte; offset < chains * pitch; offset += pitch) {
      const uint64_t bits = MIXWELL_ISA::load<uint64_t>(first + offset) & kPieceMask;
      *piece = {bits, offset, byte};
      piece += bits != 0;
    }
  }
  uint64_t total = 0, squares = 0;
  for (size_t chain = 0; chain < chains; ++chain) {
    const uint8_t* bytes = bytes_of(chain);
    uint64_t count = 0;
    for (size_t byte = 0; 8 * byte < length; byte += 8) {
      count += __builtin_popcountll(MIXWELL_ISA::load<uint64_t>(bytes + byte));
    }
    counts_[chain] = count;
    total += count;
    squares += count * count;
  }
  piece_count_ = piece - pieces_.data();
  squared_counts_ = squares;
  moments_ = moments_of_counts(chains, length, total, squares);
}

void IndicatorAutocovariance::extend() {
  const size_t chains = moments_.chains, length = moments_.length;
  const size_t offset = known_ / 8;
  // Pieces whose partners lie beyond the chain's end are done with.
  while (piece_count_ > 0 && 8 * (pieces_[piece_count_ - 1].byte + offset) >= length) {
    --piece_count_;
  }
  // By now an FFT would have been as cheap, and it keeps long chains from costing n^2.
  if ((budget_ -= kPiecePrice * (piece_count_ + chains)) < 0) return expand();
  if (piece_count_ > 10'000) checkpoint();

  ByShift pairs, edges;
  const uint8_t* later = bytes_of(0) + offset;
#pragma GCC unroll 4
  for (size_t i = 0; i < piece_count_; ++i) {
    pairs.count_shared_bits(pieces_[i].bits,
                            MIXWELL_ISA::load<uint64_t>(later + pieces_[i].offset));
  }
  // Counted from the byte before the chain, as the last eight draws may start ahead of it.
  const size_t tail_bit = length - known_;
  ByShift reversed_edges;
  for (size_t chain = 0; chain < chains; ++chain) {
    const uint8_t* bytes = bytes_of(chain);
    edges.add_where_set(bytes[offset], counts_[chain]);
    reversed_edges.add_where_set(
        MIXWELL_ISA::load<uint16_t>(bytes - 1 + tail_bit / 8) >> tail_bit % 8, counts_[chain]);
  }

  double edge_sums[8];
  for (int i = 0; i < 8; ++i) {
    edge_sums[i] = static_cast<int64_t>(edge_sum_);
    edge_sum_ += edges.sums[i] + reversed_edges.sums[7 - i];
  }
  const ChainMoments moments = moments_;
  const double squared_counts = squared_counts_, first_lag = known_;
  double* values = &values_[known_];
  for (int i = 0; i < 8; ++i) {
    values[i] = autocovariance_of_counts(moments, first_lag + i, pairs.sums[i], edge_sums[i],
                                         squared_counts);
  }
  known_ += 8;
}

void IndicatorAutocovariance::expand() {
  const size_t chains = moments_.chains, length = moments_.length;
  const ChainLayout layout = ChainLayout::whole(chains, length);
  double* series = spare_->staging(layout);
  for (size_t chain = 0; chain < chains; ++chain) {
    const uint8_t* bytes = bytes_of(chain);
    for (size_t t = 0; t < length; ++t) series[chain * length + t] = bytes[t / 8] >> t % 8 & 1;
  }
  spare_->load(series, layout, 1);
  is_expanded_ = true;
}

void ShortIndicator::load(const Sorted& sorted, size_t begin, size_t end,
                          const ChainLayout& layout) {
  // A bit stands for a pair of chains, which spans `stride` draws. So each draw has two sets.
  const size_t length = layout.length, stride = layout.pair_stride;
  const size_t words = divide_up(divide_up(layout.count, 2), 64);
  uint64_t* sets = sets_.reserve(stride * words);
  std::memset(sets, 0, stride * words * sizeof *sets);
  const auto mark = [=, pair_of = ChainOfIndex(stride)](size_t from, size_t to) {
    for_each_index(sorted.order, from, to, [=](size_t, size_t index) {
      const size_t pair = pair_of(index);
      sets[(index - pair * stride) * words + pair / 64] |= uint64_t{1} << pair % 64;
    });
  };
  // The complement has the same autocovariance.
  2 * (end - begin) > sorted.count ? mark(0, begin), mark(end, sorted.count) : mark(begin, end);

  // The weight of a draw is the sum of the counts of the chains that have a one there.
  uint64_t pairs[kMaxLength] = {}, weights[kMaxLength] = {}, squared_counts = 0, edge_sum = 0;
  const size_t second = layout.second_offset * words;
  for (size_t t = 0; t < length; ++t) {
    for (size_t lag = 0; t + lag < length; ++lag) {
      const uint64_t *earlier = sets + t * words, *later = earlier + lag * words;
      uint64_t shared = 0;
      for (size_t i = 0; i < words; ++i) {
        shared += __builtin_popcountll(earlier[i] & later[i]) +
                  __builtin_popcountll(earlier[second + i] & later[second + i]);
      }
      pairs[lag] += shared, weights[t] += shared;
      if (lag > 0) weights[t + lag] += shared;
    }
    squared_counts += weights[t];
  }
  moments_ = moments_of_counts(layout.count, length, pairs[0], squared_counts);
  for (size_t lag = 0; lag < length; ++lag) {
    values_[lag] = autocovariance_of_counts(moments_, lag, pairs[lag], edge_sum, squared_counts);
    edge_sum += weights[lag] + weights[length - 1 - lag];
  }
}

}  // namespace mixwell::MIXWELL_ISA
