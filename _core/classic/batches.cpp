// Batch means, and what their size is chosen from.
#include "classic/autoregression.hpp"
#include "classic/kernels.hpp"
#include "common/gather.hpp"
#include "common/mixing.hpp"
#include "common/separate_chains.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Liu, Vats and Flegal (2022), with the order chosen as in R's mcmcse.
void fit_pilot(const double* autocovariances, size_t highest, size_t draws, double* result) {
  const double noise = 1.959964 / std::sqrt(static_cast<double>(draws));
  Autoregression fit(autocovariances);
  while (fit.order() < highest) {
    const double partial_correlation = fit.next_partial_correlation();
    if (!(std::fabs(partial_correlation) > noise)) break;
    fit.raise_order(partial_correlation);
  }
  const double variance = autocovariances[0], density = fit.density_at_zero(draws);
  double bias = 0;
  for (size_t lag = 1; lag <= fit.order(); ++lag) {
    double weighted = 0;
    for (size_t k = 1; k <= lag; ++k) weighted += k * autocovariances[lag - k];
    bias += fit.coefficient(lag) * (2 * weighted + (density - variance) * lag);
  }
  result[0] = bias / fit.mean_reversion() / variance;
  result[1] = density / variance;
}

// The squared deviations of a group's batch means from `-offsets`, summed.
Quad squares_of_batches(const Quad* rows, size_t draws, size_t size, Quad offsets) {
  Quad squares{};
  for (size_t begin = 0; begin + size <= draws; begin += size) {
    Quad sum{};
    for (size_t t = begin; t < begin + size; ++t) sum += rows[t];
    const Quad deviation = sum / broadcast(size) + offsets;
    squares += deviation * deviation;
  }
  return squares;
}

Quad squares_of_windows(const Quad* rows, size_t draws, size_t size, Quad offsets) {
  Quad sum = offsets * broadcast(size);
  for (size_t t = 0; t < size; ++t) sum += rows[t];
  Quad squares = sum * sum;
  for (size_t t = size; t < draws; ++t) {
    sum += rows[t] - rows[t - size];
    squares += sum * sum;
  }
  return squares / broadcast(static_cast<double>(size) * size);
}

// Batches of all chains are centred on the grand mean, so that disagreement raises the result.
double asymptotic_variance(const CentredChains& chains, size_t size, bool overlapping) {
  const ChainMoments& moments = chains.moments();
  const auto squares_of = overlapping ? squares_of_windows : squares_of_batches;
  Quad squares{};
  for (size_t group = 0; group < chains.groups(); ++group) {
    Quad offsets{};
    for (size_t lane = 0; lane < min(kLanes, moments.chains - group * kLanes); ++lane) {
      offsets[lane] = chains.mean(group * kLanes + lane) - moments.mean;
    }
    squares += squares_of(chains.group(group), moments.length, size, offsets);
  }
  const size_t divisor =
      overlapping ? moments.chains * moments.length : moments.chains * (moments.length / size) - 1;
  return sum_lanes(squares) * size / divisor;
}

}  // namespace

void correlation_lags(const DrawsView& view, bool split, double* out, const Job& job) {
  const auto layout = (split ? ChainLayout::halves : ChainLayout::whole)(view.chains, view.draws);
  for_each_variable(view, job, [&] {
    return [&, series = MeanAutocovariance()](size_t variable, const double* draws) mutable {
      out[variable] = kNaN;
      const Range range = range_of(draws, view.chains * view.draws);
      if (!range.is_finite || layout.length < kMinEssLength) return;
      series.load(draws, layout, range.unit_scale());
      out[variable] = ess_of(series).lags;
    };
  });
}

void batch_pilot(const DrawsView& view, size_t max_order, double* out, const Job& job) {
  const size_t recent = min<size_t>(view.draws, 50'000);
  const size_t highest = min(max_order, highest_order(view.draws));
  for_each_variable(view, job, [&] {
    return [&, chains = SeparateChains()](size_t variable, double* draws) mutable {
      for (size_t chain = 0; chain < view.chains && recent < view.draws; ++chain) {
        const double* end = draws + (chain + 1) * view.draws;
        std::memmove(draws + chain * recent, end - recent, recent * sizeof(double));
      }
      const auto fit = [&](size_t chain, auto lagged, double scale) {
        double autocovariances[kMaxOrder + 1];
        for (size_t lag = 0; lag <= highest; ++lag) autocovariances[lag] = lagged(lag);
        double* result = out + (variable * view.chains + chain) * 3;
        result[0] = std::sqrt(lagged(0)) / scale;
        fit_pilot(autocovariances, highest, view.draws, result + 1);
      };
      chains.for_each(draws, view.chains, recent, highest + 1, fit);
    };
  });
}

void batch_means(const DrawsView& view, const int64_t* sizes, bool overlapping, double* out,
                 const Job& job) {
  const size_t count = view.chains * view.draws;
  for_each_variable(view, job, [&] {
    return [&, chains = CentredChains()](size_t variable, const double* draws) mutable {
      double* result = out + variable * 4;
      result[0] = result[1] = result[2] = result[3] = kNaN;
      const Range range = range_of(draws, count);
      if (!range.is_finite) return;
      const double scale = range.unit_scale();
      chains.load(draws, ChainLayout::whole(view.chains, view.draws), scale);
      const ChainMoments& moments = chains.moments();
      const double variance =
          (count * moments.within + (count - view.draws) * moments.between) / (count - 1);
      result[0] = (draws[0] * scale + moments.mean) / scale;
      result[1] = std::sqrt(variance) / scale;
      for (size_t i = 0; i < 2; ++i) {
        const size_t size = sizes[2 * variable + i];
        result[2 + i] =
            (size == 1 ? variance : asymptotic_variance(chains, size, overlapping)) / variance;
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
