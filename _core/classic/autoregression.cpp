#include "classic/autoregression.hpp"

#include <cmath>

namespace mixwell::MIXWELL_ISA {

size_t highest_order(size_t length) {
  return min(length - 1, static_cast<size_t>(10 * std::log10(static_cast<double>(length))));
}

double Autoregression::next_partial_correlation() const {
  double unexplained = autocovariances_[order_ + 1];
  for (size_t lag = 1; lag <= order_; ++lag) {
    unexplained -= coefficients_[lag] * autocovariances_[order_ + 1 - lag];
  }
  return unexplained / innovation_variance_;
}

void Autoregression::raise_order(double partial_correlation) {
  for (size_t low = 1, high = order_; low <= high; ++low, --high) {
    const double near = coefficients_[low], far = coefficients_[high];
    coefficients_[low] = near - partial_correlation * far;
    coefficients_[high] = far - partial_correlation * near;
  }
  coefficients_[++order_] = partial_correlation;
  innovation_variance_ *= 1 - partial_correlation * partial_correlation;
}

double Autoregression::mean_reversion() const {
  double sum = 0;
  for (size_t lag = 1; lag <= order_; ++lag) sum += coefficients_[lag];
  return 1 - sum;
}

double Autoregression::density_at_zero(size_t length) const {
  // An infinite density would make any difference in mean look like chance.
  if (order_ + 1 >= length) return kNaN;
  const double reversion = mean_reversion();
  return innovation_variance_ * length / (length - order_ - 1) / (reversion * reversion);
}

}  // namespace mixwell::MIXWELL_ISA
