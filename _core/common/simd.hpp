// Vector types. A `Quad` has four lanes in every build, so sums keep one order and the builds
// agree to the last bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace mixwell::MIXWELL_ISA {

constexpr size_t kLanes = 4;
constexpr double kNaN = __builtin_nan("");
constexpr double kInfinity = __builtin_inf();
constexpr double kPi = 3.141592653589793, kLogTwo = 0.6931471805599453;

using Pair = double __attribute__((vector_size(16)));

#ifdef __AVX2__
using Quad = double __attribute__((vector_size(32)));
#else
// GCC would keep a vector that is wider than the machine's on the stack.
struct Quad {
  Quad() = default;
  Quad(Pair low, Pair high) : low(low), high(high) {}
  Quad(double a, double b, double c, double d) : low{a, b}, high{c, d} {}
  double operator[](size_t lane) const { return lane < 2 ? low[lane] : high[lane - 2]; }
  double& operator[](size_t lane) {
    return reinterpret_cast<double*>(lane < 2 ? &low : &high)[lane % 2];
  }

  Pair low, high;
};

#define MIXWELL_QUAD_OPERATOR(sign)                                                            \
  inline Quad operator sign(Quad a, Quad b) { return {a.low sign b.low, a.high sign b.high}; } \
  inline Quad operator sign(Quad a, double b) { return {a.low sign b, a.high sign b}; }        \
  inline Quad operator sign(double a, Quad b) { return {a sign b.low, a sign b.high}; }        \
  inline Quad& operator sign## = (Quad & a, Quad b) { return a = a sign b; }
MIXWELL_QUAD_OPERATOR(+)
MIXWELL_QUAD_OPERATOR(-)
MIXWELL_QUAD_OPERATOR(*)
MIXWELL_QUAD_OPERATOR(/)
#undef MIXWELL_QUAD_OPERATOR

inline Quad operator-(Quad a) { return {-a.low, -a.high}; }
#endif

// The machine's own width, for comparisons and other work whose result does not depend on it.
#if defined(__AVX512F__)
constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr size_t kVectorBytes = 32;
#else
constexpr size_t kVectorBytes = 16;
#endif
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using DoublesMask = decltype(Doubles{} < Doubles{});
constexpr size_t kDoublesPerVector = kVectorBytes / sizeof(double);
using Ints = int32_t __attribute__((vector_size(kVectorBytes)));
constexpr int kIntsPerVector = kVectorBytes / sizeof(int32_t);

template <class Value>
inline Value load(const void* source) {
  Value value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class Value>
inline void store(void* target, Value value) {
  std::memcpy(target, &value, sizeof value);
}

// For moving doubles one at a time, which integer registers do faster.
inline uint64_t bits_of(const double& value) { return load<uint64_t>(&value); }

// The address may lie outside the array, so it is never formed as a pointer into it.
inline void prefetch(const void* base, ptrdiff_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + bytes));
}

// Lane by lane on vectors. Unlike std::min, these get a separate symbol in each build.
template <class Value>
inline Value min(Value a, Value b) {
  return a < b ? a : b;
}

template <class Value>
inline Value max(Value a, Value b) {
  return a > b ? a : b;
}

#ifndef __AVX2__
inline Quad max(Quad a, Quad b) { return {max(a.low, b.low), max(a.high, b.high)}; }
#endif

inline size_t divide_up(size_t count, size_t step) { return (count + step - 1) / step; }

inline size_t round_up(size_t count, size_t step) { return divide_up(count, step) * step; }

inline int ceil_log2(size_t count) { return count <= 1 ? 0 : 64 - __builtin_clzll(count - 1); }

inline size_t next_power_of_two(size_t count) { return size_t{1} << ceil_log2(count); }

inline Doubles lane_numbers() {
  constexpr double kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return load<Doubles>(kNumbers);
}

inline Quad load_quad(const double* source) {
#ifdef __AVX2__
  return load<Quad>(source);
#else
  return {load<Pair>(source), load<Pair>(source + 2)};
#endif
}

inline Quad broadcast(double value) { return Quad{value, value, value, value}; }

inline double sum_lanes(Quad quad) { return (quad[0] + quad[1]) + (quad[2] + quad[3]); }

// One bit for each lane in which a comparison held.
inline unsigned lane_bits(DoublesMask mask) {
#if defined(__AVX512F__)
  return _mm512_movepi64_mask(reinterpret_cast<__m512i>(mask));
#elif defined(__AVX2__)
  return _mm256_movemask_pd(reinterpret_cast<__m256d>(mask));
#elif defined(__SSE2__)
  return _mm_movemask_pd(reinterpret_cast<__m128d>(mask));
#elif defined(__aarch64__)
  return vaddvq_u64(reinterpret_cast<uint64x2_t>(mask & DoublesMask{1, 2}));
#else
  return (mask[0] & 1) | (mask[1] & 2);
#endif
}

// Any negative lane counts as one that held.
inline unsigned lane_bits(Ints mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(reinterpret_cast<__m512i>(mask));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(reinterpret_cast<__m256>(mask));
#elif defined(__SSE2__)
  return _mm_movemask_ps(reinterpret_cast<__m128>(mask));
#elif defined(__aarch64__)
  return vaddvq_u32(reinterpret_cast<uint32x4_t>(mask >> 31 & Ints{1, 2, 4, 8}));
#else
  mask >>= 31;
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

template <class Vector>
constexpr int kLanesOf = sizeof(Vector) / sizeof(Vector{}[0]);

template <class Pick, class Vector, int... Lane>
inline Vector shuffle(Vector a, Vector b, std::integer_sequence<int, Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Pick::source(Lane, sizeof...(Lane))...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Pick::source(Lane, sizeof...(Lane))...});
#endif
}

// Lane i takes lane `Pick::source(i, lanes)` of `a` and `b`, laid end to end.
template <class Pick, class Vector>
inline Vector shuffle(Vector a, Vector b) {
  return shuffle<Pick>(a, b, std::make_integer_sequence<int, kLanesOf<Vector>>{});
}

// Swaps the squares of `Distance` lanes that lie off the diagonal; gives the upper or lower row.
template <int Distance, bool Lower>
struct SwapSquares {
  static constexpr int source(int lane, int lanes) {
    return (lane & ~Distance) + (Lower ? Distance : 0) + (lane & Distance ? lanes : 0);
  }
};

// `rows` has as many vectors as a vector has lanes.
template <class Vector, int Distance = kLanesOf<Vector> / 2>
[[gnu::always_inline]] inline void transpose_square(Vector* rows) {
  if constexpr (Distance > 0) {
#pragma GCC unroll 16
    for (int i = 0; i < kLanesOf<Vector>; ++i) {
      if (i & Distance) continue;
      const Vector a = rows[i], b = rows[i + Distance];
      rows[i] = shuffle<SwapSquares<Distance, false>>(a, b);
      rows[i + Distance] = shuffle<SwapSquares<Distance, true>>(a, b);
    }
    transpose_square<Vector, Distance / 2>(rows);
  }
}

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "small items are read a word at a time");

// Calls `visit(i, indices[i])` for each i in [begin, end). A load can have to wait until the
// addresses of all earlier stores are known, so the indices are loaded eight at a time.
template <class Visit>
[[gnu::always_inline]] inline void for_each_index(const uint32_t* indices, size_t begin, size_t end,
                                                  Visit visit) {
  for (; begin + 8 <= end; begin += 8) {
    uint64_t pairs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) pairs[i] = load<uint64_t>(indices + begin + 2 * i);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) visit(begin + i, uint32_t(pairs[i / 2] >> i % 2 * 32));
  }
  for (; begin < end; ++begin) visit(begin, indices[begin]);
}

// The first i in [from, count - 1) at which `test(values[i], values[i + 1])` holds, or `count`.
template <class Test>
size_t find_neighbours(const double* values, size_t from, size_t count, Test test) {
  constexpr size_t kStep = 4 * kDoublesPerVector;
  for (; from + kStep < count; from += kStep) {
    const auto test_at = [&](size_t part) {
      const double* at = values + from + part * kDoublesPerVector;
      return test(load<Doubles>(at), load<Doubles>(at + 1));
    };
    if (!lane_bits((test_at(0) | test_at(1)) | (test_at(2) | test_at(3)))) continue;
    unsigned hits = 0;
    for (size_t part = 0; part < 4; ++part) {
      hits |= lane_bits(test_at(part)) << part * kDoublesPerVector;
    }
    return from + __builtin_ctz(hits);
  }
  for (; from + 1 < count; ++from) {
    if (test(values[from], values[from + 1])) return from;
  }
  return count;
}

inline void transpose(Quad& a, Quad& b, Quad& c, Quad& d) {
#ifdef __AVX2__
  const Quad ab_even = _mm256_unpacklo_pd(a, b), ab_odd = _mm256_unpackhi_pd(a, b);
  const Quad cd_even = _mm256_unpacklo_pd(c, d), cd_odd = _mm256_unpackhi_pd(c, d);
  a = _mm256_permute2f128_pd(ab_even, cd_even, 0x20);
  b = _mm256_permute2f128_pd(ab_odd, cd_odd, 0x20);
  c = _mm256_permute2f128_pd(ab_even, cd_even, 0x31);
  d = _mm256_permute2f128_pd(ab_odd, cd_odd, 0x31);
#else
  const Quad p = a, q = b, r = c, s = d;
  a = Quad{p[0], q[0], r[0], s[0]};
  b = Quad{p[1], q[1], r[1], s[1]};
  c = Quad{p[2], q[2], r[2], s[2]};
  d = Quad{p[3], q[3], r[3], s[3]};
#endif
}

}  // namespace mixwell::MIXWELL_ISA
