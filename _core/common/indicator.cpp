#include "common/indicator.hpp"

#include "runtime/parallel.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit sets are read a word at a time");

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kPieceBytes = 7;
constexpr uint64_t kPieceMask = (uint64_t{1} << 8 * kPieceBytes) - 1;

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
                                   double upper) {
  if (layout.count != moments_.chains || layout.length != moments_.length) {
    pitch_ = round_up(2 * divide_up(layout.length, 8) + kMargin, 8);
    const size_t bytes = kMargin + layout.count * pitch_;
    std::memset(bits_.reserve(bytes), 0, bytes);
    counts_.reserve(layout.count);
    pieces_.reserve(layout.count * divide_up(layout.length, 8 * kPieceBytes));
    values_.reserve(layout.length + 8);
  }
  moments_ = {layout.count, layout.length, 0, 0, 0};
  known_ = edge_sum_ = 0;
  is_expanded_ = false;

  for (size_t chain = 0; chain < layout.count; ++chain) {
    const double* draws = values + layout.start(chain);
    if (lower == -kInfinity) {
      set_bits(draws, layout.length, bits_of(chain), [=](Doubles x) { return x <= upper; });
    } else if (upper == kInfinity) {
      set_bits(draws, layout.length, bits_of(chain), [=](Doubles x) { return x > lower; });
    } else {
      set_bits(draws, layout.length, bits_of(chain),
               [=](Doubles x) { return (x > lower) & (x <= upper); });
    }
    clear_beyond(bits_of(chain), layout.length);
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
    uint8_t* bytes = bits_of(chain);
    for (size_t byte = 0; byte < divide_up(moments_.length, 8); ++byte) bytes[byte] ^= 0xff;
    clear_beyond(bytes, moments_.length);
  }
}

void IndicatorAutocovariance::summarise() {
  const size_t chains = moments_.chains, length = moments_.length;
  uint64_t total = 0, squares = 0;
  Piece* piece = pieces_.data();
  for (size_t chain = 0; chain < chains; ++chain) {
    const uint8_t* bytes = bits_of(chain);
    uint64_t count = 0;
    for (size_t byte = 0; 8 * byte < length; byte += kPieceBytes) {
      const uint64_t bits = MIXWELL_ISA::load<uint64_t>(bytes + byte) & kPieceMask;
      *piece = {bits, bytes + byte};
      piece += bits != 0;
      count += __builtin_popcountll(bits);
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
  // By now an FFT would have been as cheap, and it keeps long chains from costing n^2.
  if (known_ * (piece_count_ + chains) > 24 * chains * length) return expand();
  if (piece_count_ > 10'000) checkpoint();

  uint64_t pairs[8] = {}, edges[8] = {};
  const size_t offset = known_ / 8;
  for (const Piece* piece = pieces_.data(); piece < pieces_.data() + piece_count_; ++piece) {
    const uint64_t later = MIXWELL_ISA::load<uint64_t>(piece->source + offset);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) pairs[i] += __builtin_popcountll(piece->bits & later >> i);
  }
  // Counted from the byte before the chain, as the last eight draws may start ahead of it.
  const size_t tail_bit = length - known_;
  for (size_t chain = 0; chain < chains; ++chain) {
    const uint8_t* bytes = bits_of(chain);
    const unsigned head = bytes[offset];
    const unsigned tail =
        MIXWELL_ISA::load<uint16_t>(bytes - 1 + tail_bit / 8) >> tail_bit % 8 & 0xff;
    if (!(head | tail)) continue;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i)
      edges[i] += counts_[chain] * ((head >> i & 1) + (tail >> (7 - i) & 1));
  }

  const double per_draw = 1.0 / length, per_value = per_draw / chains;
  for (int i = 0; i < 8; ++i, ++known_) {
    const double mean_terms = edge_sum_ - squared_counts_ * (1 + known_ * per_draw);
    values_[known_] = (pairs[i] + mean_terms * per_draw) * per_value;
    edge_sum_ += edges[i];
  }
}

void IndicatorAutocovariance::expand() {
  const size_t chains = moments_.chains, length = moments_.length;
  double* series = zeros_and_ones_.reserve(chains * length);
  for (size_t chain = 0; chain < chains; ++chain) {
    const uint8_t* bytes = bits_of(chain);
    for (size_t t = 0; t < length; ++t) series[chain * length + t] = bytes[t / 8] >> t % 8 & 1;
  }
  expanded_.load(series, ChainLayout::whole(chains, length), 1);
  is_expanded_ = true;
}

}  // namespace mixwell::MIXWELL_ISA
