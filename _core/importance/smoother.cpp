#include "importance/smoother.hpp"

#include "common/sorting_network.hpp"
#include "importance/vectors.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

size_t count_reaching(double threshold, const double* values, size_t size) {
  DoublesMask counts{};
  size_t i = 0, count = 0;
  for (; i + kDoublesPerVector <= size; i += kDoublesPerVector) {
    counts -= load<Doubles>(values + i) >= threshold;
  }
  for (; i < size; ++i) count += values[i] >= threshold;
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) count += counts[lane];
  return count;
}

// A threshold that at least `least` of the values reach, and if bisection finds one, at most
// `most`.
double threshold_for(size_t least, size_t most, const double* values, size_t size) {
  if (least >= size || most >= size) return -kInfinity;
  auto [low, high, is_finite] = range_of(values, size);
  if (!is_finite) return -kInfinity;
  for (int step = 0; step < 24; ++step) {
    const double middle = low / 2 + high / 2;
    const size_t count = count_reaching(middle, values, size);
    if (count >= least && count <= most) return middle;
    (count < least ? high : low) = middle;
  }
  return low;
}

// Lists the positions of the values that reach `threshold`, and returns how many there are.
size_t find_reaching(double threshold, const double* values, size_t size, uint32_t* positions) {
  size_t i = 0, found = 0;
  const auto hits_at = [=](size_t at) {
    return lane_bits(load<Doubles>(values + at) >= threshold);
  };
#ifdef __AVX512F__
  for (Ints next{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}; i + 16 <= size;
       i += 16, next += 16) {
    const auto reaching = [=](size_t at) {
      return _mm512_cmp_pd_mask(load<Doubles>(values + at), Doubles{} + threshold, _CMP_GE_OQ);
    };
    const __mmask16 hits = _mm512_kunpackb(reaching(i + 8), reaching(i));
    const __m512i all = reinterpret_cast<__m512i>(next);
    store(positions + found, _mm512_mask_compress_epi32(all, hits, all));
    found += __builtin_popcount(hits);
  }
#endif
  for (; i < size; i += 64) {
    const size_t width = min<size_t>(size - i, 64);
    uint64_t hits = 0;
    for (size_t j = 0; j < width; j += kDoublesPerVector) hits |= uint64_t{hits_at(i + j)} << j;
    for (hits &= ~uint64_t{0} >> (64 - width); hits; hits &= hits - 1) {
      positions[found++] = i + __builtin_ctzll(hits);
    }
  }
  return found;
}

}  // namespace

// A value that a few more than `count` probably reach, judged from a sample.
double Smoother::threshold_below(const double* values, size_t count) {
  constexpr size_t kStride = 17;
  const size_t sampled = size_ / kStride;
  const double expected = static_cast<double>(count) / kStride;
  const size_t rank = expected + 2 * std::sqrt(expected) + 2;
  for (size_t i = 0; i < sampled; ++i) chosen_[i] = values[i * kStride];
  return threshold_for(rank, rank + rank / 4, chosen_.data(), sampled);
}

Sorted Smoother::largest(const double* values, size_t count) {
  uint32_t* candidates = candidates_.data();
  double* chosen = chosen_.data();
  size_t found = find_reaching(threshold_below(values, count), values, size_, candidates);
  if (found < count) found = find_reaching(-kInfinity, values, size_, candidates);
  for_each_index(candidates, 0, found, [=](size_t i, size_t draw) { chosen[i] = values[draw]; });
  // One candidate too many for a sorting network would double the cost of the sort.
  if (const size_t room = network_size(count); found > room) {
    uint32_t* kept = kept_.data();
    found = find_reaching(threshold_for(count, room, chosen, found), chosen, found, kept);
    for_each_index(kept, 0, found, [=](size_t i, size_t from) {
      chosen[i] = chosen[from];
      candidates[i] = candidates[from];
    });
  }
  const Sorted all = sorter_.sort(chosen, found, range_of(chosen, found));
  const Sorted top{all.values + found - count, all.order + found - count, count};
  for_each_index(top.order, 0, count,
                 [=](size_t i, size_t from) { top.order[i] = candidates[from]; });
  return top;
}

const double* Smoother::half_integer_logs(size_t count) {
  if (count > known_logs_) {
    double* logs = logs_.reserve(known_logs_ = 2 * count);
    for (size_t i = 0; i < known_logs_; ++i) logs[i] = std::log(known_logs_ - i - 0.5);
  }
  return logs_.data() + known_logs_ - count;
}

Smoothed Smoother::smooth(const double* log_ratios, double* ratios, size_t length) {
  Smoothed result{kInfinity, nullptr, nullptr, nullptr, 0, true};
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
  for_each_index(draws, 0, length, [=](size_t j, size_t draw) { excesses[j] *= ratios[draw]; });
  const ParetoLaw law = pareto_.fit(excesses, length);
  if (!(law.shape < kInfinity && law.scale > 0)) return result;

  // The law's quantiles.
  const double floor = ratios[top.order[0]], log_length = std::log(static_cast<double>(length));
  const double shape = law.shape == 0 ? 1e-100 : law.shape, factor = law.scale / shape;
  map_values(half_integer_logs(length), length, excesses, [=](Doubles log_rank) {
    return min(floor + factor * expm1_of(shape * (log_length - log_rank)), Doubles{} + 1);
  });
  for_each_index(draws, 0, length,
                 [=](size_t j, size_t draw) { store(ratios + draw, bits_of(excesses[j])); });
  return {law.shape, draws, tail, excesses, length, result.is_quartile_tied};
}

}  // namespace mixwell::MIXWELL_ISA
