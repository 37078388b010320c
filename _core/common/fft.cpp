// Each block of the recursion has a single twiddle factor, so the inner loop loads only data.
#include "common/fft.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr double kPi = 3.14159265358979323846;
// Blocks up to this size fit the L1 cache, and are done level by level without recursion.
constexpr size_t kCachedSize = 256;

inline ComplexQuad times(const ComplexQuad& z, Complex w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

template <bool Twiddled>
inline void split_in_four(ComplexQuad* data, size_t quarter, const Complex* roots, size_t block) {
  const Complex w1 = roots[2 * block], w2 = roots[block];
  const Complex w3{w1.re * w2.re - w1.im * w2.im, w1.re * w2.im + w1.im * w2.re};
  for (ComplexQuad* z = data; z < data + quarter; ++z) {
    const auto read = [&](size_t part, Complex w) {
      const ComplexQuad value{z[part * quarter].re, z[part * quarter].im};
      return Twiddled ? times(value, w) : value;
    };
    const ComplexQuad b = read(1, w1), c = read(2, w2), d = read(3, w3);
    const ComplexQuad even_sum{z->re + c.re, z->im + c.im}, even_gap{z->re - c.re, z->im - c.im};
    const ComplexQuad odd_sum{b.re + d.re, b.im + d.im}, odd_gap{b.re - d.re, b.im - d.im};
    z[0] = {even_sum.re + odd_sum.re, even_sum.im + odd_sum.im};
    z[quarter] = {even_sum.re - odd_sum.re, even_sum.im - odd_sum.im};
    z[2 * quarter] = {even_gap.re + odd_gap.im, even_gap.im - odd_gap.re};
    z[3 * quarter] = {even_gap.re - odd_gap.im, even_gap.im + odd_gap.re};
  }
}

inline void split_block(ComplexQuad* data, size_t size, const Complex* roots, size_t block) {
  if (block == 0) return split_in_four<false>(data, size / 4, roots, block);
  split_in_four<true>(data, size / 4, roots, block);
}

}  // namespace

void Fft::prepare(size_t size) {
  if (size <= prepared_size_) return;
  prepared_size_ = 0;
  roots_.reserve(size / 2);
  const int bits = ceil_log2(size / 2);
  in_stretches(size / 4, [&](size_t begin, size_t end) {
    for (size_t pair = begin; pair < end; ++pair) {
      const double angle = -2 * kPi * reverse_bits(2 * pair, bits) / size;
      const Complex root{std::cos(angle), std::sin(angle)};
      roots_[2 * pair] = root;
      roots_[2 * pair + 1] = {root.im, -root.re};
    }
  });
  prepared_size_ = size;
}

void Fft::transform_block(ComplexQuad* data, size_t size, size_t block) const {
  if (ceil_log2(size) % 2 == 1) {
    // Only the outermost block can be an odd power of two, and its twiddle factor is 1.
    for (ComplexQuad *low = data, *high = data + size / 2; high < data + size; ++low, ++high) {
      const Quad re = high->re, im = high->im;
      *high = {low->re - re, low->im - im};
      *low = {low->re + re, low->im + im};
    }
    transform_block(data, size / 2, 0);
    transform_block(data + size / 2, size / 2, 1);
  } else if (size > kCachedSize) {
    if (size >= 1 << 16) checkpoint();
    split_block(data, size, roots_.data(), block);
    for (size_t part = 0; part < 4; ++part) {
      transform_block(data + part * size / 4, size / 4, 4 * block + part);
    }
  } else {
    for (size_t length = size, count = 1; length >= 4; length /= 4, count *= 4) {
      for (size_t part = 0; part < count; ++part) {
        split_block(data + part * length, length, roots_.data(), block * count + part);
      }
    }
  }
}

}  // namespace mixwell::MIXWELL_ISA
