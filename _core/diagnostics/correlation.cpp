// Per-chain autocovariances, and Geyer's (1992) initial sequence estimators on them.
#include "common/gather.hpp"
#include "common/separate_chains.hpp"
#include "diagnostics/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

class InitialSequences {
 public:
  // Writes the positive, monotone and convex estimates of the autocorrelation time.
  template <class Lagged>
  void estimate(Lagged lagged, size_t draws, double* times) {
    double* pairs = pairs_.reserve(draws / 2);
    size_t count = 0;
    double positive = 0, monotone = 0, ceiling = kInfinity;
    // The first negative pair ends the sequence, and stays in it as a zero.
    for (bool ended = false; !ended && count < draws / 2; ++count) {
      const double pair = lagged(2 * count) + lagged(2 * count + 1);
      ended = pair < 0;
      positive += max(pair, 0.0);
      monotone += pairs[count] = ceiling = min(ceiling, max(pair, 0.0));
    }
    times[0] = 2 * positive / lagged(0) - 1;
    times[1] = 2 * monotone / lagged(0) - 1;
    times[2] = 2 * convex_minorant_sum(pairs, count) / lagged(0) - 1;
  }

 private:
  double convex_minorant_sum(const double* points, size_t count) {
    size_t* hull = hull_.reserve(count);
    const auto slope = [&](size_t from, size_t to) {
      return (points[to] - points[from]) / (to - from);
    };
    size_t corners = 0;
    for (size_t k = 0; k < count; ++k) {
      while (corners >= 2 &&
             slope(hull[corners - 2], hull[corners - 1]) >= slope(hull[corners - 1], k)) {
        --corners;
      }
      hull[corners++] = k;
    }
    // The trapezoids between corners count each end point half.
    double sum = (points[0] + points[count - 1]) / 2;
    for (size_t i = 1; i < corners; ++i) {
      sum += (hull[i] - hull[i - 1]) * (points[hull[i]] + points[hull[i - 1]]) / 2;
    }
    return sum;
  }

  Buffer<double> pairs_;
  Buffer<size_t> hull_;
};

}  // namespace

void autocovariance(const DrawsView& view, size_t lags, bool normalised, double* out,
                    const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, chains = SeparateChains()](size_t variable, double* draws) mutable {
      chains.for_each(
          draws, view.chains, view.draws, lags, [&](size_t chain, auto lagged, double scale) {
            double* result = out + (variable * view.chains + chain) * lags;
            const double variance = lagged(0);
            for (size_t lag = 0; lag < lags; ++lag) {
              result[lag] = normalised ? lagged(lag) / variance : lagged(lag) / scale / scale;
            }
          });
    };
  });
}

void initial_sequences(const DrawsView& view, double* out, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, chains = SeparateChains(), sequences = InitialSequences()](size_t variable,
                                                                          double* draws) mutable {
      chains.for_each(draws, view.chains, view.draws, view.draws,
                      [&](size_t chain, auto lagged, double scale) {
                        double* result = out + (variable * view.chains + chain) * 4;
                        result[0] = std::sqrt(lagged(0)) / scale;
                        result[1] = result[2] = result[3] = kNaN;
                        if (view.draws >= 4 && lagged(0) > 0)
                          sequences.estimate(lagged, view.draws, result + 1);
                      });
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
