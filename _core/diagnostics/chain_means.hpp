// Means and variances of many short chains, in one pass over the caller's array. Gathering the
// draws first would cost several times as much as the sums.
#pragma once

#include <type_traits>

#include "common/buffer.hpp"
#include "runtime/draws_view.hpp"

namespace mixwell::MIXWELL_ISA {

// Each variable sees the same arithmetic in a lane as alone, so the layout changes no result.
class ChainMeans {
 public:
  static constexpr size_t kMaxWidth = 64;

  static bool are_adjacent(const DrawsView& view) {
    return view.variable_stride == (view.is_float32 ? 4 : 8);
  }

  // Takes up to kMaxWidth variables, times `scale`.
  void measure(const DrawsView& view, double scale) {
    // The odd number of cache lines keeps the variables in different cache sets.
    pitch_ = round_up(view.chains, 16) + 8;
    size_ = view.chains * view.draws;
    means_.reserve(view.variables * pitch_);
    std::memset(squares_, 0, sizeof squares_);
    view.is_float32 ? add_chains<float>(view, scale) : add_chains<double>(view, scale);
  }

  // Relative to the variable's first draw.
  const double* means(size_t variable) const { return &means_[variable * pitch_]; }
  // The mean of the chains' variances, each with ddof 0.
  double within(size_t variable) const { return squares_[variable] / size_; }

 private:
  template <class Real>
  void add_chains(const DrawsView& view, double scale) {
    const size_t in_quads = are_adjacent(view) ? view.variables / kLanes * kLanes : 0;
    for (size_t chain = 0; chain < view.chains; ++chain) {
      for (size_t v = 0; v < in_quads; v += kLanes) add_chain<Real, Quad>(view, chain, v, scale);
      for (size_t v = in_quads; v < view.variables; ++v) {
        add_chain<Real, double>(view, chain, v, scale);
      }
    }
  }

  template <class Real, class Lanes>
  static Lanes read(const char* source) {
    if constexpr (std::is_same_v<Lanes, double>) {
      return load<Real>(source);
    } else {
      typedef Real Four __attribute__((vector_size(kLanes * sizeof(Real))));
      using Wide = double __attribute__((vector_size(sizeof(Quad))));
      const Wide wide = __builtin_convertvector(load<Four>(source), Wide);
      return Quad{wide[0], wide[1], wide[2], wide[3]};
    }
  }

  // Sums about the chain's first draw lose few digits, and are exactly zero for a constant chain.
  template <class Real, class Lanes>
  void add_chain(const DrawsView view, ptrdiff_t chain, ptrdiff_t variable, double scale) {
    const char* origin = view.data + variable * view.variable_stride;
    const char* source = origin + chain * view.chain_stride;
    const auto fetch = [&](ptrdiff_t draw) {
      const char* place = source + draw * view.draw_stride;
      const uintptr_t ahead = reinterpret_cast<uintptr_t>(place) + 2 * view.chain_stride;
      __builtin_prefetch(reinterpret_cast<const void*>(ahead));
      return read<Real, Lanes>(place) * scale;
    };
    const Lanes first = fetch(0);
    Lanes sum{}, squares{};
    for (size_t draw = 1; draw < view.draws; ++draw) {
      const Lanes gap = fetch(draw) - first;
      sum += gap;
      squares += gap * gap;
    }
    const Lanes shift = sum * (1.0 / view.draws);
    store(squares_ + variable, load<Lanes>(squares_ + variable) + (squares - sum * shift));
    double means[sizeof(Lanes) / sizeof(double)];
    store(means, (first - read<Real, Lanes>(origin) * scale) + shift);
    for (const double mean : means) means_[variable++ * pitch_ + chain] = mean;
  }

  Buffer<double> means_;
  double squares_[kMaxWidth];
  size_t pitch_ = 0, size_ = 0;
};

}  // namespace mixwell::MIXWELL_ISA
