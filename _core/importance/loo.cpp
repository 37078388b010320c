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
        smoother_(size_),
        ratios_(size_),
        spare_(size_) {}

  void psis(size_t variable, const double* log_ratios, double* log_weights, double* out) {
    const double peak = largest_of(log_ratios, size_);
    if (!__builtin_isfinite(peak)) {
      for (size_t i = 0; i < size_; ++i) log_weights[i] = kNaN;
      return write(variable, out, {kNaN, kNaN, 1});
    }
    estimate_efficiency(variable, exponentiate(log_ratios, size_, peak, ratios_.data()));
    const Smoothed smoothed = smooth(variable, log_ratios);
    const double total = sum_of(ratios_.data(), size_), log_total = std::log(total);
    for (size_t i = 0; i < size_; ++i) log_weights[i] = log_ratios[i] - peak - log_total;
    for (size_t j = 0; j < smoothed.tail_length; ++j) {
      log_weights[smoothed.tail[j]] = std::log(ratios_[smoothed.tail[j]]) - log_total;
    }
    write(variable, out, {smoothed.shape, ess(variable, total), 1.0 * smoothed.is_quartile_tied});
  }

  void leave_one_out(size_t variable, double* values, double* out) {
    const Range range = range_of(values, size_);
    if (!range.is_finite) return write(variable, out, {kNaN, kNaN, kNaN, kNaN, kNaN});
    double* ratios = ratios_.data();
    const double* likelihoods = exponentiate(values, size_, range.high, spare_.data());
    const double likelihood = sum_of(likelihoods, size_) / size_;
    estimate_efficiency(variable, likelihoods);
    negate(values, size_);
    // Dividing is quicker than a second exponential, unless a likelihood has underflowed.
    if (const double least = std::exp(range.low - range.high); least > 1e-300) {
      for (size_t i = 0; i < size_; ++i) ratios[i] = least / likelihoods[i];
    } else {
      exponentiate(values, size_, -range.low, ratios);
    }
    const Smoothed smoothed = smooth(variable, values);
    const double total = sum_of(ratios, size_), weights_ess = ess(variable, total);

    // A raw ratio times its likelihood is the same for every draw, so only the tail needs work.
    // Measuring from the tail's start keeps the products from overflowing.
    const size_t length = smoothed.tail_length;
    const double origin = length ? values[smoothed.tail[0]] : -range.low;
    const double raw_product = std::exp(origin + range.low);
    double* products = spare_.data();
    for (size_t j = 0; j < length; ++j) products[j] = origin - values[smoothed.tail[j]];
    map_values(products, length, products, exp_of);
    for (size_t j = 0; j < length; ++j) products[j] *= ratios[smoothed.tail[j]];
    const double density = ((size_ - length) * raw_product + sum_of(products, length)) / total;

    // A draw's error is its ratio less its product over the density.
    const double raw_share = raw_product / density;
    for (size_t j = 0; j < length; ++j)
      ratios[smoothed.tail[j]] += raw_share - products[j] / density;
    const double variance =
        sum_terms(ratios, size_,
                  [=](auto ratio) { return (ratio - raw_share) * (ratio - raw_share); }) /
        (total * total * rule_.efficiencies[variable]);

    const double elpd = std::log(density) - origin;
    write(variable, out,
          {elpd, std::sqrt(std::log1p(variance)), range.high + std::log(likelihood) - elpd,
           smoothed.shape, weights_ess});
  }

 private:
  void estimate_efficiency(size_t variable, const double* values) {
    if (!__builtin_isnan(rule_.efficiencies[variable])) return;
    double efficiency = kNaN;
    if (view_.draws >= 2 * kMinEssLength) {
      series_.load(values, ChainLayout::halves(view_.chains, view_.draws), 1);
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

  double ess(size_t variable, double total) const {
    return rule_.efficiencies[variable] * total * total / sum_of_squares(ratios_.data(), size_);
  }

  template <size_t kRows>
  void write(size_t variable, double* out, const double (&figures)[kRows]) const {
    for (size_t row = 0; row < kRows; ++row) out[row * view_.variables + variable] = figures[row];
  }

  const DrawsView& view_;
  const TailRule rule_;
  const size_t size_;
  Smoother smoother_;
  MeanAutocovariance series_;
  Buffer<double> ratios_, spare_;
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
