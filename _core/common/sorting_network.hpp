// A vectorised bitonic sort of 32-bit integers. Its cost does not depend on the data.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

constexpr size_t kMinNetworkSize = kIntsPerVector > 8 ? kIntsPerVector * kIntsPerVector : 64;

inline size_t network_size(size_t count) { return max(next_power_of_two(count), kMinNetworkSize); }

// Sorts `keys` into `sorted`, spoiling `keys`. Both are cache-line aligned, and `count` is a
// `network_size`.
void network_sort(int32_t* keys, int32_t* sorted, size_t count);

// Sorts, in place, keys that fall and then rise.
void network_merge(int32_t* keys, size_t count);

}  // namespace mixwell::MIXWELL_ISA
