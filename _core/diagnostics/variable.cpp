#include "diagnostics/variable.hpp"

#include "diagnostics/beta_quantile.hpp"
#include "verdict/kernels.hpp"

namespace mixwell::MIXWELL_ISA {

void Variable::reset(const double* values) {
  values_ = values;
  range_ = range_of(values, size_);
  scale_ = range_.is_finite ? range_.unit_scale() : 1;
  results_ = {};
}

const Sorted& Variable::sorted() {
  return results_.sorted.get([&] { return sorter_.sort(values_, size_, range_); });
}

// Ranks are taken after the split, so they leave out the middle draws of odd chains.
const Sorted& Variable::split_sorted() {
  if (draws_ % 2 == 0) return sorted();
  return results_.split_sorted.get([&] {
    const Sorted all = sorted();
    const ChainOfIndex chain_of(draws_);
    Sorted kept{split_values_.reserve(size_), split_order_.reserve(size_), 0, all.may_have_ties};
    const auto is_kept = [=, draws = uint32_t(draws_)](uint32_t index) {
      return index != chain_of(index) * draws + draws / 2;
    };
    // Most blocks hold no middle draw, and are copied whole.
    constexpr size_t kBlock = 32;
    for (size_t begin = 0; begin < size_; begin += kBlock) {
      const size_t count = min(kBlock, size_ - begin);
      uint32_t staying = 0;
      for (size_t i = 0; i < count; ++i) staying += is_kept(all.order[begin + i]);
      if (staying == kBlock) {
        std::memcpy(kept.values + kept.count, all.values + begin, kBlock * sizeof *all.values);
        std::memcpy(kept.order + kept.count, all.order + begin, kBlock * sizeof *all.order);
        kept.count += kBlock;
        continue;
      }
      for (size_t rank = begin; rank < begin + count; ++rank) {
        kept.values[kept.count] = all.values[rank];
        kept.order[kept.count] = all.order[rank];
        kept.count += is_kept(all.order[rank]);
      }
    }
    return kept;
  });
}

double Variable::squared_deviation(size_t index) {
  const double deviation = values_[index] * scale_ - values_[0] * scale_ - pooled().mean;
  return deviation * deviation;
}

void Variable::load_squared_deviations() {
  const double origin = values_[0] * scale_, mean = pooled().mean, scale = scale_;
  double* squares = series_.staging(halves());
  for (size_t i = 0; i < size_; ++i) {
    const double deviation = values_[i] * scale - origin - mean;
    squares[i] = deviation * deviation;
  }
  // Two values either side of the mean have squares that differ by rounding alone.
  const Range range = range_of(squares, size_);
  if (range.high - range.low < 1e-14 * range.high) std::memset(squares, 0, size_ * sizeof(double));
  series_.load(squares, halves(), 1);
}

MeanAutocovariance& Variable::series(View view) {
  if (view == results_.loaded) return series_;
  if (view == View::kRaw || view == View::kUnsplit) {
    series_.load(values_, view == View::kRaw ? halves() : whole(), scale_);
  } else if (view == View::kSquared) {
    load_squared_deviations();
  } else {
    double* scores = series_.staging(halves());
    view == View::kBulk ? scores_.assign(split_sorted(), scores)
                        : folder_.assign(split_sorted(), median(sorted()), scores_, scores);
    series_.load(scores, halves(), 1);
    if (view == View::kFolded) series_.expect_within();
  }
  results_.loaded = view;
  return series_;
}

// Joins the moments of a view's chains, and adds the middle draws that a split leaves out.
template <class ValueAt>
Moments Variable::pool(View view, ValueAt value_at) {
  const ChainMoments parts = series(view).moments();
  const double count = static_cast<double>(parts.chains) * parts.length;
  Moments all{count, parts.mean,
              count * parts.within + parts.length * (parts.chains - 1.0) * parts.between};
  for (size_t chain = 0; all.count < size_; ++chain) {
    all = all.joined({1, value_at(chain * draws_ + draws_ / 2) - value_at(0), 0});
  }
  return all;
}

const Moments& Variable::pooled() {
  const auto scaled = [&](size_t index) { return values_[index] * scale_; };
  return results_.pooled.get(
      [&] { return pool(draws_ > 1 ? View::kRaw : View::kUnsplit, scaled); });
}

double Variable::rhat(View view) {
  return results_.rhat[static_cast<int>(view)].get([&] {
    if (view == View::kFolded) {
      const ChainMoments sums = folder_.moments(split_sorted(), median(sorted()), scores_, draws_);
      if (sums.within > 0) return rhat_of(sums);
    }
    return rhat_of(series(view).moments());
  });
}

EffectiveSize Variable::ess(View view) {
  return results_.ess[static_cast<int>(view)].get([&] { return ess_of(series(view)); });
}

double Variable::within_time(View view) {
  return results_.time[static_cast<int>(view)].get([&] { return within_chain_time(series(view)); });
}

double Variable::mcse_sd() {
  const double variance = pooled().squares / size_;
  const Moments squares = pool(View::kSquared, [&](size_t i) { return squared_deviation(i); });
  return std::sqrt(squares.squares / size_ / (4 * variance * ess(View::kSquared).value)) / scale_;
}

template <class Figure>
double Variable::of_indicator(const ChainLayout& layout, double lower, double upper,
                              Figure figure) {
  const size_t begin = lower < range_.low ? 0 : count_at_most(sorted(), lower);
  const size_t end = upper >= range_.high ? size_ : max(count_at_most(sorted(), upper), begin);
  if (ShortIndicator::suits(layout)) {
    short_indicator_.load(sorted(), begin, end, layout);
    return figure(short_indicator_);
  }
  indicator_.load(sorted(), begin, end, layout, series_);
  const double result = figure(indicator_);
  if (indicator_.has_used_spare()) results_.loaded = View::kNone;
  return result;
}

double Variable::indicator_ess(double lower, double upper) {
  return of_indicator(halves(), lower, upper, [](auto& series) { return ess_of(series).value; });
}

double Variable::ess_quantile(double probability) {
  double cut = quantile(sorted(), probability == 1 ? (size_ - 0.5) / size_ : probability);
  // Every draw is at or below the maximum, so there the indicator is x < Q.
  if (cut >= range_.high) cut = std::nextafter(range_.high, -kInfinity);
  return probability > 0.5 ? indicator_ess(cut, kInfinity) : indicator_ess(-kInfinity, cut);
}

double Variable::mcse_quantile(double probability) {
  const double ess = ess_quantile(probability);
  if (ess != ess) return kNaN;
  const double below = ess * probability + 1, above = ess * (1 - probability) + 1;
  const auto half_at = [&](double rank) {
    return (sorted().values[min<size_t>(max(rank, 1.0), size_) - 1] + 0.0) / 2;
  };
  return half_at(std::ceil(size_ * (1 - one_sd_below_in_beta(above, below)))) -
         half_at(std::floor(size_ * one_sd_below_in_beta(below, above)));
}

double Variable::ess_tail(double lower_probability, double upper_probability) {
  const auto compute = [&] {
    const double lower = ess_quantile(lower_probability), upper = ess_quantile(upper_probability);
    return lower != lower ? lower : min(lower, upper);
  };
  const bool is_usual = lower_probability == 0.05 && upper_probability == 0.95;
  return is_usual ? results_.usual_tail_ess.get(compute) : compute();
}

double Variable::ess_interval(double lower_probability, double upper_probability) {
  const double lower = lower_probability == 0 ? -kInfinity : quantile(sorted(), lower_probability);
  return indicator_ess(lower, quantile(sorted(), upper_probability));
}

double Variable::pareto_shape(Tail tail, double floor) {
  const double shape = pareto_.shape(sorted(), tail, ess_tail(0.05, 0.95), floor);
  return shape == kInfinity ? kNaN : shape;
}

const LocalRhatPeak& Variable::peak() {
  return results_.peak.get([&] { return scan_.peak(sorted(), chains_); });
}

double Variable::peak_within_time() {
  if (chains_ < 2) return kNaN;
  return of_indicator(whole(), -kInfinity, peak().position,
                      [](auto& series) { return within_chain_time(series); });
}

// The likelihood ratio of the chains' counts. R-hat itself is Pearson's statistic, which overstates
// a few extreme draws in one chain and understates a chain that lacks a tail.
double Variable::peak_chi_square() {
  if (chains_ < 2) return kNaN;
  return results_.peak_chi_square.get([&] {
    const size_t below = peak().count;
    const double expected = static_cast<double>(below) / chains_;
    const auto deviance = [](double seen, double due) {
      return seen > 0 ? 2 * seen * std::log(seen / due) : 0;
    };
    const uint32_t* counts = scan_.counts_among(sorted(), below);
    double likelihood_ratio = 0;
    for (size_t chain = 0; chain < chains_; ++chain) {
      const double count = counts[chain];
      likelihood_ratio += deviance(count, expected) + deviance(draws_ - count, draws_ - expected);
    }
    // Small counts inflate the ratio; this is twice Williams's correction, to be safe.
    return max(likelihood_ratio, 0.0) / (1 + 1 / (3 * min(expected, draws_ - expected)));
  });
}

double Variable::batch_mean(size_t batch) {
  const size_t length = draws_ / (kBatchesPerChain + 1), index = batch % kBatchesPerChain;
  if (batch >= chains_ * kBatchesPerChain || length == 0) return kNaN;
  const size_t begin =
      index < kBatchesPerHalf ? index * length : draws_ / 2 - (kBatchesPerChain - index) * length;
  return series(View::kBulk).stretch_mean(batch / kBatchesPerHalf, begin, length);
}

double Variable::start_chi_square() {
  if (!extremes().is_outside(Edge::kStart)) return 0;
  const double time = within_time(View::kBulk);
  double largest = 0;
  for (size_t length = 1; length <= extremes().edge_length(); length *= 2) {
    double squares = 0;
    for (size_t chain = 0; chain < chains_; ++chain) {
      const double mean = series(View::kBulk).stretch_mean(2 * chain, 0, length);
      squares += mean * mean;
    }
    largest = max(largest, squares / min(time / length, 1.0));
  }
  return largest;
}

}  // namespace mixwell::MIXWELL_ISA
