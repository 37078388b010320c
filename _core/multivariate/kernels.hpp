// Joint diagnostics, as the bindings call them.
// Arrays are C-ordered and owned by the caller.
// A "share" is 1 - 1 / R^2 for a local R-hat R.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

constexpr size_t kCornersPerTile = 32;

struct Orthants {
  // (coordinate, chain, draw), followed by 8 spare doubles.
  const double* values;
  size_t coordinates, chains, draws;
  // The draws that serve as corners, counted along the chains end to end.
  const int64_t* corners;
  size_t corner_count;
  // (direction, coordinate): 0 for <=, 1 for >=.
  const uint8_t* directions;
  size_t direction_count;
  // Each chain is cut at these `blocks` + 1 draws.
  const int64_t* edges;
  size_t blocks;
  // (deal, chain, block): the blocks, counted along the chains, that make up each chain.
  const int64_t* deals;
  size_t deal_count;
};

// For each tile of corners, the largest share. by_direction: (tile, direction), in the first deal.
// by_deal: (tile, deal), over all directions. Both start at zero.
MIXWELL_KERNEL(orthant_peaks, const Orthants& orthants, double* by_direction, double* by_deal,
               const Job& job)

}  // namespace mixwell
