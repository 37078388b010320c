// Means and spectral densities at zero of windows of chains, four chains at a time.
#pragma once

#include "classic/kernels.hpp"
#include "common/autocovariance.hpp"
#include "common/gather.hpp"

namespace mixwell::MIXWELL_ISA {

struct Spectrum {
  // Zero for a constant or a straight line.
  double density;
  size_t order;
};

// Up to four chains, one to a lane. Each is multiplied by its own scale, and so are its results.
class ChainGroup {
 public:
  // Overwrites `values`. A non-finite chain becomes zeros, with a scale of NaN.
  void load(double* values, size_t count, size_t draws);
  size_t count() const { return count_; }
  double scale(size_t lane) const { return scales_[lane]; }

  // What follows describes the window last selected.
  void select(Window window);
  size_t length() const { return centred_.moments().length; }
  const Quad* deviations() const { return centred_.group(0); }
  double variance(size_t lane) const { return centred_.sum_of_squares(lane) / (length() - 1); }
  // The mean is the sum of these two. Apart, they keep the digits that a large offset would cost.
  double first_draw(size_t lane) const { return values_[lane * draws_ + begin_]; }
  double mean_past_first(size_t lane) const { return -deviations()[0][lane]; }
  // R's `spectrum0.ar`: from the autoregression with the least AIC.
  Spectrum spectrum(size_t lane);

 private:
  bool is_straight_line(size_t lane) const;

  const double* values_ = nullptr;
  size_t count_ = 0, draws_ = 0, begin_ = 0;
  double scales_[kLanes] = {};
  CentredChains centred_;
  ChainAutocovariance autocovariance_;
  const Quad* lags_ = nullptr;
};

// Calls `visit(group, results)`, where `results` has `per_chain` places in `out` for each lane.
template <class Visit>
void for_each_group(const DrawsView& view, double* out, size_t per_chain, const Job& job,
                    Visit visit) {
  for_each_variable(view, job, [&] {
    return [&, group = ChainGroup()](size_t variable, double* draws) mutable {
      for (size_t first = 0; first < view.chains; first += kLanes) {
        group.load(draws + first * view.draws, min(kLanes, view.chains - first), view.draws);
        double* results = out + (variable * view.chains + first) * per_chain;
        visit(group, results);
        for (size_t lane = 0; lane < group.count(); ++lane) {
          if (group.scale(lane) > 0) continue;
          for (size_t i = 0; i < per_chain; ++i) results[lane * per_chain + i] = kNaN;
        }
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
