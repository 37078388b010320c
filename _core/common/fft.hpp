// A power-of-two FFT of four independent series, one in each lane.
#pragma once

#include "common/buffer.hpp"

namespace mixwell::MIXWELL_ISA {

struct Complex {
  double re, im;
};

struct ComplexQuad {
  Quad re, im;
};

// The lowest `bits` bits of `index` in reverse order, for 1 <= bits <= 32.
inline size_t reverse_bits(uint32_t index, int bits) {
  index = __builtin_bswap32(index);
  index = (index >> 4 & 0x0f0f'0f0f) | (index & 0x0f0f'0f0f) << 4;
  index = (index >> 2 & 0x3333'3333) | (index & 0x3333'3333) << 2;
  index = (index >> 1 & 0x5555'5555) | (index & 0x5555'5555) << 1;
  return index >> (32 - bits);
}

class Fft {
 public:
  // Gets ready for every power of two up to `size`, which is at least 4.
  void prepare(size_t size);

  // In place. Frequency k ends up at position reverse_bits(k, log2(size)).
  void transform(ComplexQuad* data, size_t size) const { transform_block(data, size, 0); }

  // exp(-2 pi i k / 2^bits), for k < 2^(bits - 1).
  Complex root(size_t k, int bits) const { return roots_[reverse_bits(k, bits - 1)]; }

 private:
  void transform_block(ComplexQuad* data, size_t size, size_t block) const;

  // In bit-reversed order, which makes the table of a smaller size a prefix of this one.
  Buffer<Complex> roots_;
  size_t prepared_size_ = 0;
};

}  // namespace mixwell::MIXWELL_ISA
