// R-hat and effective sample size of a set of chains (Vehtari et al. 2021), with the conventions
// of R's posterior. A `Series` is a MeanAutocovariance or an IndicatorAutocovariance.
#pragma once

#include <cmath>

#include "common/chains.hpp"

namespace mixwell::MIXWELL_ISA {

// Shorter chains end Geyer's sequence before it has read a single lag.
constexpr size_t kMinEssLength = 6;

// Infinite if every chain is constant at a value of its own, NaN if all share one.
inline double rhat_of(const ChainMoments& moments) {
  if (moments.chains < 2 || moments.length < 2) return kNaN;
  const double shrinkage = (moments.length - 1.0) / moments.length;
  return std::sqrt(shrinkage * (1 + moments.between / moments.within));
}

struct CorrelationSum {
  // Draws per effective draw.
  double time;
  // The lag at which the sequence ended.
  size_t lags;
};

struct Sequence {
  // The pair of correlations at `lag`, and the least and the total of those before.
  double pair, ceiling, total;
  size_t lag;
};

// Follows a sequence through known lags. Near a call, GCC would keep its total in memory.
template <class Series>
[[gnu::noinline]] Sequence followed(Sequence now, const Series& series, size_t end, double offset,
                                    double precision) {
  while (now.pair > 0 && now.lag < end) {
    const double ceiling = min(now.ceiling, now.pair);
    now = {(series.pair_at(now.lag + 2) + 2 * offset) * precision, ceiling, now.total + ceiling,
           now.lag + 2};
  }
  return now;
}

// Geyer's initial monotone sequence. The correlation at a lag from 1 is the autocovariance plus
// `offset`, over `variance`.
template <class Series>
CorrelationSum sum_correlations(Series& series, double offset, double variance) {
  const size_t length = series.moments().length;
  const double precision = 1 / variance;
  series.learn(0);
  Sequence now{1 + (series.pair_at(0) - series.moments().within + offset) * precision, kInfinity, 0,
               0};
  while (now.pair > 0 && now.lag + 5 < length) {
    now = followed(now, series, min(series.learn(now.lag + 2) - 2, length - 5), offset, precision);
  }
  const auto [pair, ceiling, total, lag] = now;
  if (lag == 0) return {2, 0};
  const double even = (series.at(lag) + offset) * precision;
  return {2 * total - 1 + (even > 0 || pair >= 0 ? even : 0), lag};
}

struct EffectiveSize {
  double value;
  // The chains are so antithetic that a limit, not the data, set the value.
  bool is_capped;
  size_t lags;
};

template <class Series>
EffectiveSize ess_of(Series& series) {
  const ChainMoments& moments = series.moments();
  const double length = moments.length, variance = moments.within + moments.between;
  if (moments.length < kMinEssLength || !(variance > 0)) return {kNaN, false, 0};
  const CorrelationSum sum =
      sum_correlations(series, moments.between - moments.within / (length - 1), variance);
  const double size = moments.chains * length;
  // The limit is below a half here, so the logarithm can be spared.
  if (sum.time >= 0.5 && size > 100) return {size / sum.time, sum.lags == 0, sum.lags};
  const double least_time = 1 / std::log10(size);
  return {size / max(sum.time, least_time), sum.lags == 0 || sum.time < least_time, sum.lags};
}

// The autocorrelation time within chains, which sets how far apart chance puts their means. The
// time behind `ess_of` will not do for that: it grows with the very disagreement being tested.
template <class Series>
double within_chain_time(Series& series) {
  const ChainMoments& moments = series.moments();
  if (moments.length < kMinEssLength || !(moments.within > 0)) return kNaN;
  const CorrelationSum sum = sum_correlations(series, 0, moments.within);
  // Centring each chain on its own mean takes time / length off every lag summed.
  const double kept = max(1 - (2.0 * sum.lags + 1) / moments.length, 0.5);
  return max(sum.time / kept, 1.0);
}

// The time of an AR(1) series with the same correlation from step to step. No reversible chain has
// a shorter one, and it is far less noisy than a sum over many lags.
template <class Series>
double step_time(Series& series) {
  series.learn(0);
  const double variance = series.moments().within, first_pair = series.pair_at(0);
  return first_pair / (2 * variance - first_pair);
}

}  // namespace mixwell::MIXWELL_ISA
