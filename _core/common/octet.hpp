// Eight doubles in as many of the machine's vectors as they take. Sums over an `Octet` keep one
// order in every build, and still use the whole width of each.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

constexpr size_t kOctet = 8;

struct Octet {
  static constexpr size_t kParts = kOctet / kDoublesPerVector;

  // From `part_of(i)` for each part.
  template <class PartOf>
  [[gnu::always_inline]] static Octet of(PartOf part_of) {
    Octet octet;
#pragma GCC unroll 4
    for (size_t i = 0; i < kParts; ++i) octet.parts[i] = part_of(i);
    return octet;
  }

  Doubles parts[kParts];
};

#define MIXWELL_OCTET_OPERATOR(sign)                                                  \
  [[gnu::always_inline]] inline Octet operator sign(const Octet& a, const Octet& b) { \
    return Octet::of([&](size_t i) { return a.parts[i] sign b.parts[i]; });           \
  }                                                                                   \
  [[gnu::always_inline]] inline Octet operator sign(const Octet& a, double b) {       \
    return Octet::of([&](size_t i) { return a.parts[i] sign b; });                    \
  }
MIXWELL_OCTET_OPERATOR(+)
MIXWELL_OCTET_OPERATOR(-)
MIXWELL_OCTET_OPERATOR(*)
#undef MIXWELL_OCTET_OPERATOR

inline Octet load_octet(const double* source) {
  return Octet::of([=](size_t i) { return load<Doubles>(source + i * kDoublesPerVector); });
}

inline void store_octet(double* target, const Octet& octet) {
#pragma GCC unroll 4
  for (size_t i = 0; i < Octet::kParts; ++i) store(target + i * kDoublesPerVector, octet.parts[i]);
}

// Zeroes the lanes from `count` on, whatever they hold.
inline Octet first_lanes(const Octet& octet, size_t count) {
  constexpr double kNumbers[kOctet] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Octet numbers = load_octet(kNumbers);
  const double limit = static_cast<int>(count);
  return Octet::of([&](size_t i) { return numbers.parts[i] < limit ? octet.parts[i] : Doubles{}; });
}

template <int Lanes>
struct Delay {
  static constexpr int source(int lane, int lanes) { return lane + lanes - Lanes; }
};

// The last `Lanes` of `earlier`, then the first of `later`.
template <int Lanes>
[[gnu::always_inline]] inline Octet delayed(const Octet& earlier, const Octet& later) {
  const auto part = [&](size_t i) {
    return i < Octet::kParts ? earlier.parts[i] : later.parts[i - Octet::kParts];
  };
  return Octet::of([&](size_t i) {
    const size_t upper = Octet::kParts + i - Lanes / kDoublesPerVector;
#ifdef __AVX512F__
    // GCC would choose a shuffle that overwrites an operand, and so needs a copy.
    return (Doubles)_mm512_maskz_alignr_epi64(0xff, (__m512i)part(upper), (__m512i)part(upper - 1),
                                              8 - Lanes);
#else
    return shuffle<Delay<Lanes % kDoublesPerVector> >(part(upper - 1), part(upper));
#endif
  });
}

inline double sum_lanes(const Octet& octet) {
  Quad halves[2];
  std::memcpy(halves, &octet, sizeof halves);
  const Quad quad = halves[0] + halves[1];
  const Pair pair = Pair{quad[0], quad[1]} + Pair{quad[2], quad[3]};
  return pair[0] + pair[1];
}

// The sum over [0, count) of `terms(begin, keep)`, which gives the eight terms from `begin`. They
// must pass through `keep`, which zeroes those beyond `count`.
template <class Terms>
[[gnu::always_inline]] inline double sum_octets(size_t count, Terms terms) {
  const auto all = [](const Octet& octet) { return octet; };
  Octet even{}, odd{};
  size_t begin = 0;
  for (; begin + 2 * kOctet <= count; begin += 2 * kOctet) {
    even = even + terms(begin, all);
    odd = odd + terms(begin + kOctet, all);
  }
  for (; begin < count; begin += kOctet) {
    even = even + terms(begin, [=](const Octet& some) { return first_lanes(some, count - begin); });
  }
  return sum_lanes(even + odd);
}

}  // namespace mixwell::MIXWELL_ISA
