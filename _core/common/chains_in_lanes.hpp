// Along a short chain, a vector loop would be mostly its own start and end. So here the lanes run
// across the chains instead.
#pragma once

#include "common/chains.hpp"
#include "common/octet.hpp"

namespace mixwell::MIXWELL_ISA {

// Eight chains, each minus its mean, as one `Octet` for each draw.
class ChainsInLanes {
 public:
  static constexpr size_t kMaxLength = 128;

  // At most a quarter of the lanes may be idle.
  static bool suits(const ChainLayout& layout) {
    return layout.length <= kMaxLength && 4 * layout.count >= 3 * round_up(layout.count, kOctet);
  }

  ChainsInLanes(const double* rows, size_t length) : rows_(rows), length_(length) {}

  // Like `moments_of`, for the chains from `first` on. Lanes without a chain get rows of zeros.
  static void centre(const double* values, const ChainLayout& layout, size_t first, double origin,
                     double scale, double* rows, double* means, double* squares) {
    static constexpr double kNoChain[kMaxLength + kOctet] = {};
    constexpr size_t kSide = kDoublesPerVector;
    const size_t length = layout.length;
    Octet shifts;
#pragma GCC unroll 4
    for (size_t part = 0; part < Octet::kParts; ++part) {
      const double* chains[kSide];
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kSide; ++lane) {
        const size_t chain = first + part * kSide + lane;
        chains[lane] = chain < layout.count ? values + layout.start(chain) : kNoChain;
      }
      Doubles starts{}, sums{};
      for (size_t t = 0; t < length; t += kSide) {
        Doubles square[kSide];
#pragma GCC unroll 8
        for (size_t i = 0; i < kSide; ++i) square[i] = load<Doubles>(chains[i] + t);
        transpose_square(square);
        if (t == 0) starts = square[0] * scale;
#pragma GCC unroll 8
        for (size_t i = 0; i < kSide; ++i) {
          if (t + i == length) break;
          const Doubles gaps = square[i] * scale - starts;
          store(rows + (t + i) * kOctet + part * kSide, gaps);
          sums += gaps;
        }
      }
      shifts.parts[part] = sums / static_cast<double>(length);
      store(means + part * kSide, (starts - origin * scale) + shifts.parts[part]);
    }
    Octet sums{};
    for (size_t t = 0; t < length; ++t) {
      const Octet deviations = load_octet(rows + t * kOctet) - shifts;
      store_octet(rows + t * kOctet, deviations);
      sums = sums + deviations * deviations;
    }
    store_octet(squares, sums);
  }

  // Adds the products at lags k and k + 1 to `sums`, for k = first, first + 2 and so on.
  template <size_t kPairs>
  [[gnu::always_inline]] void add_pair_products(size_t first, Octet (&sums)[kPairs]) const {
    Octet earlier{};
    for (size_t t = 0; t + first < length_; ++t) {
      const Octet pairs = row(t) + earlier;
      earlier = row(t);
#pragma GCC unroll 8
      for (size_t i = 0; i < kPairs; ++i) {
        if (t + first + 2 * i >= length_) break;
        sums[i] = sums[i] + pairs * row(t + first + 2 * i);
      }
    }
  }

  Octet products_at(size_t lag) const {
    Octet sums{};
    for (size_t t = 0; t + lag < length_; ++t) sums = sums + row(t) * row(t + lag);
    return sums;
  }

  double stretch_sum(size_t lane, size_t begin, size_t count) const {
    double sum = 0;
    for (size_t t = begin; t < begin + count; ++t) sum += rows_[t * kOctet + lane];
    return sum;
  }

 private:
  Octet row(size_t t) const { return load_octet(rows_ + t * kOctet); }

  const double* rows_;
  size_t length_;
};

}  // namespace mixwell::MIXWELL_ISA
