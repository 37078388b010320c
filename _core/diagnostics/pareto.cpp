#include "diagnostics/pareto.hpp"

#include "common/exp_log.hpp"
#include "common/octet.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// This many factors within 2^-60 to 2^60 have a product that is a normal number.
constexpr size_t kFactors = 16;
constexpr double kMaxFactor = 0x1p60;
// The rough fit takes from this many to twice as many means of neighbouring excesses.
constexpr size_t kRoughLength = 48;
// In simulations of many tails, no fit that was spared came within this of the floor.
constexpr double kRoughMargin = 0.2;

// Near 1 a product loses digits, and far from it one can overflow.
bool suits_products(double theta, size_t length) {
  return __builtin_fabs(theta) * length >= 4 && 1 - theta < kMaxFactor;
}

// The mean of log(1 - theta * excess) for any theta below 1.
double mean_log(double theta, const double* excesses, size_t length) {
  double total = 0;
  if (__builtin_fabs(theta) * length < 4) {
    // This keeps each product minus 1.
    Quad growth{};
    for (size_t i = 0; i < length; i += kLanes)
      growth -= theta * load_quad(excesses + i) * (1 + growth);
    for (size_t lane = 0; lane < kLanes; ++lane) total += std::log1p(growth[lane]);
  } else if (!suits_products(theta, length)) {
    for (size_t i = 0; i < length; ++i) total += std::log1p(-theta * excesses[i]);
  } else {
    Octet products = Octet{} + 1, exponents{};
    for (size_t i = 0; i < length; i += kOctet) {
      products = products * (load_octet(excesses + i) * -theta + 1);
      exponents =
          exponents + Octet::of([&](size_t part) { return take_exponent(products.parts[part]); });
    }
    total = sum_lanes(Octet::of(
        [&](size_t part) { return log_of(products.parts[part], exponents.parts[part]); }));
  }
  return total / length;
}

// The same for one theta in each lane, if it `suits_products`.
Doubles mean_logs(Doubles thetas, const double* excesses, size_t length) {
  Doubles product = Doubles{} + 1, exponent{};
  for (size_t begin = 0; begin < length; begin += kFactors) {
    Doubles factors[kFactors];
#pragma GCC unroll 16
    for (size_t i = 0; i < kFactors; ++i) factors[i] = 1 - thetas * excesses[begin + i];
#pragma GCC unroll 16
    for (size_t i = kFactors - 1; i > 0; --i) factors[(i - 1) / 2] *= factors[i];
    product *= factors[0];
    exponent += take_exponent(product);
  }
  return log_of(product, exponent) / static_cast<double>(length);
}

}  // namespace

double ParetoFit::shape(const Sorted& sorted, Tail tail, double tail_ess, double floor) {
  const double size = sorted.count;
  if (size < 10 || quantile(sorted, 0.95) == sorted.values[sorted.count - 1]) return kNaN;
  const double length = std::ceil(size > 225 ? 3 * std::sqrt(size / (tail_ess / size)) : size / 5);
  if (length != length) return kNaN;
  if (tail != Tail::kBoth) {
    return length < 5 || length >= size ? kNaN : shape_of_side(sorted, tail, length, floor);
  }
  const size_t shared_length = max(min(length, std::floor(size / 2)), 5.0);
  const double left = shape_of_side(sorted, Tail::kLeft, shared_length, floor);
  return std::fmax(left, shape_of_side(sorted, Tail::kRight, shared_length, floor));
}

// Infinite where ties leave the grid without a scale, so that the other tail cannot hide that.
double ParetoFit::shape_of_side(const Sorted& sorted, Tail side, size_t length, double floor) {
  const auto outward = [&](size_t step) {
    const double* values = sorted.values;
    return 0.5 * (side == Tail::kLeft ? -values[length - step]
                                      : values[sorted.count - 1 - length + step]);
  };
  if (outward(1) == outward(length)) return kNaN;
  double* excesses = excesses_.reserve(length + kPadding);
  const size_t group = length / kRoughLength;
  if (floor > 0 && group > 1 && outward(quartile_index(length) + 1) > outward(0)) {
    // The excesses left over are the smallest.
    const size_t count = length / group;
    const double half = side == Tail::kLeft ? -0.5 : 0.5, cutoff = outward(0);
    for (size_t i = 0; i < count; ++i) {
      const size_t beyond = (count - 1 - i) * group;
      const double* values =
          sorted.values + (side == Tail::kLeft ? beyond : sorted.count - beyond - group);
      excesses[i] = sum_octets(
          group, [=](size_t j, auto keep) { return keep(load_octet(values + j) * half - cutoff); });
    }
    if (fit(excesses, count).shape < floor - kRoughMargin) return kNaN;
  }
  for (size_t i = 0; i < length; ++i) excesses[i] = outward(i + 1) - outward(0);
  return fit(excesses, length).shape;
}

ParetoLaw ParetoFit::fit(double* excesses, size_t length) {
  const double largest = excesses[length - 1];
  for (size_t i = 0; i < length; ++i) excesses[i] /= largest;
  std::memset(excesses + length, 0, kPadding * sizeof(double));
  const double quartile = excesses[quartile_index(length)];
  if (!(quartile > 0)) return {kInfinity, kNaN};

  const int points = 30 + static_cast<int>(std::sqrt(static_cast<double>(length)));
  double* thetas = thetas_.reserve(points);
  double* figures = figures_.reserve(points);
  for (int j = 0; j < points; ++j)
    thetas[j] = 1 + (1 - std::sqrt(points / (j + 0.5))) / (3 * quartile);
  for (int j = 0; j < points; j += kDoublesPerVector) {
    if (length > 100'000) checkpoint();
    store(figures + j, mean_logs(load<Doubles>(thetas + j), excesses, length));
  }
  for (int j = 0; j < points; ++j) {
    if (!suits_products(thetas[j], length)) figures[j] = mean_log(thetas[j], excesses, length);
  }
  // The mean logs give way to the log likelihoods. A lane without one stays NaN.
  for (int j = 0; j < points; j += kDoublesPerVector) {
    const Doubles kappa = load<Doubles>(figures + j), rate = -load<Doubles>(thetas + j) / kappa;
    store(figures + j, static_cast<double>(length) * (log_of(rate) - kappa - 1) + rate * 0);
  }
  double peak = -kInfinity;
  for (int j = 0; j < points; ++j) {
    if (!__builtin_isfinite(figures[j])) return {kInfinity, kNaN};
    peak = max(figures[j], peak);
  }
  const auto sum_weighted = [&](auto term) {
    return sum_octets(points,
                      [&](size_t j, auto keep) { return keep(term(j) * load_octet(figures + j)); });
  };
  for (int j = 0; j < points; j += kDoublesPerVector) {
    store(figures + j, exp_of(load<Doubles>(figures + j) - peak));
  }
  const double theta = sum_weighted([=](size_t j) { return load_octet(thetas + j); }) /
                       sum_weighted([](size_t) { return Octet{} + 1; });
  const double shape = mean_log(theta, excesses, length);
  // Ten pseudo-observations pull the estimate towards 1/2.
  return {(length * shape + 5) / (length + 10), -shape / theta * largest};
}

}  // namespace mixwell::MIXWELL_ISA
