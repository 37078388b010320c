#include "common/indicator.hpp"

#include "runtime/parallel.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit sets are read a word at a time");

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
    if (bits == 0) return;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) sums[i] += weight * (bits >> i & 1);
  }

  using Sums = uint64_t[8];
#endif
  Sums sums = {};
};

template <class Test>
void set_bits(const double* values, size_t length, uint8_t* bytes, Test test) {
  for (size_t byte = 0; byte < divide_up(length, 8); ++byte) {
    unsigned bits = 0;
    for (size_t i = 0; i < 8; i += kDoublesPerVector) {
      bits |= lane_bits(test(load<Doubles>(values + 8 * byte + i))) << i;
    }
    bytes[byte] = bits;
  }
}

void clear_beyond(uint8_t* bytes, size_t length) { bytes[length / 8] &= (1 << length % 8) - 1; }

}  // namespace

void IndicatorAutocovariance::load(const double* values, const ChainLayout& layout, double lower,
                                   double upper, MeanAutocovariance& spare) {
  if (layout.count != moments_.chains || layout.length != moments_.length) {
    pitch_ = round_up(divide_up(layout.length, 8) + kMargin, 8);
    const size_t bytes = kMargin + layout.count * pitch_;
    std::memset(bits_.reserve(bytes), 0, bytes);
    counts_.reserve(layout.count);
    pieces_.reserve(layout.count * divide_up(layout.length, 8 * kPieceBytes));
    values_.reserve(layout.length + 8);
  }
  moments_ = {layout.count, layout.length, 0, 0, 0};
  spent_ = known_ = edge_sum_ = 0;
  spare_ = &spare;
  is_expanded_ = false;

  share_out(layout.count, layout.length, [&](size_t chain) {
    const double* draws = values + layout.start(chain);
    if (lower == -kInfinity) {
      set_bits(draws, layout.length, bytes_of(chain), [=](Doubles x) { return x <= upper; });
    } else if (upper == kInfinity) {
      set_bits(draws, layout.length, bytes_of(chain), [=](Doubles x) { return x > lower; });
    } else {
      set_bits(draws, layout.length, bytes_of(chain),
               [=](Doubles x) { return (x > lower) & (x <= upper); });
    }
    clear_beyond(bytes_of(chain), layout.length);
  });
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
  for (uint32_t byte = 0; 8 * size_t{byte} < length; byte += kPieceBytes) {
    const uint8_t* bytes = bytes_of(0) + byte;
    for (uint32_t chain = 0; chain < chains; ++chain, bytes += pitch) {
      const uint64_t bits = MIXWELL_ISA::load<uint64_t>(bytes) & kPieceMask;
      *piece = {bits, chain, byte};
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

  const double size = static_cast<double>(chains) * length;
  moments_.mean = total / size;
  moments_.within = (total * length - squares) / (size * length);
  moments_.between =
      (chains * squares - total * total) / (size * length * max<size_t>(chains - 1, 1));
}

// With C the count of pairs at lag t, k a chain's count of ones, and e its count among the first t
// and the last t draws, the centred products sum to C + sum(k e) / n - sum(k^2) (n + t) / n^2.
void IndicatorAutocovariance::extend() {
  const size_t chains = moments_.chains, length = moments_.length;
  const size_t offset = known_ / 8;
  // Pieces whose partners lie beyond the chain's end are done with.
  while (piece_count_ > 0 && 8 * (pieces_[piece_count_ - 1].byte + offset) >= length) {
    --piece_count_;
  }
  // By now an FFT would have been as cheap, and it keeps long chains from costing n^2.
  spent_ += kPiecePrice * (piece_count_ + chains);
  if (spent_ > Fft::price(chains, Fft::size_for(length, length))) return expand();
  if (piece_count_ > 10'000) checkpoint();

  ByShift pairs, edges;
  const uint8_t* later = bytes_of(0) + offset;
  for (const Piece* piece = pieces_.data(); piece < pieces_.data() + piece_count_; ++piece) {
    const uint8_t* partner = later + piece->chain * pitch_ + piece->byte;
    pairs.count_shared_bits(piece->bits, MIXWELL_ISA::load<uint64_t>(partner));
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
  const double per_draw = 1.0 / length, per_value = per_draw / chains;
  const double squared_counts = squared_counts_, first_lag = known_;
  double* values = &values_[known_];
  for (int i = 0; i < 8; ++i) {
    const double mean_terms = edge_sums[i] - squared_counts * (1 + (first_lag + i) * per_draw);
    values[i] = (static_cast<int64_t>(pairs.sums[i]) + mean_terms * per_draw) * per_value;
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

}  // namespace mixwell::MIXWELL_ISA
