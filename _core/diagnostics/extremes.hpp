// Draws too few to show in ranks, which still ruin the mean and sd: at the start of the chains, at
// their end, or alone.
#pragma once

#include "common/chains.hpp"
#include "common/moments.hpp"
#include "common/sort.hpp"
#include "diagnostics/kernels.hpp"

namespace mixwell::MIXWELL_ISA {

enum class Edge { kStart, kEnd };

// An "effect" is how far some draws move the mean or raise the sd of the others, in their sds. A
// "rarity" is minus the log of the chance of one draw so far from the median, by Hill's fit to the
// tail of the others, and 0 if one of them is as far out. The "inner" draws are those at no edge.
class Extremes {
 public:
  // Each edge needs two draws, and the inner draws must be twice as many as their tail.
  static bool has_edges(const Chains& x, const Criteria& criteria) {
    const size_t parts = criteria.edge_parts;
    return parts > 2 && x.draws >= 2 * parts &&
           x.size() * (parts - 2) >= 2 * criteria.tail_draws * parts;
  }

  // For finite draws that have edges.
  Extremes(const Chains& x, const Sorted& sorted, const Criteria& criteria)
      : x_(x), sorted_(sorted), criteria_(criteria), edge_(x.draws / criteria.edge_parts) {}

  size_t edge_length() const { return edge_; }

  // Whether some chain's outermost draw lies beyond every inner one.
  bool is_outside(Edge edge) const;
  // Of the edge on the inner draws; 0 unless it `is_outside`.
  double effect(Edge edge) const;
  // Of the farthest of the chains' outermost draws, among the inner ones.
  double rarity(Edge edge) const;

  // Of the draw farthest from the median. `all` are the moments of (x - origin) * scale.
  double lone_effect(const Moments& all, double origin, double scale) const;
  double lone_rarity() const;

 private:
  double outermost(Edge edge, size_t chain) const {
    return x_[chain][edge == Edge::kStart ? 0 : x_.draws - 1];
  }
  bool is_inner(size_t rank) const;
  Range inner_range() const;

  const Chains x_;
  const Sorted sorted_;
  const Criteria& criteria_;
  const size_t edge_;
};

}  // namespace mixwell::MIXWELL_ISA
