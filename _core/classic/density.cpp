// Gaussian kernel estimates of density, and the Hellinger distances between them. One grid over the
// range of the draws would step over the whole bulk of a heavy-tailed variable, so each estimate
// has a fine grid of its own, which covers only the stretches near its draws.
#include "classic/kernels.hpp"
#include "common/gather.hpp"
#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kStepsPerBandwidth = 8, kReach = 5 * kStepsPerBandwidth, kTaps = 2 * kReach + 1;

// Grid points from kReach steps below `first_draw`, with the mass at each.
struct Stretch {
  double first_draw;
  size_t points;
  const double* masses;

  double mass_at(double position) const {
    const size_t cell = position;
    return masses[cell] + (position - cell) * (masses[cell + 1] - masses[cell]);
  }
};

struct Density {
  // Zero for a point mass, which lies at the first draw of the first stretch.
  double step;
  const Stretch *begin, *end;
};

// Silverman's rule as in R's `bw.nrd0`.
double bandwidth_of(const Sorted& sorted) {
  const double origin = sorted.values[sorted.count / 2], n = sorted.count;
  // An outlier in another sample can leave this one too small to square.
  const double scale = Range{sorted.values[0], sorted.values[sorted.count - 1], true}.unit_scale();
  double sum = 0, squares = 0;
  for (size_t i = 0; i < sorted.count; ++i) {
    const double deviation = (sorted.values[i] - origin) * scale;
    sum += deviation;
    squares += deviation * deviation;
  }
  const double sd = std::sqrt((squares - sum * sum / n) / (n - 1)) / scale;
  const double robust = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.34;
  return 0.9 * (robust > 0 ? min(sd, robust) : sd) * std::pow(n, -0.2);
}

// Calls `visit(begin, end, points)` for each run of sorted draws whose kernels touch.
template <class Visit>
void for_each_stretch(const double* sorted, size_t count, double step, Visit visit) {
  for (size_t begin = 0, end; begin < count; begin = end) {
    for (end = begin + 1; end < count && sorted[end] - sorted[end - 1] <= (kTaps + 1) * step;)
      ++end;
    const double span = step > 0 ? (sorted[end - 1] - sorted[begin]) / step : 0;
    visit(begin, end, static_cast<size_t>(span) + kTaps + 2);
  }
}

class Densities {
 public:
  Densities() {
    // Sharing a draw between two grid points adds 1/6 to the variance.
    const double variance = kStepsPerBandwidth * kStepsPerBandwidth - 1.0 / 6;
    double total = 0;
    for (size_t i = 0; i < kTaps; ++i) {
      const double offset = 1.0 * i - kReach;
      total += kernel_[i] = std::exp(-offset * offset / (2 * variance));
    }
    for (double& tap : kernel_) tap /= total;
  }

  // Fits `count` samples of `length` draws, end to end in `values`, which it overwrites.
  // False if they are constant or not all finite.
  bool fit(double* values, size_t count, size_t length) {
    const Range range = range_of(values, count * length);
    if (!range.is_finite || range.is_constant()) return false;
    const double scale = scale_ = range.unit_scale();
    for (size_t i = 0; i < count * length; ++i) values[i] *= scale;
    densities_.reserve(count);
    size_t stretches = 0, points = 0;
    for (size_t sample = 0; sample < count; ++sample) {
      double* draws = values + sample * length;
      const Sorted sorted = sorter_.sort(draws, length, range_of(draws, length));
      std::memcpy(draws, sorted.values, length * sizeof(double));
      const double step = densities_[sample].step = bandwidth_of(sorted) / kStepsPerBandwidth;
      for_each_stretch(draws, length, step,
                       [&](size_t, size_t, size_t size) { ++stretches, points += size; });
    }
    Stretch* stretch = stretches_.reserve(stretches);
    double* masses = masses_.reserve(points);
    std::memset(masses, 0, points * sizeof(double));
    for (size_t sample = 0; sample < count; ++sample) {
      const double *draws = values + sample * length, step = densities_[sample].step;
      densities_[sample].begin = stretch;
      for_each_stretch(draws, length, step, [&](size_t begin, size_t end, size_t size) {
        if (step > 0) smooth(draws + begin, end - begin, step, 1.0 / length, masses);
        *stretch++ = {draws[begin], size, masses};
        masses += size;
      });
      densities_[sample].end = stretch;
    }
    return true;
  }

  double distance(size_t first, size_t second) const {
    const Density &a = densities_[first], &b = densities_[second];
    if (a.step == 0 || b.step == 0) {
      return a.step != b.step || a.begin->first_draw != b.begin->first_draw;
    }
    return std::sqrt(max(1 - (a.step <= b.step ? overlap(a, b) : overlap(b, a)), 0.0));
  }

  // NaN for a point mass.
  double height(size_t sample, double point) const {
    const Density& density = densities_[sample];
    if (density.step == 0) return kNaN;
    for (const Stretch* stretch = density.begin; stretch < density.end; ++stretch) {
      const double position = (point * scale_ - stretch->first_draw) / density.step + kReach;
      if (position >= 0 && position < stretch->points - 1) {
        return stretch->mass_at(position) / density.step * scale_;
      }
    }
    return 0;
  }

 private:
  void smooth(const double* sorted, size_t count, double step, double weight,
              double* masses) const {
    const auto position = [&](size_t i) { return (sorted[i] - sorted[0]) / step; };
    for (size_t i = 0; i < count;) {
      const size_t cell = position(i);
      double draws = 0, upper = 0;
      for (double part; i < count && (part = position(i) - cell) < 1; ++i) ++draws, upper += part;
      const double low = (draws - upper) * weight, high = upper * weight;
      double* at = masses + cell;
      at[0] += low * kernel_[0];
      for (size_t k = 1; k < kTaps; ++k) at[k] += low * kernel_[k] + high * kernel_[k - 1];
      at[kTaps] += high * kernel_[kTaps - 1];
    }
  }

  // The integral of the root of the product, over the finer grid.
  static double overlap(const Density& fine, const Density& coarse) {
    const double ratio = fine.step / coarse.step;
    const Stretch* other = coarse.begin;
    double sum = 0;
    for (const Stretch* own = fine.begin; own < fine.end; ++own) {
      const auto start = [&] {
        return (own->first_draw - other->first_draw) / coarse.step + kReach * (1 - ratio);
      };
      double offset = start();
      for (size_t point = 0; point < own->points; ++point) {
        while (!(offset + point * ratio < other->points - 1)) {
          if (++other == coarse.end) return sum * std::sqrt(ratio);
          offset = start();
        }
        const double position = offset + point * ratio;
        if (position < 0) continue;
        sum += std::sqrt(own->masses[point] * other->mass_at(position));
      }
    }
    return sum * std::sqrt(ratio);
  }

  double kernel_[kTaps], scale_ = 1;
  Sorter sorter_;
  Buffer<Density> densities_;
  Buffer<Stretch> stretches_;
  Buffer<double> masses_;
};

}  // namespace

void chain_densities(const DrawsView& view, const double* points, size_t count, double* out,
                     const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, densities = Densities()](size_t variable, double* draws) mutable {
      const bool is_fitted = densities.fit(draws, view.chains, view.draws);
      double* heights = out + variable * view.chains * count;
      for (size_t chain = 0; chain < view.chains; ++chain) {
        for (size_t i = 0; i < count; ++i) {
          *heights++ = is_fitted ? densities.height(chain, points[i]) : kNaN;
        }
      }
    };
  });
}

void hellinger_between(const DrawsView& view, double* out, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, densities = Densities()](size_t variable, double* draws) mutable {
      double* farthest = out + variable * view.chains;
      const bool is_fitted = densities.fit(draws, view.chains, view.draws);
      for (size_t chain = 0; chain < view.chains; ++chain) {
        if (chain > 100) checkpoint();
        farthest[chain] = is_fitted ? 0 : kNaN;
        for (size_t earlier = 0; is_fitted && earlier < chain; ++earlier) {
          const double distance = densities.distance(earlier, chain);
          farthest[chain] = max(farthest[chain], distance);
          farthest[earlier] = max(farthest[earlier], distance);
        }
      }
    };
  });
}

void hellinger_along(const DrawsView& view, size_t batches, double* out, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, densities = Densities()](size_t variable, double* draws) mutable {
      for (size_t chain = 0; chain < view.chains; ++chain, draws += view.draws) {
        double* result = out + (variable * view.chains + chain) * (batches - 1);
        const bool is_fitted = densities.fit(draws, batches, view.draws / batches);
        for (size_t batch = 0; batch + 1 < batches; ++batch) {
          result[batch] = is_fitted ? densities.distance(batch, batch + 1) : kNaN;
        }
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
