// Smoothed weights, and leave-one-out cross-validation (Vehtari, Gelman and Gabry 2017).
#include "common/autocovariance.hpp"
#include "common/gather.hpp"
#include "common/mixing.hpp"
#include "importance/kernels.hpp"
#include "importance/smoother.hpp"
#include "importance/vectors.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

void negate(double* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = -values[i];
}

// NaN if any value is NaN.
double largest_of(const double* values, size_t count) {
  const Range range = range_of(values, count);
  if (range.is_finite) return range.high;
  double high = -kInfinity;
  for (size_t i = 0; i < count; ++i) high = max(values[i], high);
  return has_nan(values, count) ? kNaN : high;
}

class Worker {
 public:
  Worker(const DrawsView& view, TailRule rule)
      : view_(view),
        rule_(rule),
        size_(view.chains * view.draws),
        halves_(ChainLayout::halves(view.chains, view.draws)),
        smoother_(size_),
        ratios_(size_) {}

  void psis(size_t variable, const double* log_ratios, double* log_weights, double* out) {
    const double peak = largest_of(log_ratios, size_);
    if (!__builtin_isfinite(peak)) {
      for (size_t i = 0; i < size_; ++i) log_weights[i] = kNaN;
      return write(variable, out, {kNaN, kNaN, 1});
    }
    estimate_efficiency(variable, exponentiate(log_ratios, size_, peak, ratios_.data()));
    const Smoothed smoothed = smooth(variable, log_ratios);
    const Moments weights = moments_of(ratios_.data(), size_, 0, 1);
    const double log_total = std::log(size_ * weights.mean);
    for (size_t i = 0; i < size_; ++i) log_weights[i] = log_ratios[i] - peak - log_total;
    for (size_t j = 0; j < smoothed.tail_length; ++j) {
      log_weights[smoothed.tail[j]] = std::log(smoothed.ratios[j]) - log_total;
    }
    write(variable, out, {smoothed.shape, ess(variable, weights), 1.0 * smoothed.is_quartile_tied});
  }

  void leave_one_out(size_t variable, double* values, double* out) {
    const Range range = range_of(values, size_);
    if (!range.is_finite) return write(variable, out, {kNaN, kNaN, kNaN, kNaN, kNaN});
    double* ratios = ratios_.data();
    double* likelihoods = series_.staging(halves_);
    // Dividing is quicker than a second exponential, unless a likelihood has underflowed.
    const double least = std::exp(range.low - range.high);
    map_vectors(
        values, size_, [=](Doubles x) { return exp_of(x - range.high); },
        [=](size_t i, Doubles likelihood) {
          store(likelihoods + i, likelihood);
          store(ratios + i, least / likelihood);
          store(values + i, -load<Doubles>(values + i));
        });
    if (least <= 1e-300) exponentiate(values, size_, -range.low, ratios);
    const double likelihood = sum_of(likelihoods, size_) / size_;
    estimate_efficiency(variable, likelihoods);
    const Smoothed smoothed = smooth(variable, values);
    const Moments weights = moments_of(ratios, size_, 0, 1);
    const double total = size_ * weights.mean;

    // A raw ratio times its likelihood is the same for every draw, so only the tail needs work.
    // Measuring from the tail's start keeps the products from overflowing.
    const size_t length = smoothed.tail_length;
    const double origin = length ? smoothed.log_ratios[0] : -range.low;
    const double raw_product = std::exp(origin + range.low);
    double* products = products_.reserve(length);
    map_values(smoothed.log_ratios, length, products,
               [=](Doubles x) { return exp_of(origin - x); });
    for (size_t j = 0; j < length; ++j) products[j] *= smoothed.ratios[j];
    const double density = ((size_ - length) * raw_product + sum_of(products, length)) / total;

    // A draw's error is its ratio less its product over the density. The squares start as
    // if all were raw, and the tail's are then put right.
    const double raw_share = raw_product / density, offset = weights.mean - raw_share;
    double squares = weights.squares + size_ * offset * offset;
    for (size_t j = 0; j < length; ++j) {
      const double share = products[j] / density;
      products[j] = (raw_share - share) * (2 * smoothed.ratios[j] - raw_share - share);
    }
    squares = max(squares + sum_of(products, length), 0.0);
    const double variance = squares / (total * total * rule_.efficiencies[variable]);

    const double elpd = std::log(density) - origin;
    write(variable, out,
          {elpd, std::sqrt(std::log1p(variance)), range.high + std::log(likelihood) - elpd,
           smoothed.shape, ess(variable, weights)});
  }

 private:
  void estimate_efficiency(size_t variable, const double* values) {
    if (!__builtin_isnan(rule_.efficiencies[variable])) return;
    double efficiency = kNaN;
    if (view_.draws >= 2 * kMinEssLength) {
      series_.load(values, halves_, 1);
      efficiency = ess_of(series_).value / size_;
    }
    rule_.efficiencies[variable] = efficiency > 0 ? efficiency : 1;
  }

  Smoothed smooth(size_t variable, const double* log_ratios) {
    const size_t usual = smoother_.tail_length(rule_.efficiencies[variable]);
    Smoothed smoothed =
        smoother_.smooth(log_ratios, ratios_.data(), rule_.length ? rule_.length : usual);
    // Equal ratios have the lightest tail of all, and give an exact answer.
    if (smoothed.tail_length == 0 && range_of(log_ratios, size_).is_constant()) {
      smoothed.shape = -kInfinity;
    }
    return smoothed;
  }

  double ess(size_t variable, const Moments& weights) const {
    return rule_.efficiencies[variable] * size_ /
           (1 + weights.squares / (size_ * weights.mean * weights.mean));
  }

  template <size_t kRows>
  void write(size_t variable, double* out, const double (&figures)[kRows]) const {
    for (size_t row = 0; row < kRows; ++row) out[row * view_.variables + variable] = figures[row];
  }

  const DrawsView& view_;
  const TailRule rule_;
  const size_t size_;
  const ChainLayout halves_;
  Smoother smoother_;
  MeanAutocovariance series_;
  Buffer<double> ratios_, products_;
};

}  // namespace

void psis(const DrawsView& view, bool negated, TailRule rule, double* log_weights, double* out,
          const Job& job) {
  const size_t size = view.chains * view.draws;
  for_each_variable(view, job, [&] {
    return [&, worker = Worker(view, rule)](size_t variable, double* values) mutable {
      if (negated) negate(values, size);
      worker.psis(variable, values, log_weights + variable * size, out);
    };
  });
}

void leave_one_out(const DrawsView& view, TailRule rule, double* out, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, worker = Worker(view, rule)](size_t variable, double* values) mutable {
      worker.leave_one_out(variable, values, out);
    };
  });
}

void log_sum_exp(const DrawsView& view, double* out, const Job& job) {
  const size_t size = view.chains * view.draws;
  for_each_variable(view, job, [&] {
    return [&](size_t variable, double* values) {
      const Range range = range_of(values, size);
      out[variable] =
          range.is_finite
              ? range.high + std::log(sum_of(exponentiate(values, size, range.high, values), size))
              : kNaN;
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
