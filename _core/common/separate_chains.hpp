// Autocovariances of chains that are judged one by one.
#pragma once

#include "common/autocovariance.hpp"
#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {

// Each chain gets its own scale, and a non-finite chain spoils no other.
class SeparateChains {
 public:
  // Calls `visit(chain, lagged, scale)`, where `lagged(t)` is the autocovariance of the chain times
  // `scale`, for t < lags. `scale` is NaN for a non-finite chain. Overwrites `values`.
  template <class Visit>
  void for_each(double* values, size_t chains, size_t draws, size_t lags, Visit visit) {
    for (size_t first = 0; first < chains; first += kLanes) {
      const size_t count = min(kLanes, chains - first);
      double scales[kLanes];
      for (size_t i = 0; i < count; ++i) scales[i] = rescale(values + (first + i) * draws, draws);
      centred_.load(values + first * draws, ChainLayout::whole(count, draws), 1);
      const Quad* rows = autocovariance_.of_group(centred_, 0, lags);
      for (size_t i = 0; i < count; ++i) {
        visit(first + i, [=](size_t lag) { return rows[lag][i]; }, scales[i]);
      }
    }
  }

 private:
  static double rescale(double* chain, size_t draws) {
    const Range range = range_of(chain, draws);
    if (!range.is_finite) {
      std::memset(chain, 0, draws * sizeof(double));
      return kNaN;
    }
    const double scale = range.unit_scale();
    for (size_t t = 0; t < draws; ++t) chain[t] *= scale;
    return scale;
  }

  CentredChains centred_;
  ChainAutocovariance autocovariance_;
};

}  // namespace mixwell::MIXWELL_ISA
