// How kernels see a caller's array.
#pragma once

#include <cstddef>

namespace mixwell {

// Keeps a draw's index within 32 bits, and products of two counts within 64.
constexpr size_t kMaxDrawsPerVariable = 2'000'000'000;

// A (chain, draw, variable) array of float64 or float32. Strides are in bytes, and may be zero,
// negative or unaligned.
struct DrawsView {
  const char* data;
  size_t chains, draws, variables;
  ptrdiff_t chain_stride, draw_stride, variable_stride;
  bool is_float32;
};

inline bool has_valid_size(const DrawsView& view) {
  return view.chains > 0 && view.draws > 0 && view.draws <= kMaxDrawsPerVariable / view.chains;
}

}  // namespace mixwell
