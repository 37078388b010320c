// Log predictive densities as draws and chains are added, without leaving log space.
#include <cmath>

#include "bnn/kernels.hpp"
#include "common/gather.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

double log_add(double a, double b) {
  if (a == b) return a + kLogTwo;
  return max(a, b) + std::log1p(std::exp(-std::fabs(a - b)));
}

}  // namespace

void add_predictive(const DrawsView& view, double* totals, const Job& job) {
  const size_t size = view.chains * view.draws;
  double *running = totals, *ensemble = totals + size;
  double *log_densities = totals + 2 * size, *densities = totals + 3 * size;
  // One thread adds the points in order, which keeps the rounding the same in every layout.
  for_each_variable(view, Job{1, job.interrupted}, [&] {
    return [&, pooled = Buffer<double>(view.draws)](size_t, const double* values) mutable {
      for (size_t chain = 0, i = 0; chain < view.chains; ++chain) {
        double so_far = -kInfinity;
        for (size_t draw = 0; draw < view.draws; ++draw, ++i) {
          so_far = log_add(so_far, values[i]);
          pooled[draw] = chain == 0 ? so_far : log_add(pooled[draw], so_far);
          running[i] += so_far;
          ensemble[i] += pooled[draw];
          log_densities[i] += values[i];
          densities[i] = log_add(densities[i], values[i]);
        }
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
