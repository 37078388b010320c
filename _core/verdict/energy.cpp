// What the energies of Hamiltonian Monte Carlo say about the places that it finds hard.
#include "common/gather.hpp"
#include "common/moments.hpp"
#include "common/sort.hpp"
#include "verdict/kernels.hpp"

namespace mixwell::MIXWELL_ISA {

void ebfmi(const DrawsView& energy, double* out, const Job& job) {
  const size_t count = energy.draws;
  for_each_variable(energy, job, [=] {
    return [=](size_t series, const double* values) {
      const double steps = sum_octets(count - 1, [=](size_t at, auto keep) {
        const Octet step = keep(load_octet(values + at + 1) - load_octet(values + at));
        return step * step;
      });
      out[series] = steps / moments_of(values, count, 0, 1).squares;
    };
  });
}

void low_energy_acceptance(const double* energy, const double* accepted, size_t fits, size_t count,
                           size_t lowest, double* out) {
  Sorter sorter;
  RawBuffer<double> minima(count), candidates(count);
  RawBuffer<uint32_t> places(count);
  const auto sorted = [&](const double* values, size_t size) {
    return sorter.sort(values, size, range_of(values, size));
  };
  for (size_t fit = 0; fit < fits; ++fit, energy += count, accepted += count) {
    out[fit] = kNaN;
    if (!range_of(energy, count).is_finite) continue;
    // Sorting all the energies would cost as much as a variable does. Among the minima of some
    // groups, the one of rank `lowest` is at least as high as every energy that is wanted.
    const size_t groups = min(4 * lowest, count);
    std::memcpy(minima.data(), energy, groups * sizeof(double));
    for (size_t first = groups; first + groups <= count; first += groups) {
      for (size_t i = 0; i < groups; ++i) minima[i] = min(minima[i], energy[first + i]);
    }
    const double ceiling = sorted(minima.data(), groups).values[lowest - 1];
    size_t kept = 0;
    double totals[2] = {};
    for (size_t i = 0; i < count; ++i) {
      totals[i % 2] += accepted[i];
      if (energy[i] <= ceiling) candidates[kept] = energy[i], places[kept++] = i;
    }
    const Sorted low = sorted(candidates.data(), kept);
    // Energies that tie with the last all count, so that the order of the chains cannot matter.
    const size_t taken = count_at_most(low, low.values[lowest - 1]);
    double there = 0;
    for (size_t rank = 0; rank < taken; ++rank) there += accepted[places[low.order[rank]]];
    out[fit] = there / taken / ((totals[0] + totals[1]) / count);
  }
}

}  // namespace mixwell::MIXWELL_ISA
