// The normal quantile function to full precision: Wichura (1988), algorithm AS 241.
#pragma once

#include <cmath>

#include "common/exp_log.hpp"

namespace mixwell::MIXWELL_ISA {

template <class Real>
Real polynomial(const double (&coefficients)[8], Real x) {
  Real value{};
#pragma GCC unroll 8
  for (const double coefficient : coefficients) value = value * x + coefficient;
  return value;
}

template <class Real>
auto is_central(Real p) {
  return p - 0.5 >= -0.425;
}

template <class Real>
Real central_normal_quantile(Real p) {
  constexpr double kNumerator[] = {2.5090809287301226727e+3, 3.3430575583588128105e+4,
                                   6.7265770927008700853e+4, 4.5921953931549871457e+4,
                                   1.3731693765509461125e+4, 1.9715909503065514427e+3,
                                   1.3314166789178437745e+2, 3.3871328727963666080e+0};
  constexpr double kDenominator[] = {5.2264952788528545610e+3, 2.8729085735721942674e+4,
                                     3.9307895800092710610e+4, 2.1213794301586595867e+4,
                                     5.3941960214247511077e+3, 6.8718700749205790830e+2,
                                     4.2313330701600911252e+1, 1};
  const Real offset = p - 0.5, r = 0.180625 - offset * offset;
  return offset * polynomial(kNumerator, r) / polynomial(kDenominator, r);
}

// For p below the centre and from exp(-25), which covers the ranks of the longest variable allowed.
inline Doubles tail_normal_quantile(Doubles p) {
  constexpr double kNumerator[] = {7.74545014278341407640e-4, 2.27238449892691845833e-2,
                                   2.41780725177450611770e-1, 1.27045825245236838258e+0,
                                   3.64784832476320460504e+0, 5.76949722146069140550e+0,
                                   4.63033784615654529590e+0, 1.42343711074968357734e+0};
  constexpr double kDenominator[] = {1.05075007164441684324e-9, 5.47593808499534494600e-4,
                                     1.51986665636164571966e-2, 1.48103976427480074590e-1,
                                     6.89767334985100004550e-1, 1.67638483018380384940e+0,
                                     2.05319162663775882187e+0, 1};
  Doubles r = -log_of(p);
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) r[lane] = std::sqrt(r[lane]) - 1.6;
  return -polynomial(kNumerator, r) / polynomial(kDenominator, r);
}

// For p up to 1/2.
inline double lower_normal_quantile(double p) {
  return is_central(p) ? central_normal_quantile(p) : tail_normal_quantile(Doubles{} + p)[0];
}

}  // namespace mixwell::MIXWELL_ISA
