#include "importance/smoother.hpp"

#include "importance/vectors.hpp"

namespace mixwell::MIXWELL_ISA {

// A value that a few more than `count` probably reach, judged from a sample.
double Smoother::threshold_below(const double* values, size_t count) {
  constexpr size_t kStride = 17;
  const size_t sampled = size_ / kStride;
  const double expected = static_cast<double>(count) / kStride;
  const size_t rank = expected + 3 * std::sqrt(expected) + 2;
  if (rank >= sampled) return -kInfinity;
  double* sample = chosen_.reserve(sampled);
  for (size_t i = 0; i < sampled; ++i) sample[i] = values[i * kStride];
  return sorter_.sort(sample, sampled, range_of(sample, sampled)).values[sampled - rank];
}

Sorted Smoother::largest(const double* values, size_t count) {
  uint32_t* candidates = candidates_.data();
  size_t found = 0;
  for (double threshold = threshold_below(values, count); found < count; threshold = -kInfinity) {
    found = 0;
    for (size_t begin = 0; begin < size_; begin += 64) {
      const size_t width = min<size_t>(size_ - begin, 64);
      uint64_t hits = 0;
      for (size_t i = 0; i < width; i += kDoublesPerVector) {
        hits |= uint64_t{lane_bits(load<Doubles>(values + begin + i) >= threshold)} << i;
      }
      for (hits &= ~uint64_t{0} >> (64 - width); hits; hits &= hits - 1) {
        candidates[found++] = begin + __builtin_ctzll(hits);
      }
    }
  }
  double* chosen = chosen_.reserve(found);
  for (size_t i = 0; i < found; ++i) chosen[i] = values[candidates[i]];
  const Sorted all = sorter_.sort(chosen, found, range_of(chosen, found));
  const Sorted top{all.values + found - count, all.order + found - count, count};
  for (size_t i = 0; i < count; ++i) top.order[i] = candidates[top.order[i]];
  return top;
}

const double* Smoother::half_integer_logs(size_t count) {
  if (count > known_logs_) {
    double* logs = logs_.reserve(known_logs_ = 2 * count);
    for (size_t i = 0; i < known_logs_; ++i) logs[i] = std::log(i + 0.5);
  }
  return logs_.data();
}

Smoothed Smoother::smooth(const double* log_ratios, double* ratios, size_t length) {
  Smoothed result{kInfinity, nullptr, 0, true};
  if (length < 5 || length >= size_) return result;
  const Sorted top = largest(log_ratios, length + 1);
  const double cutoff = top.values[0], *tail = top.values + 1;
  const uint32_t* draws = top.order + 1;
  const double quartile = tail[ParetoFit::quartile_index(length)];
  result.is_quartile_tied = quartile == tail[0];
  if (tail[0] == tail[length - 1] || quartile == cutoff) return result;

  // A difference of exponentials would lose the digits of ratios that hardly vary.
  double* excesses = excesses_.reserve(length + ParetoFit::kPadding);
  map_values(tail, length, excesses, [=](Doubles x) { return -expm1_of(cutoff - x); });
  for (size_t j = 0; j < length; ++j) excesses[j] *= ratios[draws[j]];
  const ParetoLaw law = pareto_.fit(excesses, length);
  if (!(law.shape < kInfinity && law.scale > 0)) return result;

  // The law's quantiles, from the top down.
  const double floor = ratios[top.order[0]], log_length = std::log(static_cast<double>(length));
  const double shape = law.shape == 0 ? 1e-100 : law.shape, factor = law.scale / shape;
  map_values(half_integer_logs(length), length, excesses, [=](Doubles log_rank) {
    return min(floor + factor * expm1_of(shape * (log_length - log_rank)), Doubles{} + 1);
  });
  for (size_t j = 0; j < length; ++j) ratios[draws[j]] = excesses[length - 1 - j];
  return {law.shape, draws, length, result.is_quartile_tied};
}

}  // namespace mixwell::MIXWELL_ISA
