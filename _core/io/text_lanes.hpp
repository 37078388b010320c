// The steps of reading text that each instruction set does in its own way. The logic that uses
// them, in fields.hpp and decimals.hpp, is the same for all.
#pragma once

#include "common/look_up.hpp"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define MIXWELL_X86(name) _mm512_##name
#elif defined(__AVX2__)
#define MIXWELL_X86(name) _mm256_##name
#elif defined(__SSE2__)
#define MIXWELL_X86(name) _mm_##name
#endif

namespace mixwell::MIXWELL_ISA {

// A word is eight bytes of text, in the lane of one double. Its first byte is the lowest.
using Words = DoubleBits;
using Bytes = int8_t __attribute__((vector_size(kVectorBytes)));
using UnsignedBytes = uint8_t __attribute__((vector_size(kVectorBytes)));
// What x86's intrinsics take.
using Packed = long long __attribute__((vector_size(kVectorBytes)));

constexpr size_t kBlockBytes = 64;
constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;

// One bit for each of the kBlockBytes at `text` that equals one of the `symbols`.
template <class... Symbols>
inline uint64_t positions_of(const char* text, Symbols... symbols) {
  const auto matches = [=](size_t part) {
    const auto bytes = load<Bytes>(text + part * kVectorBytes);
    return (UnsignedBytes)((bytes == static_cast<int8_t>(symbols)) | ...);
  };
#if defined(__AVX512F__)
  return _mm512_movepi8_mask((Packed)matches(0));
#elif defined(MIXWELL_X86)
  uint64_t all = 0;
  for (size_t part = 0; part < kBlockBytes / kVectorBytes; ++part) {
    const uint32_t bits = MIXWELL_X86(movemask_epi8)((Packed)matches(part));
    all |= uint64_t{bits} << part * kVectorBytes;
  }
  return all;
#else
  const auto bits = [&](size_t part) {
    return matches(part) & (UnsignedBytes)(Words{} + 0x8040'2010'0804'0201);
  };
#ifdef __aarch64__
  const auto fours = vpaddq_u8(vpaddq_u8(bits(0), bits(1)), vpaddq_u8(bits(2), bits(3)));
  return ((Words)vpaddq_u8(fours, fours))[0];
#else
  uint64_t all = 0;
  for (size_t part = 0; part < 4; ++part) {
    const auto found = (Words)bits(part);
    all |= (found[0] * kEachByte >> 56 | found[1] * kEachByte >> 56 << 8) << 16 * part;
  }
  return all;
#endif
#endif
}

// Each lane gets the two words that lie at `address(lane)`.
template <class Address>
[[gnu::always_inline]] inline void load_word_pairs(Address address, Words& first, Words& second) {
  const auto every_other = [&](size_t lane) {
#ifdef __AVX2__
    const auto part = [&](size_t later) { return load<__m128i>(address(lane + later)); };
    const __m256i low = _mm256_set_m128i(part(2), part(0));
#ifdef __AVX512F__
    const __m512i three = _mm512_inserti32x4(_mm512_castsi256_si512(low), part(4), 2);
    return (Words)_mm512_inserti32x4(three, part(6), 3);
#else
    return (Words)low;
#endif
#else
    return load<Words>(address(lane));
#endif
  };
  const Words even = every_other(0), odd = every_other(1);
  first = shuffle<SwapSquares<1, false>>(even, odd);
  second = shuffle<SwapSquares<1, true>>(even, odd);
}

// The distance from each of the `befores` to its end, less one.
inline Words lengths_between(const uint32_t* befores, const uint32_t* ends) {
  using Offsets = uint32_t __attribute__((vector_size(kVectorBytes / 2)));
  const Offsets lengths = load<Offsets>(ends) - load<Offsets>(befores) - 1;
#if defined(__AVX512F__)
  return (Words)_mm512_cvtepu32_epi64((__m256i)lengths);
#elif defined(__AVX2__)
  return (Words)_mm256_cvtepu32_epi64((__m128i)lengths);
#elif defined(__SSE2__)
  return (Words)_mm_unpacklo_epi32(_mm_cvtsi64_si128((int64_t)lengths), Packed{});
#elif defined(__aarch64__)
  return (Words)vmovl_u32(lengths);
#else
  return __builtin_convertvector(lengths, Words);
#endif
}

// Copies the lowest byte of each word to its other bytes.
inline Bytes spread(Words words) {
#if defined(__AVX2__) || defined(__aarch64__)
  constexpr uint64_t kSecond = 8 * kEachByte;
  static constexpr uint64_t kSources[] = {0, kSecond, 0, kSecond, 0, kSecond, 0, kSecond};
#endif
#if defined(__AVX2__)
  return (Bytes)MIXWELL_X86(shuffle_epi8)((Packed)words, load<Packed>(kSources));
#elif defined(__SSE2__)
  const auto twice = (Packed)((words & 0xFF) | words << 8);
  return (Bytes)_mm_shufflehi_epi16(_mm_shufflelo_epi16(twice, 0), 0);
#elif defined(__aarch64__)
  return (Bytes)vqtbl1q_u8((uint8x16_t)words, load<uint8x16_t>(kSources));
#else
  words &= 0xFF;
  for (int bits = 8; bits < 64; bits *= 2) words |= words << bits;
  return (Bytes)words;
#endif
}

// The sum of each word's bytes. A sum above 255 may be wrong.
inline Words sum_bytes(UnsignedBytes bytes) {
#if defined(MIXWELL_X86)
  return (Words)MIXWELL_X86(sad_epu8)((Packed)bytes, Packed{});
#elif defined(__aarch64__)
  return (Words)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(bytes)));
#else
  auto words = (Words)bytes;
  for (int bits = 8; bits < 64; bits *= 2) words += words << bits;
  return words >> 56;
#endif
}

// The number that each word spells, if its bytes are from 0 to 9.
inline Words number_of(UnsignedBytes digits) {
#if defined(MIXWELL_X86)
#ifdef __AVX2__
  const Packed twos =
      MIXWELL_X86(maddubs_epi16)((Packed)digits, MIXWELL_X86(set1_epi16)(1 << 8 | 10));
#else
  Packed factor = _mm_set1_epi16(10 << 8 | 1);
  // GCC would multiply by a known factor in five slower steps.
  asm("" : "+x"(factor));
  const Packed twos = _mm_srli_epi16(_mm_mullo_epi16((Packed)digits, factor), 8);
#endif
  const Packed fours = MIXWELL_X86(madd_epi16)(twos, MIXWELL_X86(set1_epi32)(1 << 16 | 100));
  return (Words)MIXWELL_X86(mul_epu32)(fours, Packed{} + 10'000) + ((Words)fours >> 32);
#elif defined(__aarch64__)
  const uint16x8_t twos = vpaddlq_u8(digits * (uint8x16_t)vdupq_n_u16(1 << 8 | 10));
  const uint32x4_t fours = vpaddlq_u16(twos * (uint16x8_t)vdupq_n_u32(1 << 16 | 100));
  return (Words)vpaddlq_u32(fours * uint32x4_t{10'000, 1, 10'000, 1});
#else
  using Shorts = uint16_t __attribute__((vector_size(kVectorBytes)));
  using Halves = uint32_t __attribute__((vector_size(kVectorBytes)));
  const Shorts twos = (Shorts)digits * (10 << 8 | 1) >> 8;
  const auto fours = (Words)(((Halves)(twos * 100) & UINT16_MAX) + ((Halves)twos >> 16));
  return (fours & UINT32_MAX) * 10'000 + (fours >> 32);
#endif
}

// For whole numbers below 2^52.
inline Doubles as_doubles(Words small) {
#if defined(__AVX512F__) || defined(__aarch64__)
  return __builtin_convertvector(small, Doubles);
#else
  return (Doubles)(small | 0x4330'0000'0000'0000) - 0x1p52;
#endif
}

}  // namespace mixwell::MIXWELL_ISA

#undef MIXWELL_X86
