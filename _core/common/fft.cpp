// Block b of a level splits into blocks 2b and 2b + 1 with the single twiddle factor root(b), so
// the inner loops load only data. Frequencies stay in the order that this leaves them in, since the
// inverse retraces the same steps. Each value sees the same arithmetic at any vector width.
#include "common/fft.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

using Values = Complex<Doubles>;
using Root = Complex<double>;

constexpr size_t kWidth = kDoublesPerVector;
// Blocks of this many values are finished side by side, one to a lane.
constexpr size_t kLeaf = 8;
// Blocks up to this size fit the L1 cache, and are done level by level without recursion.
constexpr size_t kCachedSize = 512;

template <class A, class B>
inline auto times(const Complex<A>& z, const Complex<B>& w) {
  return Complex<A>{z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

template <class B>
inline Values over(const Values& z, const Complex<B>& w) {
  return {z.re * w.re + z.im * w.im, z.im * w.re - z.re * w.im};
}

inline Values operator+(const Values& a, const Values& b) { return {a.re + b.re, a.im + b.im}; }
inline Values operator-(const Values& a, const Values& b) { return {a.re - b.re, a.im - b.im}; }
inline Values plus_i(const Values& a, const Values& b) { return {a.re - b.im, a.im + b.re}; }
inline Values minus_i(const Values& a, const Values& b) { return {a.re + b.im, a.im - b.re}; }

// One level on z[0] and z[step]. The inverse leaves them doubled.
template <bool Inverse, class Twiddle>
[[gnu::always_inline]] inline void split_in_two(Values* z, size_t step, const Twiddle& w) {
  const Values a = z[0], b = Inverse ? z[step] : times(z[step], w);
  z[0] = a + b;
  z[step] = Inverse ? over(a - b, w) : a - b;
}

template <class Twiddle>
struct Powers {
  explicit Powers(const Twiddle& root) : w1(root), w2(times(w1, w1)), w3(times(w1, w2)) {}
  Twiddle w1, w2, w3;
};

// Two levels of block b, given the powers of root(2b).
template <bool Inverse, class Twiddle>
[[gnu::always_inline]] inline void split_in_four(Values* z, size_t step, const Powers<Twiddle>& w) {
  if constexpr (Inverse) {
    const Values low_sum = z[0] + z[step], low_gap = z[0] - z[step];
    const Values high_sum = z[2 * step] + z[3 * step], high_gap = z[2 * step] - z[3 * step];
    z[0] = low_sum + high_sum;
    z[step] = over(plus_i(low_gap, high_gap), w.w1);
    z[2 * step] = over(low_sum - high_sum, w.w2);
    z[3 * step] = over(minus_i(low_gap, high_gap), w.w3);
  } else {
    const Values b = times(z[step], w.w1), c = times(z[2 * step], w.w2);
    const Values d = times(z[3 * step], w.w3);
    const Values even_sum = z[0] + c, even_gap = z[0] - c, odd_sum = b + d, odd_gap = b - d;
    z[0] = even_sum + odd_sum;
    z[step] = even_sum - odd_sum;
    z[2 * step] = minus_i(even_gap, odd_gap);
    z[3 * step] = plus_i(even_gap, odd_gap);
  }
}

// Moves between the values of kWidth leaves in a row, and one vector for each place in a leaf.
template <bool Inverse>
[[gnu::always_inline]] inline void turn_leaves(Values* row, Values (&places)[kLeaf]) {
  constexpr size_t kParts = kLeaf / kWidth;
#pragma GCC unroll 4
  for (size_t part = 0; part < kParts; ++part) {
    Doubles re[kWidth], im[kWidth];
#pragma GCC unroll 8
    for (size_t i = 0; i < kWidth; ++i) {
      const Values& from = Inverse ? places[part * kWidth + i] : row[i * kParts + part];
      re[i] = from.re, im[i] = from.im;
    }
    transpose_square(re), transpose_square(im);
#pragma GCC unroll 8
    for (size_t i = 0; i < kWidth; ++i) {
      (Inverse ? row[i * kParts + part] : places[part * kWidth + i]) = {re[i], im[i]};
    }
  }
}

// The forward transform adds its power to `power`, and the inverse starts from there.
template <bool Inverse>
struct Transform {
  const double *roots_re, *roots_im, *leaf_roots_re, *leaf_roots_im;

  void run(Values* data, Doubles* power, size_t size, size_t block) const {
    const size_t parts = ceil_log2(size / kLeaf) % 2 == 1 ? 2 : 4;
    if (parts == 4 && size <= kCachedSize) return run_cached(data, power, size, block);
    if (size >= 1 << 16) checkpoint();
    const size_t step = size / parts / kWidth;
    const auto split = [&] { parts == 2 ? halve(data, step, block) : quarter(data, step, block); };
    if (!Inverse) split();
    for (size_t part = 0; part < parts; ++part) {
      run(data + part * step, power + part * step, size / parts, parts * block + part);
    }
    if (Inverse) split();
  }

  void run_cached(Values* data, Doubles* power, size_t size, size_t block) const {
    const int levels = ceil_log2(size / kLeaf) / 2;
    if (Inverse) leaves(data, power, size, block);
    for (int done = 0; done < levels; ++done) {
      const int bits = 2 * (Inverse ? levels - 1 - done : done);
      const size_t step = (size / kWidth >> bits) / 4;
      for (size_t part = 0; part < size_t{1} << bits; ++part) {
        quarter(data + 4 * step * part, step, (block << bits) + part);
      }
    }
    if (!Inverse) leaves(data, power, size, block);
  }

  void halve(Values* data, size_t step, size_t block) const {
    const Root root{roots_re[block], roots_im[block]};
    for (Values* z = data; z < data + step; ++z) split_in_two<Inverse>(z, step, root);
  }

  [[gnu::always_inline]] void quarter(Values* data, size_t step, size_t block) const {
    const Powers<Root> powers({roots_re[2 * block], roots_im[2 * block]});
    for (Values* z = data; z < data + step; ++z) split_in_four<Inverse>(z, step, powers);
  }

  void leaves(Values* data, Doubles* power, size_t size, size_t block) const {
    constexpr Root kEighthTurn{0.70710678118654752440, -0.70710678118654752440};
    const size_t first = block * (size / kLeaf);
    for (size_t leaf = first; leaf < first + size / kLeaf; leaf += kWidth) {
      const Values root{load<Doubles>(leaf_roots_re + leaf), load<Doubles>(leaf_roots_im + leaf)};
      const Powers<Values> low(root), high(times(root, kEighthTurn));
      const Values top = times(low.w2, low.w2);
      Values z[kLeaf];
      const auto split_top = [&]() __attribute__((always_inline)) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; ++i) split_in_two<Inverse>(z + i, 4, top);
      };
      if constexpr (Inverse) {
#pragma GCC unroll 8
        for (size_t i = 0; i < kLeaf; ++i) z[i] = {power[i], Doubles{}};
      } else {
        turn_leaves<false>(data, z);
        split_top();
      }
      split_in_four<Inverse>(z, 1, low);
      split_in_four<Inverse>(z + 4, 1, high);
      if constexpr (Inverse) {
        split_top();
        turn_leaves<true>(data, z);
      } else {
#pragma GCC unroll 8
        for (size_t i = 0; i < kLeaf; ++i) power[i] += z[i].re * z[i].re + z[i].im * z[i].im;
      }
      data += kLeaf, power += kLeaf;
    }
  }
};

// The first level, whose twiddle factor is 1: the first half of the series plus `sign` times the
// second. A missing `im` counts as zeros.
void fill_half(Values* work, size_t half, const double* re, const double* im, size_t length,
               double sign) {
  const auto at = [=](size_t t) {
    return Values{load<Doubles>(re + t), im ? load<Doubles>(im + t) : Doubles{}};
  };
  size_t t = 0;
  for (; t + half < length; t += kWidth) {
    const Values upper = at(t + half);
    *work++ = at(t) + Values{sign * upper.re, sign * upper.im};
  }
  for (; t < min(length, half); t += kWidth) *work++ = at(t);
  for (; t < half; t += kWidth) *work++ = Values{};
}

// Entry i + 2^m is entry i times the root that turns by `angle` / 2^m.
void fill_roots(double* re, double* im, size_t count, double angle) {
  re[0] = 1, im[0] = 0;
  for (size_t known = 1; known < count; known *= 2, angle /= 2) {
    const Root turn{std::cos(angle), std::sin(angle)};
    for (size_t i = 0; i < known; ++i) {
      const Root root = times(Root{re[i], im[i]}, turn);
      re[known + i] = root.re, im[known + i] = root.im;
    }
  }
}

}  // namespace

void Fft::prepare(size_t size) {
  if (size <= prepared_size_) return;
  prepared_size_ = 0;
  const size_t leaves = size / kLeaf;
  fill_roots(roots_re_.reserve(leaves / 2), roots_im_.reserve(leaves / 2), leaves / 2, -kPi / 2);
  fill_roots(leaf_roots_re_.reserve(leaves), leaf_roots_im_.reserve(leaves), leaves, -kPi / 8);
  work_.reserve(size / 2 / kWidth);
  power_.reserve(size / 2 / kWidth);
  prepared_size_ = size;
}

// Two series share a transform as its real and imaginary parts, and the real part of the result is
// the sum of both series' products. Taking even and odd frequencies in turn halves the memory.
void Fft::sum_lag_products(const PaddedSeries& series, size_t size, double factor, size_t begin,
                           size_t end, double* sums) {
  prepare(size);
  const Transform<false> forward{roots_re_.data(), roots_im_.data(), leaf_roots_re_.data(),
                                 leaf_roots_im_.data()};
  const Transform<true> inverse{roots_re_.data(), roots_im_.data(), leaf_roots_re_.data(),
                                leaf_roots_im_.data()};
  const size_t half = size / 2;
  Values* work = work_.data();
  for (size_t block = 0; block < 2; ++block) {
    std::memset(power_.data(), 0, half * sizeof(double));
    for (size_t first = 0; first < series.count; first += 2) {
      const double* re = series.values + first * series.pitch;
      const double* im = first + 1 < series.count ? re + series.pitch : nullptr;
      fill_half(work, half, re, im, series.length, block == 0 ? 1 : -1);
      forward.run(work, power_.data(), half, block);
    }
    inverse.run(work, power_.data(), half, block);
    for (size_t lag = begin; lag < end; lag += kWidth) {
      const Doubles part = work[lag / kWidth].re * (factor / size);
      store(sums + lag, block == 0 ? part : load<Doubles>(sums + lag) + part);
    }
  }
}

}  // namespace mixwell::MIXWELL_ISA
