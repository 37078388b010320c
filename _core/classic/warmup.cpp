// The marginal standard error rule of White (1997).
#include "classic/kernels.hpp"
#include "common/gather.hpp"
#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Runs backwards, and relative to the last draw, so that a wild start costs the rest no digits.
size_t batches_to_drop(const double* chain, size_t batches, size_t size, double scale) {
  const double origin = chain[batches * size - 1] * scale;
  double sum = 0, squares = 0, least = kInfinity;
  size_t best = 0;
  for (size_t batch = batches; batch-- > 0;) {
    double total = 0;
    for (size_t t = batch * size; t < (batch + 1) * size; ++t) total += chain[t] * scale - origin;
    sum += total;
    squares += total * total;
    if (batch > batches / 2) continue;
    const double kept = batches - batch;
    const double error = (squares * kept - sum * sum) / (kept * kept * kept);
    if (error <= least) least = error, best = batch;
  }
  return best;
}

}  // namespace

void mser(const DrawsView& view, size_t size, double* out, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&](size_t variable, const double* draws) {
      for (size_t chain = 0; chain < view.chains; ++chain, draws += view.draws) {
        const Range range = range_of(draws, view.draws);
        out[variable * view.chains + chain] =
            range.is_finite ? batches_to_drop(draws, view.draws / size, size, range.unit_scale())
                            : kNaN;
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
