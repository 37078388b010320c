// The lower end of a beta law's central 68%, for the Monte Carlo error of a quantile.
#pragma once

#include <cmath>

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

// What Stirling's formula lacks of log Gamma(z). std::lgamma is not safe in threads, and a
// difference of its large values would lose digits.
inline double stirling_error(double z) {
  double error = 0;
  for (; z < 15; ++z) error += (z + 0.5) * std::log1p(1 / z) - 1;
  const double w = 1 / (z * z);
  return error + (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w / 1680))) / z;
}

// The distribution function at x, over x^a (1 - x)^b / B(a, b). Its continued fraction, taken by
// Lentz's method, converges quickly below the mean.
inline double beta_fraction(double a, double b, double x) {
  double value = a, ahead = 1, behind = 0;
  const auto add = [&](double term) {
    ahead = 1 + term / ahead;
    behind = 1 / (1 + term * behind);
    value *= ahead * behind;
  };
  for (double m = 0, before = 0; __builtin_fabs(value - before) > 1e-14 * value; ++m) {
    before = value;
    add(-(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)));
    add((m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)));
  }
  return 1 / value;
}

// For a and b from 1. The log of the distribution function is concave in the log odds, so Newton's
// method converges there from any start.
inline double one_sd_below_in_beta(double a, double b) {
  // The normal distribution function at -1, to the seven digits that posterior uses.
  constexpr double kLevel = 0.1586553;
  const double total = a + b, mean = a / total, sd = std::sqrt(1 / (a - 0.5) + 1 / (b - 0.5));
  const double constant = std::log(std::sqrt(mean * b / (2 * kPi)) / kLevel) +
                          stirling_error(total) - stirling_error(a) - stirling_error(b);
  // In log odds, from those of the mean.
  double offset = std::log((1 - 0.5 / a) / (1 - 0.5 / b)) - sd;
  const auto position = [&] { return a / (a + b * std::exp(-offset)); };
  for (int round = 0; round < 10; ++round) {
    const double log_density = a * offset - total * std::log1p(mean * std::expm1(offset));
    const double fraction = beta_fraction(a, b, position());
    const double step = (constant + log_density + std::log(fraction)) * fraction;
    offset -= step;
    // The error that is left is about the square of the step.
    if (__builtin_fabs(step) < 1e-6 * sd) break;
  }
  return position();
}

}  // namespace mixwell::MIXWELL_ISA
