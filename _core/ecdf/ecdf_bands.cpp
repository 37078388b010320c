// The null law of ECDF counts (Säilynoja, Bürkner and Vehtari 2022): tails and exact coverage.
#include <cmath>

#include "common/buffer.hpp"
#include "ecdf/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr double kNegligible = 1e-22;

// Writes the probabilities of the counts `first` ... `last` of a law with one peak, near `centre`
// and with no mass to speak of elsewhere. `ratio(r)` is P(r + 1) / P(r).
template <class Ratio>
void fill_law(int64_t first, int64_t centre, int64_t last, Ratio ratio, double* law) {
  double total = law[centre - first] = 1, weight = 1;
  for (int64_t r = centre; r < last; ++r) {
    weight = weight > kNegligible ? weight * ratio(r) : 0;
    total += law[r + 1 - first] = weight;
  }
  weight = 1;
  for (int64_t r = centre - 1; r >= first; --r) {
    weight = weight > kNegligible ? weight * (1 / ratio(r)) : 0;
    total += law[r - first] = weight;
  }
  const double scale = 1 / total;
  for (int64_t r = first; r <= last; ++r) law[r - first] *= scale;
}

void fill_tails(const EcdfGrid& grid, size_t point, double* law) {
  const int64_t draws = grid.draws, size = grid.chains * draws, points = grid.points;
  const int64_t pooled = point * size / points, width = grid.width;
  const bool is_binomial = grid.chains == 1 && point > 0 && point < grid.points;
  const int64_t lowest = is_binomial ? 0 : max<int64_t>(pooled - (size - draws), 0);
  const int64_t highest = is_binomial ? draws : min(pooled, draws);
  const int64_t centre = min(max<int64_t>(pooled / grid.chains, lowest), highest);
  const int64_t first = max(min(centre - width / 2, highest - width + 1), lowest);
  const int64_t last = min(first + width - 1, highest);
  if (is_binomial) {
    const double odds = static_cast<double>(point) / (points - point);
    fill_law(first, centre, last, [=](double r) { return odds * (draws - r) / (r + 1); }, law);
  } else {
    const double spare = size - draws - pooled;
    const auto ratio = [=](double r) {
      return (draws - r) * (pooled - r) / ((r + 1) * (spare + r + 1));
    };
    fill_law(first, centre, last, ratio, law);
  }

  grid.first[point] = first;
  double *tails = grid.tails + point * width, at_most = 0, at_least = 0;
  for (int64_t i = 0; i <= last - first; ++i) tails[i] = at_most += law[i];
  for (int64_t i = last - first; i >= 0; --i) tails[i] = 2 * min(tails[i], at_least += law[i]);
}

// How a count grows while `pooled` more draws are passed, if chains could hold any number: Poisson
// for one sample, and fair coin tosses for two chains. Given the total, that is the null law.
class FreeStep {
 public:
  void set(size_t chains, double pooled) {
    if (pooled == pooled_) return;
    pooled_ = pooled;
    const int64_t centre = pooled / chains, reach = 10 * std::sqrt(pooled) + 25;
    first = max<int64_t>(centre - reach, 0);
    last = chains == 1 ? centre + reach : min<int64_t>(centre + reach, pooled);
    const auto ratio = [=](double r) { return (chains == 1 ? pooled : pooled - r) / (r + 1); };
    fill_law(first, centre, last, ratio, law_.reserve(last - first + 1));
    while (at(last) == 0) --last;
  }

  double at(int64_t step) const { return law_[step - first]; }

  int64_t first = 0, last = 0;

 private:
  double pooled_ = -1;
  Buffer<double> law_;
};

double coverage(size_t chains, size_t draws, size_t points, const int64_t* lower,
                const int64_t* upper) {
  Buffer<double> masses(2 * (draws + 1));
  double *before = masses.data(), *after = before + draws + 1;
  before[0] = 1;
  FreeStep step;
  for (size_t i = 1; i <= points; ++i) {
    checkpoint();
    const size_t size = chains * draws, passed = i * size / points - (i - 1) * size / points;
    step.set(chains, chains == 1 ? static_cast<double>(draws) / points : passed);
    for (int64_t count = lower[i]; count <= upper[i]; ++count) after[count] = 0;
    for (int64_t gain = step.first; gain <= step.last; ++gain) {
      const double weight = step.at(gain);
      const int64_t end = min(upper[i - 1], upper[i] - gain);
      for (int64_t from = max(lower[i - 1], lower[i] - gain); from <= end; ++from) {
        after[from + gain] += weight * before[from];
      }
    }
    double* const spent = before;
    before = after;
    after = spent;
  }
  step.set(chains, chains * draws);
  return before[draws] / step.at(draws);
}

}  // namespace

void ecdf_tails(const EcdfGrid& grid, const Job& job) {
  parallel(job, grid.points + 1, grid.width, [&](WorkQueue& queue) {
    Buffer<double> law(grid.width);
    for (size_t point; queue.next(point);) fill_tails(grid, point, law.data());
  });
}

void ecdf_coverage(size_t chains, size_t draws, size_t points, const int64_t* lower,
                   const int64_t* upper, double* out, const Job& job) {
  parallel(job, 1, 1, [&](WorkQueue&) { *out = coverage(chains, draws, points, lower, upper); });
}

}  // namespace mixwell::MIXWELL_ISA
