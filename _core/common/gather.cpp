#include "common/gather.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kCacheLine = 64;
// A narrow tile reads each cache line several times, so long variables get room for four.
constexpr size_t kMaxTileBytes = 16 << 20;
// Draws lie too far apart for the hardware to prefetch them.
constexpr ptrdiff_t kPrefetchDraws = 48;

template <class Real>
Quad load_four(const char* source) {
  return Quad{load<Real>(source), load<Real>(source + sizeof(Real)),
              load<Real>(source + 2 * sizeof(Real)), load<Real>(source + 3 * sizeof(Real))};
}

template <>
Quad load_four<double>(const char* source) {
  return load<Quad>(source);
}

// Four draws of `width` adjacent variables, where 4 divides `width`.
template <class Real>
void transpose_four_draws(const char* source, ptrdiff_t step, size_t width, size_t pitch,
                          double* out) {
  for (size_t done = 0; done < width; done += 4, source += 4 * sizeof(Real), out += 4 * pitch) {
    Quad a = load_four<Real>(source), b = load_four<Real>(source + step);
    Quad c = load_four<Real>(source + 2 * step), d = load_four<Real>(source + 3 * step);
    transpose(a, b, c, d);
    store(out, a), store(out + pitch, b), store(out + 2 * pitch, c), store(out + 3 * pitch, d);
  }
}

template <class Real>
void gather_chain(const DrawsView& view, const char* source, size_t width, size_t pitch,
                  double* out) {
  const ptrdiff_t step = view.draw_stride, draws = view.draws;
  ptrdiff_t draw = 0;
  if (width == 1 && step == sizeof(Real)) {
    for (; draw < draws; ++draw) out[draw] = load<Real>(source + draw * sizeof(Real));
  } else if (width % 4 == 0 && view.variable_stride == sizeof(Real)) {
    for (; draw + 4 <= draws; draw += 4) {
      for (ptrdiff_t ahead = kPrefetchDraws; ahead < kPrefetchDraws + 4; ++ahead) {
        prefetch(source, (draw + ahead) * step);
        prefetch(source, (draw + ahead) * step + width * sizeof(Real) - 1);
      }
      transpose_four_draws<Real>(source + draw * step, step, width, pitch, out + draw);
    }
  }
  for (; draw < draws; ++draw) {
    prefetch(source, (draw + kPrefetchDraws) * step);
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
  if (view.variable_stride > 0 && view.variables > 8 * width_) {
    shift_ = reinterpret_cast<uintptr_t>(view.data) / spacing % width_;
  }
}

void Tiles::gather(size_t tile, double* out) const {
  const char* first = view_.data + static_cast<ptrdiff_t>(begin(tile)) * view_.variable_stride;
  const auto gather_one = view_.is_float32 ? gather_chain<float> : gather_chain<double>;
  for (size_t chain = 0; chain < view_.chains; ++chain) {
    const char* source = first + static_cast<ptrdiff_t>(chain) * view_.chain_stride;
    gather_one(view_, source, end(tile) - begin(tile), pitch_, out + chain * view_.draws);
  }
}

}  // namespace mixwell::MIXWELL_ISA
