#include "diagnostics/pareto.hpp"

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// The mean of log(1 - theta * excess), from products of many terms and few logarithms.
double mean_log(double theta, const double* excesses, size_t length) {
  const size_t rows = divide_up(length, kLanes);
  const auto excess = [=](size_t row) { return load_quad(excesses + row * kLanes); };
  double total = 0;
  if (__builtin_fabs(theta) * rows < 1) {
    // Near 1 a product would lose digits, so this keeps the product minus 1.
    Quad growth{};
    for (size_t row = 0; row < rows; ++row) growth -= theta * excess(row) * (1 + growth);
    for (size_t lane = 0; lane < kLanes; ++lane) total += std::log1p(growth[lane]);
    return total / length;
  }
  // The largest excess is 1, so no factor is further from 1 than 1 - theta.
  const double extreme = __builtin_fabs(std::log(1 - theta));
  const size_t safe_rows = min(max(170 / extreme, 1.0), static_cast<double>(rows));
  for (size_t begin = 0; begin < rows; begin += safe_rows) {
    Quad product = broadcast(1);
    for (size_t row = begin; row < min(begin + safe_rows, rows); ++row) {
      product *= 1 - theta * excess(row);
    }
    if (extreme > 170) {
      for (size_t lane = 0; lane < kLanes; ++lane) total += std::log(product[lane]);
    } else {
      total += std::log((product[0] * product[1]) * (product[2] * product[3]));
    }
  }
  return total / length;
}

}  // namespace

double ParetoFit::shape(const Sorted& sorted, Tail tail, double tail_ess) {
  const double size = sorted.count;
  if (size < 10 || quantile(sorted, 0.95) == sorted.values[sorted.count - 1]) return kNaN;
  const double length = std::ceil(size > 225 ? 3 * std::sqrt(size / (tail_ess / size)) : size / 5);
  if (length != length) return kNaN;
  if (tail != Tail::kBoth) {
    return length < 5 || length >= size ? kNaN : shape_of_side(sorted, tail, length);
  }
  const size_t shared_length = max(min(length, std::floor(size / 2)), 5.0);
  const double left = shape_of_side(sorted, Tail::kLeft, shared_length);
  return std::fmax(left, shape_of_side(sorted, Tail::kRight, shared_length));
}

// Infinite where ties leave the grid without a scale, so that the other tail cannot hide that.
double ParetoFit::shape_of_side(const Sorted& sorted, Tail side, size_t length) {
  const auto outward = [&](size_t step) {
    const double* values = sorted.values;
    return 0.5 * (side == Tail::kLeft ? -values[length - step]
                                      : values[sorted.count - 1 - length + step]);
  };
  if (outward(1) == outward(length)) return kNaN;
  double* excesses = excesses_.reserve(length + kLanes);
  for (size_t i = 0; i < length; ++i) excesses[i] = outward(i + 1) - outward(0);
  return fit(excesses, length).shape;
}

ParetoLaw ParetoFit::fit(double* excesses, size_t length) {
  const double largest = excesses[length - 1];
  for (size_t i = 0; i < length; ++i) excesses[i] /= largest;
  store(excesses + length, Quad{});
  const double quartile = excesses[quartile_index(length)];
  if (quartile == 0) return {kInfinity, kNaN};

  const size_t points = 30 + static_cast<size_t>(std::sqrt(static_cast<double>(length)));
  double* thetas = thetas_.reserve(points);
  double* log_likelihoods = log_likelihoods_.reserve(points);
  double peak = -kInfinity;
  for (size_t j = 0; j < points; ++j) {
    if (length > 100'000) checkpoint();
    thetas[j] = 1 + (1 - std::sqrt(points / (j + 0.5))) / (3 * quartile);
    const double kappa = mean_log(thetas[j], excesses, length);
    log_likelihoods[j] = length * (std::log(-thetas[j] / kappa) - kappa - 1);
    peak = max(log_likelihoods[j], peak);
  }
  double weights = 0, weighted_thetas = 0;
  for (size_t j = 0; j < points; ++j) {
    const double weight = std::exp(log_likelihoods[j] - peak);
    weights += weight;
    weighted_thetas += weight * thetas[j];
  }
  if (!__builtin_isfinite(weighted_thetas)) return {kInfinity, kNaN};
  const double theta = weighted_thetas / weights, shape = mean_log(theta, excesses, length);
  // Ten pseudo-observations pull the estimate towards 1/2.
  return {(length * shape + 5) / (length + 10), -shape / theta * largest};
}

}  // namespace mixwell::MIXWELL_ISA
