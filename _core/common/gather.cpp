#include "common/gather.hpp"

#include "common/rounding.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kCacheLine = 64;
// A narrow tile reads each cache line several times, so long variables get room for four.
constexpr size_t kMaxTileBytes = 16 << 20;
// Draws lie too far apart for the hardware to prefetch them.
constexpr ptrdiff_t kPrefetchDraws = 96;
// With so few draws the whole next tile stays in the cache, so that is fetched instead.
constexpr size_t kMaxShortDraws = 1024;

template <class Real, class Vector>
Vector load_as(const char* source) {
  typedef Real Reals __attribute__((vector_size(kLanesOf<Vector> * sizeof(Real))));
  return __builtin_convertvector(load<Reals>(source), Vector);
}

// Moves squares of a vector's lanes, which divide `width`. Returns how many draws that covers.
template <class Real, class Vector>
ptrdiff_t transpose_draws(const char* source, ptrdiff_t step, ptrdiff_t draws, ptrdiff_t ahead,
                          size_t width, size_t pitch, double* out) {
  constexpr int kSide = kLanesOf<Vector>;
  if (draws < kSide) return 0;
  for (ptrdiff_t next = 0; next < draws; next += kSide) {
    // The last square may overlap the one before.
    const ptrdiff_t draw = min(next, draws - kSide);
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < kSide; ++i) {
      prefetch(source, (draw + i) * step + ahead);
      prefetch(source, (draw + i) * step + ahead + width * sizeof(Real) - 1);
    }
    for (size_t column = 0; column < width; column += kSide) {
      Vector square[kSide];
#pragma GCC unroll 8
      for (ptrdiff_t i = 0; i < kSide; ++i) {
        square[i] = load_as<Real, Vector>(source + (draw + i) * step + column * sizeof(Real));
      }
      transpose_square(square);
#pragma GCC unroll 8
      for (int i = 0; i < kSide; ++i) store(out + (column + i) * pitch + draw, square[i]);
    }
  }
  return draws;
}

template <class Real>
void gather_chain(const DrawsView& view, const char* source, size_t width, size_t pitch,
                  double* out) {
  const ptrdiff_t step = view.draw_stride, draws = view.draws;
  const bool is_short =
      view.chains * view.draws <= kMaxShortDraws && std::abs(step) > ptrdiff_t{kCacheLine};
  const ptrdiff_t ahead = is_short ? width * view.variable_stride : kPrefetchDraws * step;
  ptrdiff_t draw = 0;
  if (width == 1 && step == sizeof(Real)) {
    for (; draw < draws; ++draw) out[draw] = load<Real>(source + draw * sizeof(Real));
  } else if (width % 2 == 0 && view.variable_stride == sizeof(Real)) {
    const auto move = width % kDoublesPerVector == 0 ? transpose_draws<Real, Doubles>
                                                     : transpose_draws<Real, Pair>;
    draw = move(source, step, draws, ahead, width, pitch, out);
  }
  for (; draw < draws; ++draw) {
    prefetch(source, draw * step + ahead);
    for (ptrdiff_t column = 0; column < static_cast<ptrdiff_t>(width); ++column) {
      out[column * pitch + draw] = load<Real>(source + draw * step + column * view.variable_stride);
    }
  }
}

}  // namespace

// The odd number of cache lines in the pitch keeps a tile's variables in different cache sets.
Tiles::Tiles(const DrawsView& view, int threads)
    : view_(view), pitch_(round_up(view.chains * view.draws, 16) + 8) {
  const size_t spacing = std::abs(view.variable_stride);
  if (spacing == 0 || spacing >= kCacheLine) return;
  const size_t share = divide_up(view.variables, max(threads, 1));
  const size_t fitting = max<size_t>(kMaxTileBytes / (pitch_ * sizeof(double)), 1);
  width_ = min(min(kCacheLine / spacing, size_t{16}), min(share, fitting));
  if (width_ > 4) width_ -= width_ % 4;
  if (view.variable_stride > 0 && view.variables > 4 * width_) {
    shift_ = reinterpret_cast<uintptr_t>(view.data) / spacing % width_;
  }
}

void Tiles::gather(size_t tile, double* out) const {
  const char* first = view_.data + static_cast<ptrdiff_t>(begin(tile)) * view_.variable_stride;
  const auto gather_one = view_.is_float32 ? gather_chain<float> : gather_chain<double>;
  share_out(view_.chains, view_.draws, [&](size_t chain) {
    const char* source = first + static_cast<ptrdiff_t>(chain) * view_.chain_stride;
    gather_one(view_, source, end(tile) - begin(tile), pitch_, out + chain * view_.draws);
  });
  for (size_t i = 0; i < end(tile) - begin(tile); ++i) {
    std::memset(out + i * pitch_ + view_.chains * view_.draws, 0, kCacheLine);
    level_rounding_error(out + i * pitch_, view_.chains * view_.draws, view_.is_float32);
  }
}

}  // namespace mixwell::MIXWELL_ISA
