#include "common/autocovariance.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// The lags that are summed directly between two choices of method.
constexpr size_t kLagsPerStep = 2 * kOctet;
// As many as the registers have sums for.
constexpr size_t kMaxPairsPerPass = kVectorBytes == 64 ? 8 : 4;
// In the cycles of Fft::price.
constexpr double kProductPrice = 0.042;

size_t pitch_of(size_t length) { return round_up(length, kOctet) + kOctet; }

// The products at lags k and k + 1 sum to those of x[t] + x[t - 1] with x[t + k]. This adds them to
// `sums` for k = first, first + 2 and so on, where 8 divides `first`.
template <size_t kPairs>
[[gnu::always_inline]] inline void add_pair_products(const double* x, size_t length, size_t first,
                                                     Octet (&sums)[kPairs]) {
  Octet earlier{};
  for (size_t t = 0; t + first < length; t += kOctet) {
    const Octet pairs = load_octet(x + t) + load_octet(x + t - 1);
    const Octet shifted[] = {pairs, delayed<2>(earlier, pairs), delayed<4>(earlier, pairs),
                             delayed<6>(earlier, pairs)};
    earlier = pairs;
#pragma GCC unroll 2
    for (size_t octet = 0; octet < kPairs / 4; ++octet) {
      const Octet later = load_octet(x + t + first + octet * kOctet);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) sums[4 * octet + i] = sums[4 * octet + i] + shifted[i] * later;
    }
  }
}

// Adds the products at lags first ... first + 7 to `sums`.
inline void add_lag_products(const Quad* rows, size_t length, size_t first,
                             Quad (&sums)[CentredChains::kPadding]) {
  for (const Quad *row = rows, *later = rows + first; later < rows + length; ++row, ++later) {
    const Quad value = *row;
    const Quad* window = later;
    // Hiding the pointer stops GCC from passing loads between iterations through the stack.
    asm("" : "+r"(window));
#pragma GCC unroll 8
    for (size_t lag = 0; lag < CentredChains::kPadding; ++lag) sums[lag] += value * window[lag];
  }
}

}  // namespace

// The values lie so far ahead that no centred chain overwrites one that is still to be read.
double* MeanAutocovariance::staging(const ChainLayout& layout) {
  const size_t lead =
      ChainsInLanes::suits(layout)
          ? kOctet * layout.length
          : kOctet + round_up(layout.count * (pitch_of(layout.length) - layout.length), 8);
  return centred_.reserve(lead + layout.start(layout.count - 1) + layout.length + kOctet) + lead;
}

const double* MeanAutocovariance::chain(size_t index) const {
  return &centred_[kOctet + index * pitch_of(moments_.length)];
}

ChainsInLanes MeanAutocovariance::lanes(size_t group) const {
  return {&centred_[group * kOctet * moments_.length], moments_.length};
}

// Staged chains must take their turns, so they are not shared out among threads.
void MeanAutocovariance::load_along(const double* values, const ChainLayout& layout, double scale,
                                    bool is_staged) {
  const size_t length = layout.length, pitch = pitch_of(length);
  const double first = values[0];
  store_octet(centred_.data(), Octet{});
  share_out(layout.count, is_staged ? 0 : length, [=](size_t index) {
    double* centred = &centred_[kOctet + index * pitch];
    const Moments moments =
        moments_of(values + layout.start(index), length, first, scale,
                   [=](size_t t, const Octet& some) { store_octet(centred + t, some); });
    means_[index] = moments.mean, squares_[index] = moments.squares;
    store_octet(centred + pitch - kOctet, Octet{});
  });
}

void MeanAutocovariance::load_across(const double* values, const ChainLayout& layout, double scale,
                                     bool is_staged) {
  const double origin = values[0];
  const size_t steps = is_staged ? 0 : kOctet * layout.length;
  share_out(divide_up(layout.count, kOctet), steps, [=](size_t group) {
    const size_t first = group * kOctet;
    ChainsInLanes::centre(values, layout, first, origin, scale, &centred_[first * layout.length],
                          &means_[first], &squares_[first]);
  });
}

void MeanAutocovariance::load(const double* values, const ChainLayout& layout, double scale) {
  const size_t count = layout.count, length = layout.length;
  const bool is_staged = values == staging(layout);
  const double *means = means_.reserve(count), *each_squares = squares_.reserve(count);
  const double first = values[0];
  is_across_ = ChainsInLanes::suits(layout);
  is_across_ ? load_across(values, layout, scale, is_staged)
             : load_along(values, layout, scale, is_staged);
  const auto sum_of = [=](const double* terms) {
    return sum_octets(count, [=](size_t i, auto keep) { return keep(load_octet(terms + i)); });
  };
  const double mean = sum_of(means) / count, squares = sum_of(each_squares);
  const double spread = sum_octets(count, [=](size_t i, auto keep) {
    const Octet deviations = keep(load_octet(means + i) - mean);
    return deviations * deviations;
  });
  moments_ = {count, length, mean, squares / (count * length),
              count > 1 ? spread / (count - 1) : 0};
  origin_ = first * scale;
  between_ = moments_.between;
  known_ = summed_ = 0;
}

double MeanAutocovariance::stretch_mean(size_t index, size_t begin, size_t count) const {
  if (is_across_) {
    return origin_ + means_[index] +
           lanes(index / kOctet).stretch_sum(index % kOctet, begin, count) / count;
  }
  const double* x = chain(index) + begin;
  const double sum =
      sum_octets(count, [=](size_t t, auto keep) { return keep(load_octet(x + t)); });
  return origin_ + means_[index] + sum / count;
}

void MeanAutocovariance::extend() {
  const size_t length = moments_.length;
  if (is_across_) return sum_pairs<kLagsPerStep / 2>();
  if (known_ > summed_) return transform(length);
  if (known_ == 0) {
    // Chains this far apart disagree, or mix so slowly that most lags are needed anyway.
    const bool are_apart = length >= 200 && between_ > max(0.12, 60.0 / length) * moments_.within;
    if (are_apart) return transform(length);
    // Taking the first step in two halves gives the same sums.
    return last_lag_ + 2 < kLagsPerStep / 2 ? sum_pairs<kLagsPerStep / 2>()
                                            : sum_pairs<kLagsPerStep>();
  }
  if (known_ < kLagsPerStep) return sum_pairs<kLagsPerStep / 2>();
  const auto price_up_to = [&](double lags) {
    return kProductPrice * moments_.chains * lags * (length - lags / 2);
  };
  const double spent = price_up_to(known_);
  // Near the end of a short chain no transform can pay.
  if (price_up_to(length) - spent < Fft::price(moments_.chains, Fft::size_for(length, known_))) {
    return sum_pairs<kLagsPerStep>();
  }
  const double expected = max<double>(lags_expected(), known_);
  const size_t generous = min<double>(2 * expected + kLagsPerStep, length);
  const double price = Fft::price(moments_.chains, Fft::size_for(length, generous));
  // Having paid a transform's price in direct lags, stop hoping for the sequence to end.
  max(price_up_to(expected) - spent, spent) < price ? sum_pairs<kLagsPerStep>()
                                                    : transform(generous);
}

// `sum(begin, end, out)` writes up to eight sums over those chains, or groups of chains in lanes.
// This gives their means over all draws, in an order that does not depend on the threads.
template <class Sum>
Octet MeanAutocovariance::average(Sum sum) {
  const size_t width = is_across_ ? kOctet : 1;
  const size_t chains = divide_up(moments_.chains, width), length = width * moments_.length;
  const size_t per_piece = divide_up(kMinStepsToShare / 8, length),
               pieces = divide_up(chains, per_piece);
  double* sums = pieces_sums_.reserve(pieces * kOctet);
  share_out(pieces, per_piece * length, [&](size_t piece) {
    sum(piece * per_piece, min((piece + 1) * per_piece, chains), sums + piece * kOctet);
  });
  Octet total{};
  for (size_t piece = 0; piece < pieces; ++piece) total = total + load_octet(sums + piece * kOctet);
  return total * (1.0 / (moments_.chains * moments_.length));
}

template <size_t kLags>
void MeanAutocovariance::sum_pairs() {
  constexpr size_t kPairsPerPass = kLags / 2 < kMaxPairsPerPass ? kLags / 2 : kMaxPairsPerPass;
  const size_t length = moments_.length;
  const Octet means = average([&](size_t begin, size_t end, double* out) {
    for (size_t done = 0; done < kLags / 2; done += kPairsPerPass) {
      Octet sums[kPairsPerPass] = {};
      const size_t first = known_ + 2 * done;
      if (is_across_) {
        for (size_t i = begin; i < end; ++i) lanes(i).add_pair_products(first, sums);
      } else {
        for (size_t i = begin; i < end; ++i) add_pair_products(chain(i), length, first, sums);
      }
#pragma GCC unroll 8
      for (size_t i = 0; i < kPairsPerPass; ++i) out[done + i] = sum_lanes(sums[i]);
    }
  });
  store_octet(pairs_.reserve(length / 2 + kLagsPerStep) + known_ / 2, means);
  summed_ = known_ += kLags;
}

double MeanAutocovariance::sum_lag(size_t lag) {
  last_lag_ = lag;
  if (lag == 0) return moments_.within;
  return sum_lanes(average([&](size_t begin, size_t end, double* out) {
    Octet even{}, odd{};
    for (size_t i = begin; i < end; ++i) {
      if (is_across_) {
        even = even + lanes(i).products_at(lag);
        continue;
      }
      const double* x = chain(i);
      const auto products = [=](size_t t) { return load_octet(x + t) * load_octet(x + t + lag); };
      // The zeros after the chain end the sum.
      size_t t = 0;
      for (; t + kOctet + lag < moments_.length; t += 2 * kOctet) {
        even = even + products(t), odd = odd + products(t + kOctet);
      }
      if (t + lag < moments_.length) even = even + products(t);
    }
    store_octet(out, even + odd);
  }));
}

// Geyer's sequence ends about where the correlation sinks into its noise. This extrapolates the
// decay so far to that point, which chains that disagree never reach.
double MeanAutocovariance::lags_expected() const {
  const ChainMoments& m = moments_;
  const double variance = m.within + between_;
  const double noise = 0.5 / std::sqrt(static_cast<double>(m.chains * m.length));
  double time = 0;
  for (size_t pair = 0; pair < known_ / 2; ++pair) time += 2 * pairs_[pair] / variance;
  if (between_ / variance > max(4 * time / m.length, 8 * noise)) return m.length;
  const double correlation = (pairs_[known_ / 2 - 1] / 2 + between_) / variance;
  if (correlation <= noise) return known_;
  const auto lags_from = [&](size_t lag, double earlier) {
    const double decay = std::log(min(correlation / earlier, 0.999999)) / (known_ - 2 - lag);
    return min<double>(known_ - 2 + std::log(noise / correlation) / decay, m.length);
  };
  // A slow part shows only in the latest decay, which noise would swamp at lower correlations.
  if (correlation < 16 * noise) return lags_from(0, 1);
  return lags_from(known_ - 8, (pairs_[known_ / 2 - 4] / 2 + between_) / variance);
}

// Makes at least `lags` known.
void MeanAutocovariance::transform(size_t lags) {
  const size_t length = moments_.length, padded = round_up(length, kOctet);
  const size_t size = Fft::size_for(padded, round_up(lags, kOctet));
  const size_t end = min(Fft::reach(padded, size), padded);
  fft_.sum_lag_products({chain(0), moments_.chains, length, pitch_of(length)}, size,
                        1.0 / (moments_.chains * length), known_, end,
                        transformed_.reserve(padded));
  known_ = end;
}

const Quad* ChainAutocovariance::of_group(const CentredChains& chains, size_t group, size_t lags) {
  constexpr size_t kLagsPerPass = CentredChains::kPadding;
  const size_t length = chains.moments().length, padded = round_up(length, kOctet);
  const size_t end = round_up(lags, kOctet), size = Fft::size_for(padded, end);
  const Quad* draws = chains.group(group);
  Quad* rows = rows_.reserve(end);
  // A product of four lanes takes about half a cycle.
  if (0.5 * lags * (length - lags / 2) <= kLanes * Fft::price(1, size)) {
    for (size_t first = 0; first < lags; first += kLagsPerPass) {
      if (length > 25'000) checkpoint();
      Quad sums[kLagsPerPass] = {};
      add_lag_products(draws, length, first, sums);
      for (size_t i = 0; i < kLagsPerPass; ++i) rows[first + i] = sums[i] / broadcast(length);
    }
    return rows;
  }

  double *chain = chain_.reserve(padded), *sums = lags_.reserve(end);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (group * kLanes + lane < chains.moments().chains) {
      for (size_t t = 0; t < padded; ++t) chain[t] = draws[t][lane];
      fft_.sum_lag_products({chain, 1, length, padded}, size, 1.0 / length, 0, end, sums);
    } else {
      std::memset(sums, 0, end * sizeof(double));
    }
    for (size_t lag = 0; lag < lags; ++lag) rows[lag][lane] = sums[lag];
  }
  return rows;
}

}  // namespace mixwell::MIXWELL_ISA
