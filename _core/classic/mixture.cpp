// The log density of an adaptive Gaussian kernel estimate.
#include <cmath>

#include "classic/kernels.hpp"
#include "common/buffer.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

double log_sum_exp(const double* terms, size_t count) {
  // Terms this far below the largest do not show in the sum.
  constexpr double kNegligible = -30;
  double largest = terms[0], sum = 0;
  for (size_t i = 1; i < count; ++i) largest = max(largest, terms[i]);
  for (size_t i = 0; i < count; ++i) {
    if (terms[i] - largest > kNegligible) sum += std::exp(terms[i] - largest);
  }
  return largest + std::log(sum);
}

}  // namespace

void mixture_log_density(const Mixture& mixture, const double* points, size_t count, double* out,
                         const Job& job) {
  constexpr double kRootTwoPi = 2.5066282746310002;
  const size_t components = mixture.components, dimensions = mixture.dimensions;
  Buffer<double> log_heights(components), curvatures(components);
  for (size_t i = 0; i < components; ++i) {
    const double width = mixture.widths[i];
    log_heights[i] = -std::log(kRootTwoPi * width) * dimensions - std::log(1.0 * components);
    curvatures[i] = 0.5 / (width * width);
  }
  parallel(job, count, components * dimensions, [&](WorkQueue& queue) {
    Buffer<double> buffer(components);
    double* terms = buffer.data();
    for (size_t point; queue.next(point);) {
      std::memcpy(terms, log_heights.data(), components * sizeof(double));
      for (size_t axis = 0; axis < dimensions; ++axis) {
        const double at = points[point * dimensions + axis];
        const double* centres = mixture.centres + axis * components;
        for (size_t i = 0; i < components; ++i) {
          terms[i] -= curvatures[i] * (at - centres[i]) * (at - centres[i]);
        }
      }
      out[point] = log_sum_exp(terms, components);
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
