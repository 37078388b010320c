// The means that Stein's identities fix for each variable, and their Monte Carlo errors.
#include "common/gather.hpp"
#include "common/octet.hpp"
#include "multivariate/stein.hpp"
#include "multivariate/stein_series.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

double sum_of(const double* values, size_t count) {
  return sum_octets(count, [=](size_t at, auto keep) { return keep(load_octet(values + at)); });
}

double sum_of_products(const double* a, const double* b, size_t count) {
  return sum_octets(
      count, [=](size_t at, auto keep) { return keep(load_octet(a + at) * load_octet(b + at)); });
}

struct Spread {
  double mean, sd;
};

// In one pass. Measuring from the last value, which no warm-up has displaced, keeps the digits and
// gives equal values an sd of exactly 0.
Spread spread_of(const double* values, size_t count) {
  const double origin = values[count - 1];
  Octet gaps{}, squares{};
  const auto add = [&](const Octet& some) { gaps = gaps + some, squares = squares + some * some; };
  size_t at = 0;
  for (; at + kOctet <= count; at += kOctet) add(load_octet(values + at) - origin);
  add(first_lanes(load_octet(values + at) - origin, count - at));
  const double shift = sum_lanes(gaps) / count;
  return {origin + shift, __builtin_sqrt(sum_lanes(squares) / count - shift * shift)};
}

bool are_whole(const double* values, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (values[i] != __builtin_floor(values[i])) return false;
  }
  return true;
}

void describe_edges(double* values, size_t count, double width, double* figures) {
  const size_t padded = round_up(count, kOctet);
  const double mean = figures[kDrawsMean], sd = figures[kDrawsSd];
  // NaN fails every comparison, so the padding is neither an extreme nor counted.
  for (size_t i = count; i < padded; ++i) values[i] = kNaN;
  Octet lows = Octet{} + mean, highs = lows;
  for (size_t at = 0; at < padded; at += kOctet) {
    const Octet some = load_octet(values + at);
    lows = Octet::of([&](size_t i) { return min(some.parts[i], lows.parts[i]); });
    highs = Octet::of([&](size_t i) { return max(some.parts[i], highs.parts[i]); });
  }
  double low = mean, high = mean;
  for (size_t lane = 0; lane < kOctet; ++lane) {
    low = min(low, lows.parts[lane / kDoublesPerVector][lane % kDoublesPerVector]);
    high = max(high, highs.parts[lane / kDoublesPerVector][lane % kDoublesPerVector]);
  }
  const double low_limit = low + width * sd, high_limit = high - width * sd;
  DoublesMask near_low{}, near_high{};
  for (size_t at = 0; at < padded; at += kDoublesPerVector) {
    const Doubles some = load<Doubles>(values + at);
    near_low -= some <= low_limit;
    near_high -= some >= high_limit;
  }
  double low_count = 0, high_count = 0;
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) {
    low_count += near_low[lane];
    high_count += near_high[lane];
  }
  figures[kEdgeShare] = low_count / count;
  figures[kEdgeShare + 1] = high_count / count;
  figures[kEdgeDistance] = (mean - low) / sd;
  figures[kEdgeDistance + 1] = (high - mean) / sd;
}

class Moments {
 public:
  Moments(size_t count, size_t batches, double edge_width)
      : count_(count), batches_(batches), edge_width_(edge_width), sums_(2 * batches) {}

  void describe(double* x, const double* g, double* figures) {
    const Spread own = spread_of(x, count_);
    const double mean = figures[kDrawsMean] = own.mean;
    figures[kDrawsSd] = own.sd;
    figures[kGradientSd] = spread_of(g, count_).sd;
    figures[kIsWhole] = are_whole(x, count_);
    // The few draws that fill no batch are the first, where any warm-up would be.
    const size_t length = count_ / batches_;
    double *location = sums_.data(), *spread = location + batches_;
    for (size_t batch = 0, first = count_ % batches_; batch < batches_; ++batch, first += length) {
      const double *values = x + first, *slopes = g + first;
      double total = 0, products = 0;
      size_t at = 0;
      // Short batches would spend most of their time in adding up the lanes of a vector.
      if (length >= kOctet) {
        Octet totals{}, sums{};
        const auto add = [&](const Octet& slope, const Octet& gap) {
          totals = totals + slope, sums = sums + gap * slope;
        };
        for (; at + kOctet <= length; at += kOctet) {
          add(load_octet(slopes + at), load_octet(values + at) - mean);
        }
        add(first_lanes(load_octet(slopes + at), length - at),
            first_lanes(load_octet(values + at) - mean, length - at));
        total = sum_lanes(totals), products = sum_lanes(sums), at = length;
      }
      for (; at < length; ++at) total += slopes[at], products += (values[at] - mean) * slopes[at];
      location[batch] = total;
      spread[batch] = -products;
    }
    describe_series(location, batches_, length, figures[kGradientSd], figures);
    describe_series(spread, batches_, length, 1, figures + 1);
    describe_edges(x, count_, edge_width_, figures);
  }

 private:
  size_t count_, batches_;
  double edge_width_;
  Buffer<double> sums_;
};

DrawsView some_variables(DrawsView view, size_t begin, size_t end) {
  view.data += static_cast<ptrdiff_t>(begin) * view.variable_stride;
  view.variables = end - begin;
  return view;
}

}  // namespace

void describe_series(double* sums, size_t batches, size_t length, double unit, double* figures) {
  const double total = sum_of(sums, batches), centre = total / batches;
  for (size_t i = 0; i < batches; ++i) sums[i] -= centre;
  const double squares = sum_of_products(sums, sums, batches);
  const double cubes = sum_octets(batches, [=](size_t at, auto keep) {
    const Octet some = keep(load_octet(sums + at));
    return some * some * some;
  });
  // Slow chains, and chains that differ, leave neighbouring batches correlated.
  double variance = squares;
  for (size_t lag = 1; lag < batches / 2; ++lag) {
    const double products = sum_of_products(sums, sums + lag, batches - lag);
    if (!(products > 0)) break;
    variance += 2 * products;
  }
  const double time = variance / squares, scale = 1 / (unit * batches * length);
  figures[kSeriesMean] = total * scale;
  figures[kSeriesError] = __builtin_sqrt(variance * batches / (batches - 1)) * scale;
  figures[kSeriesSkewness] = cubes / squares * __builtin_sqrt(time / squares);
  // Correlated batches count for fewer, and the sum over their lags adds noise of its own.
  figures[kSeriesDegrees] = (batches - 1) / (time * time);
}

void stein_moments(const DrawsView& draws, const DrawsView& gradients, size_t batches,
                   double edge_width, double* out, const Job& job) {
  if (draws.variables == 0) return;
  const Tiles tiles(draws, job.threads);
  const size_t pitch = tiles.pitch(), room = tiles.width() * pitch;
  parallel(job, tiles.count(), room, [&](WorkQueue& queue) {
    Moments moments(draws.chains * draws.draws, batches, edge_width);
    RawBuffer<double> x(room), g(room);
    for (size_t tile; queue.next(tile);) {
      const size_t begin = tiles.begin(tile), end = tiles.end(tile);
      tiles.gather(tile, x.data());
      // The gradients may be laid out otherwise, and so have tiles of their own.
      const Tiles parts(some_variables(gradients, begin, end), 1);
      for (size_t part = 0; part < parts.count(); ++part) {
        parts.gather(part, g.data() + parts.begin(part) * pitch);
      }
      for (size_t i = 0; i < end - begin; ++i) {
        double figures[kSteinFigures];
        moments.describe(x.data() + i * pitch, g.data() + i * pitch, figures);
        for (size_t row = 0; row < kSteinFigures; ++row) {
          out[row * draws.variables + begin + i] = figures[row];
        }
      }
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
