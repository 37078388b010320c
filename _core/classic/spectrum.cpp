#include "classic/spectrum.hpp"

#include "classic/autoregression.hpp"
#include "common/range.hpp"

namespace mixwell::MIXWELL_ISA {

void ChainGroup::load(double* values, size_t count, size_t draws) {
  values_ = values, count_ = count, draws_ = draws;
  for (size_t lane = 0; lane < count; ++lane) {
    double* chain = values + lane * draws;
    const Range range = range_of(chain, draws);
    const double scale = scales_[lane] = range.is_finite ? range.unit_scale() : kNaN;
    for (size_t t = 0; t < draws; ++t) chain[t] = range.is_finite ? chain[t] * scale : 0;
  }
}

void ChainGroup::select(Window window) {
  ChainLayout layout = ChainLayout::whole(count_, draws_);
  layout.length = window.end - window.begin;
  begin_ = window.begin;
  centred_.load(values_ + begin_, layout, 1);
  lags_ = nullptr;
}

bool ChainGroup::is_straight_line(size_t lane) const {
  constexpr double kTolerance = 1.5e-8;
  const double n = length(), middle = (n - 1) / 2;
  // A line has a lag-1 correlation of 1 - 3/n, which rules out nearly every chain at no cost.
  if (lags_[1][lane] < (1 - 4 / n) * lags_[0][lane]) return false;
  double slope = 0, residual = 0;
  for (size_t t = 0; t < length(); ++t) slope += (t - middle) * deviations()[t][lane];
  slope /= n * (n * n - 1) / 12;
  for (size_t t = 0; t < length(); ++t) {
    const double error = deviations()[t][lane] - slope * (t - middle);
    residual += error * error;
  }
  return residual <= kTolerance * kTolerance * centred_.sum_of_squares(lane);
}

Spectrum ChainGroup::spectrum(size_t lane) {
  const size_t highest = highest_order(length());
  if (!lags_) lags_ = autocovariance_.of_group(centred_, 0, highest + 1);
  if (is_straight_line(lane)) return {0, 0};
  double autocovariances[kMaxOrder + 1];
  for (size_t lag = 0; lag <= highest; ++lag) autocovariances[lag] = lags_[lag][lane];

  // exp(AIC / n) has the same minimum, and needs no logarithms.
  const double price_of_order = std::exp(2.0 / length());
  Autoregression fit(autocovariances);
  Spectrum best{fit.density_at_zero(length()), 0};
  double least = fit.innovation_variance(), penalty = 1;
  while (fit.order() < highest) {
    fit.raise_order(fit.next_partial_correlation());
    penalty *= price_of_order;
    if (!(fit.innovation_variance() > 0)) break;
    if (fit.innovation_variance() * penalty < least) {
      least = fit.innovation_variance() * penalty;
      best = {fit.density_at_zero(length()), fit.order()};
    }
  }
  return best;
}

void spectrum_at_zero(const DrawsView& view, double* out, const Job& job) {
  for_each_group(view, out, 3, job, [&](ChainGroup& group, double* result) {
    group.select({0, static_cast<int64_t>(view.draws)});
    for (size_t lane = 0; lane < group.count(); ++lane, result += 3) {
      const Spectrum spectrum = group.spectrum(lane);
      result[0] = std::sqrt(spectrum.density) / group.scale(lane);
      result[1] = spectrum.density == 0 ? 0 : view.draws * group.variance(lane) / spectrum.density;
      result[2] = spectrum.order;
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
