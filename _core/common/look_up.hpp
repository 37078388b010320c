// A small table, read lane by lane.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

using DoubleBits = uint64_t __attribute__((vector_size(kVectorBytes)));

// Only the low four bits of each index count.
inline Doubles look_up(const double (&table)[16], DoubleBits indices) {
#ifdef __AVX512F__
  return _mm512_permutex2var_pd(load<Doubles>(table), reinterpret_cast<__m512i>(indices),
                                load<Doubles>(table + 8));
#else
  Doubles entries{};
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) entries[lane] = table[indices[lane] & 15];
  return entries;
#endif
}

}  // namespace mixwell::MIXWELL_ISA
