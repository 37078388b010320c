// A vectorised bitonic sort of 32-bit integers. Its cost does not depend on the data.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

constexpr size_t kMinNetworkSize = 64;

// Sorts `keys` into `sorted`, spoiling `keys`. Both are cache-line aligned, and `count` is a power
// of two from kMinNetworkSize.
void network_sort(int32_t* keys, int32_t* sorted, size_t count);

}  // namespace mixwell::MIXWELL_ISA
