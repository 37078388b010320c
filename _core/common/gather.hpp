// Turns any layout into contiguous float64 variables, a few at a time.
#pragma once

#include "common/buffer.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {

// Cuts the variables into tiles that share cache lines in the input.
class Tiles {
 public:
  Tiles(const DrawsView& view, int threads);

  size_t count() const { return divide_up(view_.variables + shift_, width_); }
  size_t width() const { return width_; }
  size_t begin(size_t tile) const { return max(tile * width_, shift_) - shift_; }
  size_t end(size_t tile) const { return min(begin(tile + 1), view_.variables); }
  // Doubles from the start of one gathered variable to the next.
  size_t pitch() const { return pitch_; }

  // Draws that differ by rounding alone come out equal; see rounding.hpp.
  void gather(size_t tile, double* out) const;

 private:
  DrawsView view_;
  size_t pitch_;
  size_t width_ = 1;
  // Narrows the first tile, so that the others start on a cache line.
  size_t shift_ = 0;
};

// Each thread calls `make_worker()` once, then `worker(variable, draws)` for its variables.
// `draws` holds the chains end to end. The worker may overwrite them, and read 8 doubles beyond.
template <class MakeWorker>
void for_each_variable(const DrawsView& view, const Job& job, MakeWorker make_worker) {
  if (view.variables == 0) return;
  const Tiles tiles(view, job.threads);
  parallel(job, tiles.count(), tiles.width() * tiles.pitch(), [&](WorkQueue& queue) {
    auto worker = make_worker();
    RawBuffer<double> gathered(tiles.width() * tiles.pitch());
    for (size_t tile; queue.next(tile);) {
      tiles.gather(tile, gathered.data());
      double* draws = gathered.data();
      for (size_t variable = tiles.begin(tile); variable < tiles.end(tile); ++variable) {
        worker(variable, draws);
        draws += tiles.pitch();
      }
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
