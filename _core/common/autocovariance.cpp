#include "common/autocovariance.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kLagsPerPass = CentredChains::kPadding;

// Adds the products at lags first ... first + 7 to `sums`.
inline void add_lag_products(const Quad* rows, size_t length, size_t first,
                             Quad (&sums)[kLagsPerPass]) {
  for (const Quad *row = rows, *later = rows + first; later < rows + length; ++row, ++later) {
    const Quad value = *row;
    const Quad* window = later;
    // Hiding the pointer stops GCC from passing loads between iterations through the stack.
    asm("" : "+r"(window));
#pragma GCC unroll 8
    for (size_t lag = 0; lag < kLagsPerPass; ++lag) sums[lag] += value * window[lag];
  }
}

// Twice the length, so that the circular products do not wrap around.
int padded_fft_bits(size_t length) { return max(ceil_log2(2 * length), 4); }

// The measured price of one such FFT, in direct lags over one group.
double padded_fft_price(size_t length) {
  const int bits = padded_fft_bits(length);
  return 5.5 * bits * (size_t{1} << bits) / length;
}

void fill_padded(ComplexQuad* work, size_t size, const Quad* re, const Quad* im, size_t length) {
  for (size_t t = 0; t < length; ++t) work[t] = {re[t], im ? im[t] : Quad{}};
  for (size_t t = length; t < size; ++t) work[t] = ComplexQuad{};
}

inline Quad power_of(const ComplexQuad& z) { return z.re * z.re + z.im * z.im; }

}  // namespace

void MeanAutocovariance::extend() {
  const size_t length = moments().length;
  double* next = values_.reserve(length + kLagsPerPass) + known_;
  if (known_ > 0) choose_method();

  if (fft_bits_ == 0) {
    sum_directly(known_, next);
  } else {
    // A transform of N points gives lag t plus lag N - t. The second has few terms, if any.
    const size_t size = size_t{1} << fft_bits_;
    double wrapped[kLagsPerPass];
    sum_directly(size - known_ - (kLagsPerPass - 1), wrapped);
    for (size_t i = 0; i < kLagsPerPass; ++i) {
      next[i] = from_spectrum(known_ + i) * (1.0 / size) - wrapped[kLagsPerPass - 1 - i];
    }
  }
  const double divisor = static_cast<double>(moments().chains) * length;
  for (size_t i = 0; i < kLagsPerPass; ++i) next[i] /= divisor;
  known_ += kLagsPerPass;
}

void MeanAutocovariance::sum_directly(size_t first_lag, double* totals) const {
  const size_t length = moments().length;
  Quad sums[kLagsPerPass] = {};
  if (first_lag < length) {
    if (chains_.groups() * (length - first_lag) > 25'000) checkpoint();
    for (size_t group = 0; group < chains_.groups(); ++group) {
      add_lag_products(chains_.group(group), length, first_lag, sums);
    }
  }
  for (size_t i = 0; i < kLagsPerPass; ++i) totals[i] = sum_lanes(sums[i]);
}

// Geyer's sequence ends about where the correlation sinks into its noise. This extrapolates the
// decay so far to that point.
double MeanAutocovariance::lags_expected() const {
  const ChainMoments& m = moments();
  const double correlation = (values_[known_ - 2] + m.between) / (m.within + m.between);
  const double noise = 0.5 / std::sqrt(static_cast<double>(m.chains * m.length));
  if (correlation <= noise) return known_;
  const double lags = (known_ - 2) * std::log(noise) / std::log(min(correlation, 0.999999));
  return min<double>(lags, m.length);
}

// Compares direct sums, the smallest transform that holds a chain, and one of twice that size.
void MeanAutocovariance::choose_method() {
  const size_t length = moments().length, groups = chains_.groups();
  const int padded_bits = padded_fft_bits(length);
  if (fft_bits_ == padded_bits) return;
  const double padded_price = padded_fft_price(length) * divide_up(groups, 2) / groups;
  const size_t snug_size = size_t{1} << (padded_bits - 1);
  // The snug transform reaches half its size, and pays for the lags that wrap around.
  const auto wrap_price = [=](double lags) {
    const double wrapped = max(lags + length - snug_size, 0.0);
    return 2 * lags > snug_size ? kInfinity : wrapped * wrapped / (2 * length);
  };

  const double next = known_ + kLagsPerPass;
  if (fft_bits_ != 0) {
    if (wrap_price(next) > padded_price / 2) transform(padded_bits);
    return;
  }
  if (length - known_ <= padded_price) return;
  const double expected = max(lags_expected(), next);
  // Having paid a transform's price in direct lags, stop hoping for the sequence to end.
  if (max<double>(expected - known_, known_) < padded_price / 2) return;
  transform(wrap_price(expected) < padded_price / 2 ? padded_bits - 1 : padded_bits);
}

// Sums the chains' power spectra and transforms that once. Two groups share a transform as its
// real and imaginary parts: the real part of the result is the sum of both autocovariances.
void MeanAutocovariance::transform(int bits) {
  const size_t length = moments().length, groups = chains_.groups();
  fft_bits_ = bits;
  const size_t size = size_t{1} << fft_bits_, quarter = size / 4;
  fft_.prepare(size);
  ComplexQuad* work = work_.reserve(size);
  // Lane r holds the frequencies 4j + r, so the last transform is a quarter of the size.
  ComplexQuad* spectrum = spectrum_.reserve(quarter);
  for (size_t j = 0; j < quarter; ++j) spectrum[j] = ComplexQuad{};

  for (size_t group = 0; group < groups; group += 2) {
    const Quad* second = group + 1 < groups ? chains_.group(group + 1) : nullptr;
    fill_padded(work, size, chains_.group(group), second, length);
    fft_.transform(work, size);
    for (size_t position = 0; position < quarter; ++position) {
      const ComplexQuad* z = work + position;
      Quad a = power_of(z[0]), b = power_of(z[2 * quarter]);
      Quad c = power_of(z[quarter]), d = power_of(z[3 * quarter]);
      transpose(a, b, c, d);
      spectrum[reverse_bits(position, fft_bits_ - 2)].re += (a + b) + (c + d);
    }
  }
  fft_.transform(spectrum, quarter);
}

// Joins the four lanes: the real part of the sum of w^r * lane r, with w the lag's root of unity.
double MeanAutocovariance::from_spectrum(size_t lag) const {
  const ComplexQuad& z = spectrum_[reverse_bits(lag, fft_bits_ - 2)];
  const Complex w = fft_.root(lag, fft_bits_);
  const Complex w2{w.re * w.re - w.im * w.im, 2 * w.re * w.im};
  const Complex w3{w2.re * w.re - w2.im * w.im, w2.re * w.im + w2.im * w.re};
  return sum_lanes(z.re * Quad{1, w.re, w2.re, w3.re} - z.im * Quad{0, w.im, w2.im, w3.im});
}

const Quad* ChainAutocovariance::of_group(const CentredChains& chains, size_t group, size_t lags) {
  const size_t length = chains.moments().length;
  Quad* rows = rows_.reserve(lags + kLagsPerPass);
  if (lags <= 2 * padded_fft_price(length)) {
    for (size_t first = 0; first < lags; first += kLagsPerPass) {
      if (length > 25'000) checkpoint();
      Quad sums[kLagsPerPass] = {};
      add_lag_products(chains.group(group), length, first, sums);
      for (size_t i = 0; i < kLagsPerPass; ++i) rows[first + i] = sums[i] / broadcast(length);
    }
    return rows;
  }

  const int bits = padded_fft_bits(length);
  const size_t size = size_t{1} << bits;
  fft_.prepare(size);
  ComplexQuad *work = work_.reserve(size), *power = power_.reserve(size);
  fill_padded(work, size, chains.group(group), nullptr, length);
  fft_.transform(work, size);
  for (size_t k = 0; k < size; ++k) power[k] = {power_of(work[reverse_bits(k, bits)]), Quad{}};
  fft_.transform(power, size);
  const double factor = 1 / (static_cast<double>(length) * size);
  for (size_t lag = 0; lag < lags; ++lag) rows[lag] = power[reverse_bits(lag, bits)].re * factor;
  return rows;
}

}  // namespace mixwell::MIXWELL_ISA
