// Random numbers for null simulations. Each replicate has a stream of its own, so no result
// depends on which thread ran it.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

// SplitMix64 (Steele, Lea and Flood 2014).
class Random {
 public:
  Random(uint64_t seed, uint64_t stream) : state_(mix(mix(seed) + stream)) {}

  // Uniform on 0 ... count - 1, to within count / 2^64.
  size_t below(size_t count) {
    state_ += 0x9e37'79b9'7f4a'7c15;
    return static_cast<unsigned __int128>(mix(state_)) * count >> 64;
  }

  // Picks one of the first `left` items and moves it to position `left` - 1.
  template <class Item>
  Item take(Item* items, size_t left) {
    const size_t chosen = below(left);
    const Item item = items[chosen];
    items[chosen] = items[left - 1];
    return items[left - 1] = item;
  }

  template <class Item>
  void shuffle(Item* items, size_t count) {
    for (; count > 1; --count) take(items, count);
  }

 private:
  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

}  // namespace mixwell::MIXWELL_ISA
