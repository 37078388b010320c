#include "predict/tape.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace mixwell::MIXWELL_ISA {
namespace {

using Lanes = std::array<double, kTapeLanes>;
constexpr double kLogSqrtTwoPi = 0.9189385332046727;

double digamma(double x) {
  if (!(x > 0)) return NAN;
  double shift = 0;
  for (; x < 10; ++x) shift += 1 / x;
  const double r = 1 / (x * x);
  return std::log(x) - 0.5 / x - r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r / 240))) - shift;
}

double log_normal_density(double z) { return -0.5 * z * z - kLogSqrtTwoPi; }

double log_normal_cdf(double z) {
  if (z > -30) return std::log(0.5 * std::erfc(-z * std::sqrt(0.5)));
  const double r = 1 / (z * z);
  return log_normal_density(z) - std::log(-z) + std::log1p(r * (3 * r - 1));
}

double log_add_exp(double a, double b) {
  const double high = a > b ? a : b;
  return a == b ? a + std::log(2.) : high + std::log1p(std::exp(-std::abs(a - b)));
}

struct Slopes {
  double a, b = 0;
};

// Calls `use` with the operation's value from (a, b), and its slopes from (a, b) and that value v.
template <class Use>
[[gnu::always_inline]] inline void with_rule(int32_t operation, double c, double d, Use use) {
#define RULE(name, value, ...)                                                              \
  case name:                                                                                \
    return use([=]([[maybe_unused]] double a, [[maybe_unused]] double b) { return value; }, \
               [=]([[maybe_unused]] double a, [[maybe_unused]] double b,                    \
                   [[maybe_unused]] double v) { return Slopes{__VA_ARGS__}; })
  switch (operation) {
    RULE(kConstant, c, 0);
    RULE(kAffine, c * a + d, c);
    RULE(kAdd, a + c * b, 1, c);
    RULE(kMultiply, a * b, b, a);
    RULE(kDivide, a / b, 1 / b, -v / b);
    RULE(kPower, std::pow(a, b), a == 0 ? 0 : b * v / a, a > 0 ? v * std::log(a) : 0);
    RULE(kLogAddExp, log_add_exp(a, b), std::exp(a - v), std::exp(b - v));
    RULE(kLess, a < b ? 1. : 0., 0);
    RULE(kGate, a != 0 ? b : 0., 0, a != 0 ? 1. : 0.);
    RULE(kExp, std::exp(a), v);
    RULE(kLog, std::log(a), 1 / a);
    RULE(kLog1p, std::log1p(a), 1 / (1 + a));
    RULE(kSqrt, std::sqrt(a), 0.5 / v);
    RULE(kSin, std::sin(a), std::cos(a));
    RULE(kAtan, std::atan(a), 1 / (1 + a * a));
    RULE(kLogGamma, a > 0 ? std::lgamma(a) : NAN, digamma(a));
    RULE(kLogNormalCdf, log_normal_cdf(a), std::exp(log_normal_density(a) - v));
  }
#undef RULE
}

void forward(const TapeView& tape, Lanes* values) {
  for (size_t i = tape.inputs; i <= tape.output; ++i) {
    const int32_t* link = tape.links + 3 * i;
    const Lanes a = values[link[1]], b = values[link[2]];
    with_rule(link[0], tape.numbers[2 * i], tape.numbers[2 * i + 1], [&](auto value, auto) {
      for (size_t k = 0; k < kTapeLanes; ++k) values[i][k] = value(a[k], b[k]);
    });
  }
}

// A step that the output does not use passes nothing back, even if its slopes are undefined.
inline void pass_back(const Lanes& adjoint, const Lanes& slope, Lanes& target) {
  for (size_t k = 0; k < kTapeLanes; ++k) {
    const double change = adjoint[k] * slope[k];
    target[k] += adjoint[k] == 0 ? 0 : change;
  }
}

void backward(const TapeView& tape, const Lanes* values, Lanes* adjoints) {
  std::fill_n(adjoints, std::max(tape.output + 1, tape.inputs), Lanes{});
  adjoints[tape.output].fill(1);
  for (size_t i = tape.output; i >= tape.inputs; --i) {
    const int32_t* link = tape.links + 3 * i;
    const Lanes &a = values[link[1]], &b = values[link[2]], adjoint = adjoints[i];
    with_rule(link[0], tape.numbers[2 * i], tape.numbers[2 * i + 1], [&](auto, auto slopes) {
      Lanes by_a, by_b;
      for (size_t k = 0; k < kTapeLanes; ++k) {
        const Slopes both = slopes(a[k], b[k], values[i][k]);
        by_a[k] = both.a, by_b[k] = both.b;
      }
      pass_back(adjoint, by_a, adjoints[link[1]]);
      if (link[0] >= kAdd && link[0] <= kGate) pass_back(adjoint, by_b, adjoints[link[2]]);
    });
  }
}

}  // namespace

void differentiate(TapeView tape, const double* points, size_t count, double* values,
                   double* gradients, double* scratch) {
  Lanes* steps = reinterpret_cast<Lanes*>(scratch);
  Lanes* adjoints = steps + std::max(tape.output + 1, tape.inputs);
  for (size_t first = 0; first < count; first += kTapeLanes) {
    const size_t used = std::min(kTapeLanes, count - first);
    for (size_t k = 0; k < kTapeLanes; ++k) {
      const double* point = points + (first + k % used) * tape.inputs;
      for (size_t i = 0; i < tape.inputs; ++i) steps[i][k] = point[i];
    }
    forward(tape, steps);
    backward(tape, steps, adjoints);
    for (size_t k = 0; k < used; ++k) {
      values[first + k] = steps[tape.output][k];
      double* gradient = gradients + (first + k) * tape.inputs;
      for (size_t i = 0; i < tape.inputs; ++i) gradient[i] = adjoints[i][k];
    }
  }
}

}  // namespace mixwell::MIXWELL_ISA
