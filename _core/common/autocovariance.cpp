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
int fft_bits_for(size_t length) { return max(ceil_log2(2 * length), 4); }

// The measured price of one FFT, in direct lags over one group.
double fft_cost_in_lags(size_t length) {
  const int bits = fft_bits_for(length);
  return 4.5 * bits * (size_t{1} << bits) / length;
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
  if (!has_spectrum_ && known_ > 0 && fft_is_cheaper()) transform();

  const double divisor = static_cast<double>(moments().chains) * length;
  if (has_spectrum_) {
    const double factor = 1 / (divisor * (size_t{1} << fft_bits_));
    for (size_t i = 0; i < kLagsPerPass; ++i) next[i] = from_spectrum(known_ + i) * factor;
  } else {
    if (divisor > 1e5) checkpoint();
    Quad sums[kLagsPerPass] = {};
    for (size_t group = 0; group < chains_.groups(); ++group) {
      add_lag_products(chains_.group(group), length, known_, sums);
    }
    for (size_t i = 0; i < kLagsPerPass; ++i) next[i] = sum_lanes(sums[i]) / divisor;
  }
  known_ += kLagsPerPass;
}

// Geyer's sequence ends about where the correlation sinks into its noise. This extrapolates the
// decay so far to that point.
bool MeanAutocovariance::fft_is_cheaper() const {
  const ChainMoments& m = moments();
  const size_t groups = chains_.groups();
  const double price = fft_cost_in_lags(m.length) * divide_up(groups, 2) / groups;
  if (m.length - known_ <= price) return false;
  if (known_ >= price) return true;
  const double correlation = (values_[known_ - 2] + m.between) / (m.within + m.between);
  const double noise = 1 / std::sqrt(static_cast<double>(m.chains * m.length));
  if (correlation <= noise) return false;
  return (known_ - 2) * std::log(noise) < (known_ + price) * std::log(correlation);
}

// Sums the chains' power spectra and transforms that once. Two groups share a transform as its
// real and imaginary parts: the real part of the result is the sum of both autocovariances.
void MeanAutocovariance::transform() {
  const size_t length = moments().length, groups = chains_.groups();
  fft_bits_ = fft_bits_for(length);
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
  has_spectrum_ = true;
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
  if (lags <= 2 * fft_cost_in_lags(length)) {
    for (size_t first = 0; first < lags; first += kLagsPerPass) {
      if (length > 25'000) checkpoint();
      Quad sums[kLagsPerPass] = {};
      add_lag_products(chains.group(group), length, first, sums);
      for (size_t i = 0; i < kLagsPerPass; ++i) rows[first + i] = sums[i] / broadcast(length);
    }
    return rows;
  }

  const int bits = fft_bits_for(length);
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
