// The functions that a tape can hold, with their slopes, lane by lane.
#pragma once

#include <cmath>

#include "common/exp_log.hpp"

namespace mixwell::MIXWELL_ISA::with_slopes {

struct Result {
  Doubles value, by_a{}, by_b{};
};

constexpr Doubles kZero{};
constexpr double kLogSqrtTwoPi = 0.9189385332046727;

// `fast` in the lanes where it `holds`, and `exact(lane)` in the others.
template <class Exact>
[[gnu::always_inline]] inline Doubles mended(Doubles fast, DoublesMask holds, Exact exact) {
  for (unsigned rest = lane_bits(~holds); rest; rest &= rest - 1) {
    fast[__builtin_ctz(rest)] = exact(__builtin_ctz(rest));
  }
  return fast;
}

template <class Function>
inline Doubles each_lane(Doubles x, Function function) {
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) x[lane] = function(x[lane]);
  return x;
}

inline DoublesMask is_ordinary(Doubles x) { return (x > 1e-300) & (x < 1e300); }

[[gnu::always_inline]] inline Doubles exp(Doubles x) {
  const DoublesMask holds = ((x > -700) & (x < 700)) | (x < -746);
  return mended(exp_of(x), holds, [=](int lane) { return std::exp(x[lane]); });
}

[[gnu::always_inline]] inline Doubles expm1(Doubles x) {
  return mended(expm1_of(x), x < 700, [=](int lane) { return std::expm1(x[lane]); });
}

[[gnu::always_inline]] inline Doubles log(Doubles x) {
  return mended(log_of(x), is_ordinary(x), [=](int lane) { return std::log(x[lane]); });
}

[[gnu::always_inline]] inline Doubles log1p(Doubles x) {
  const Doubles sum = 1 + x, lost = x - (sum - 1);
  return mended(log_of(sum) + lost / sum, is_ordinary(sum),
                [=](int lane) { return std::log1p(x[lane]); });
}

inline Result power(Doubles a, Doubles b) {
  const Doubles log_a = log(a > 0 ? a : kZero + 1), exponent = b * log_a;
  const DoublesMask holds = is_ordinary(a) & (exponent > -700) & (exponent < 700);
  const Doubles value =
      mended(exp_of(exponent), holds, [=](int lane) { return std::pow(a[lane], b[lane]); });
  return {value, a == 0 ? kZero : b * value / a, value * log_a};
}

[[gnu::always_inline]] inline Result log_add_exp(Doubles a, Doubles b) {
  const Doubles gap = a == b ? kZero : a - b, ratio = exp(min(gap, -gap));
  const Doubles larger = 1 / (1 + ratio), smaller = ratio * larger;
  const Doubles rise = log_of(1 + ratio) + (ratio - ((1 + ratio) - 1)) * larger;
  return {max(a, b) + rise, gap > 0 ? larger : smaller, gap > 0 ? smaller : larger};
}

inline Result log1m_exp(Doubles a) {
  const Doubles share = exp(a), rest = -expm1(a);
  // Near 1, `rest` has lost the low digits of `share`.
  const Doubles lost = a < -kLogTwo ? ((1 - rest) - share) / rest : kZero;
  return {log(rest) + lost, -share / rest};
}

// lgamma(x) = (z - 1/2) log z - z + rest, where z is x, shifted to where Stirling's series holds.
struct Stirling {
  Doubles shift, z, rest, rest_slope;

  explicit Stirling(Doubles x) {
    constexpr int kShift = 10;
    const DoublesMask is_small = x < kShift;
    Doubles product = x, product_slope = kZero + 1;
    for (int i = 1; i < kShift; ++i) {
      product_slope = product_slope * (x + double(i)) + product;
      product *= x + double(i);
    }
    product = is_small ? product : kZero + 1;
    shift = is_small ? kZero + kShift : kZero;
    z = x + shift;
    const Doubles w = 1 / z, r = w * w;
    rest = w * (1. / 12 - r * (1. / 360 - r * (1. / 1260 - r * (1. / 1680 - r * (1. / 1188))))) +
           (kLogSqrtTwoPi - log(product));
    rest_slope =
        -r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r * (1. / 132))))) -
        (is_small ? product_slope / product : kZero);
  }

  // What the digamma function adds to log z.
  Doubles digamma_rest() const { return rest_slope - 0.5 / z; }
};

inline double digamma_by_reflection(double x, double of_one_minus_x) {
  return of_one_minus_x - kPi / std::tan(kPi * x);
}

// Where Stirling's series does not reach. std::lgamma writes a global, so threads cannot call it.
inline double rare_log_gamma(double x, double of_one_minus_x) {
  if (std::isinf(x)) return kInfinity;
  if (std::fabs(x) <= 1e-300) return -std::log(std::fabs(x));
  if (!(x < 0)) return x * (std::log(x) - 1);
  const double from_pole = std::fabs(x - std::round(x));
  return from_pole == 0 ? kInfinity : std::log(kPi / std::sin(kPi * from_pole)) - of_one_minus_x;
}

inline Result log_gamma(Doubles a) {
  const Stirling s(a < 0 ? 1 - a : a);
  const Doubles log_z = log(s.z), digamma = log_z + s.digamma_rest();
  const Doubles value = (s.z - 0.5) * log_z - s.z + s.rest;
  return {
      mended(value, is_ordinary(a), [=](int lane) { return rare_log_gamma(a[lane], value[lane]); }),
      mended(digamma, a >= 0,
             [=](int lane) { return digamma_by_reflection(a[lane], digamma[lane]); })};
}

// Three log gammas would cancel when one argument is huge, as in a nearly normal Student's t.
inline Result log_beta(Doubles a, Doubles b) {
  const Doubles low = a < b ? a : b, high = a < b ? b : a;
  const Stirling large(high), sum(a + b);
  const Result small = log_gamma(low);
  const Doubles gap = low + (sum.shift - large.shift), log_ratio = log1p(gap / large.z);
  const Doubles log_z = log(sum.z);
  const Doubles rise = (large.z - 0.5) * log_ratio + gap * log_z - gap + (sum.rest - large.rest);
  const Doubles by_low = small.by_a - (log_z + sum.digamma_rest());
  const Doubles by_high = (large.digamma_rest() - sum.digamma_rest()) - log_ratio;
  const Doubles value = high == kInfinity ? kZero - kInfinity : small.value - rise;
  return {low > 0 ? value : (low == 0 ? kZero + kInfinity : kZero + kNaN), a < b ? by_low : by_high,
          a < b ? by_high : by_low};
}

inline Result log_normal_cdf(Doubles z) {
  const Doubles log_density = -0.5 * z * z - kLogSqrtTwoPi;
  const Doubles tail =
      0.5 * each_lane(max(z, -z) * std::sqrt(0.5), [](double x) { return std::erfc(x); });
  // Far down, the tail is the density over -z, times a series.
  const Doubles r = 1 / (z * z), series = 1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)));
  const DoublesMask is_far = z < -35;
  const Doubles share = is_far ? series / -z : (z > 0 ? 1 - tail : tail);
  const Doubles rest = is_far ? log_density : (z > 0 ? ((1 - share) - tail) / share : kZero);
  return {log(share) + rest, (is_far ? kZero + 1 : exp(log_density)) / share};
}

}  // namespace mixwell::MIXWELL_ISA::with_slopes
