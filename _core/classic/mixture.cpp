// The log density of an adaptive Gaussian kernel estimate.
#include <cmath>

#include "classic/kernels.hpp"
#include "common/buffer.hpp"
#include "common/exp_log.hpp"
#include "common/octet.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Reads up to 7 doubles beyond the terms.
double log_sum_exp(const double* terms, size_t count) {
  Doubles tops = Doubles{} + terms[0];
  size_t i = 0;
  for (; i + kDoublesPerVector <= count; i += kDoublesPerVector)
    tops = max(tops, load<Doubles>(terms + i));
  double largest = terms[0];
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) largest = max(largest, tops[lane]);
  for (; i < count; ++i) largest = max(largest, terms[i]);
  const double sum = sum_octets(count, [=](size_t begin, auto keep) {
    const Octet gaps = load_octet(terms + begin) - largest;
    return keep(Octet::of([&](size_t part) { return exp_of(gaps.parts[part]); }));
  });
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
