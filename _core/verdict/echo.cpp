// Walkers that were flattened into one chain, which show as a peak in its autocorrelation.
#include "common/fft.hpp"
#include "common/octet.hpp"
#include "verdict/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Clipping keeps two outliers from passing for an echo.
template <class Value>
void read_centred(const DrawsView& view, int64_t column, const Bulk& bulk, double* series) {
  const char* source = view.data + column * view.variable_stride;
  const double scale = 1 / (bulk.high / 2 - bulk.low / 2);
  for (ptrdiff_t draw = 0; draw < static_cast<ptrdiff_t>(view.draws); ++draw) {
    const double value = load<Value>(source + draw * view.draw_stride);
    series[draw] = (min(max(value, bulk.low), bulk.high) / 2 - bulk.low / 2) * scale;
  }
  const auto terms = [=](size_t at, auto keep) { return keep(load_octet(series + at)); };
  const double mean = sum_octets(view.draws, terms) / view.draws;
  for (size_t draw = 0; draw < view.draws; ++draw) series[draw] -= mean;
}

Echo highest_rise(const double* sums, size_t lags) {
  Echo echo{-kInfinity, 0};
  double highest = 0;
  for (size_t lag = 2; lag < lags; ++lag) {
    highest = max(highest, __builtin_fabs(sums[lag - 1]));
    if (sums[lag] - highest > echo.rise) echo = {sums[lag] - highest, static_cast<double>(lag)};
  }
  return {sums[0] > 0 ? echo.rise / sums[0] : kNaN, echo.lag};
}

}  // namespace

void echoes(const DrawsView& view, const Fits& fits, const Bulk* bulks, size_t rounds, Echo* out,
            const Job& job) {
  const size_t pitch = round_up(view.draws, kOctet), lags = view.draws / rounds;
  const size_t end = round_up(lags, kOctet), size = Fft::size_for(pitch, end);
  parallel(job, fits.count, view.draws * fits.width, [&](WorkQueue& queue) {
    Buffer<double> series(fits.width * pitch), sums(end);
    Fft fft;
    for (size_t fit; queue.next(fit);) {
      size_t count = 0;
      for (size_t at = fit * fits.width; at < (fit + 1) * fits.width; ++at) {
        if (fits.columns[at] < 0) continue;
        const auto read = view.is_float32 ? read_centred<float> : read_centred<double>;
        read(view, fits.columns[at], bulks[at], &series[pitch * count++]);
      }
      out[fit] = {kNaN, 0};
      if (count == 0) continue;
      fft.sum_lag_products({series.data(), count, pitch, pitch}, size, 1, 0, end, sums.data());
      out[fit] = highest_rise(sums.data(), lags);
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
