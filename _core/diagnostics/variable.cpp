#include "diagnostics/variable.hpp"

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
    Sorted kept{split_values_.reserve(size_), split_order_.reserve(size_), 0};
    for (size_t rank = 0; rank < size_; ++rank) {
      const uint32_t index = all.order[rank];
      kept.values[kept.count] = all.values[rank];
      kept.order[kept.count] = index;
      kept.count += index != chain_of(index) * draws_ + draws_ / 2;
    }
    return kept;
  });
}

const double* Variable::normal_scores(const Sorted& ranked) {
  scores_.assign(ranked, transformed_.reserve(size_));
  return transformed_.data();
}

const double* Variable::squared_deviations() {
  const double origin = values_[0] * scale_, mean = pooled().mean, scale = scale_;
  double* squares = transformed_.reserve(size_);
  for (size_t i = 0; i < size_; ++i) {
    const double deviation = values_[i] * scale - origin - mean;
    squares[i] = deviation * deviation;
  }
  // Two values either side of the mean have squares that differ by rounding alone.
  const Range range = range_of(squares, size_);
  if (range.high - range.low < 1e-14 * range.high) std::memset(squares, 0, size_ * sizeof(double));
  return squares;
}

MeanAutocovariance& Variable::series(View view) {
  if (view == results_.loaded) return series_;
  if (view == View::kRaw) {
    series_.load(values_, halves(), scale_);
  } else if (view == View::kUnsplit) {
    series_.load(values_, whole(), scale_);
  } else if (view == View::kSquared) {
    series_.load(squared_deviations(), halves(), 1);
  } else if (view == View::kBulk) {
    series_.load(normal_scores(split_sorted()), halves(), 1);
  } else {
    series_.load(normal_scores(folder_.fold(split_sorted(), median(sorted()))), halves(), 1);
  }
  results_.loaded = view;
  return series_;
}

// Joins the moments of a view's chains, and adds the middle draws that a split leaves out.
Variable::Pooled Variable::pool(const double* values, View view, double scale) {
  const ChainMoments moments = series(view).moments();
  double count = static_cast<double>(moments.chains) * moments.length, mean = moments.mean;
  double squares =
      count * moments.within + moments.length * (moments.chains - 1.0) * moments.between;
  for (size_t chain = 0; count < size_; ++chain) {
    const double gap = values[chain * draws_ + draws_ / 2] * scale - values[0] * scale - mean;
    squares += gap * gap * count / (count + 1);
    mean += gap / ++count;
  }
  return {mean, squares};
}

const Variable::Pooled& Variable::pooled() {
  return results_.pooled.get(
      [&] { return pool(values_, draws_ > 1 ? View::kRaw : View::kUnsplit, scale_); });
}

double Variable::rhat(View view) {
  return results_.rhat[static_cast<int>(view)].get([&] { return rhat_of(series(view).moments()); });
}

EffectiveSize Variable::ess(View view) {
  return results_.ess[static_cast<int>(view)].get([&] { return ess_of(series(view)); });
}

double Variable::mcse_sd() {
  const double variance = pooled().squares / size_;
  series(View::kSquared);
  const double variance_of_squares = pool(transformed_.data(), View::kSquared, 1).squares / size_;
  return std::sqrt(variance_of_squares / (4 * variance * ess(View::kSquared).value)) / scale_;
}

double Variable::indicator_ess(double lower, double upper) {
  indicator_.load(values_, halves(), lower, upper);
  return ess_of(indicator_).value;
}

double Variable::ess_quantile(double probability) {
  double cut = quantile(sorted(), probability == 1 ? (size_ - 0.5) / size_ : probability);
  // Every draw is at or below the maximum, so there the indicator is x < Q.
  if (cut >= range_.high) cut = std::nextafter(range_.high, -kInfinity);
  return probability > 0.5 ? indicator_ess(cut, kInfinity) : indicator_ess(-kInfinity, cut);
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

double Variable::pareto_shape(Tail tail) {
  const double shape = pareto_.shape(sorted(), tail, ess_tail(0.05, 0.95));
  return shape == kInfinity ? kNaN : shape;
}

const LocalRhatPeak& Variable::peak() {
  return results_.peak.get([&] { return scan_.peak(sorted(), chains_); });
}

double Variable::peak_within_time() {
  if (chains_ < 2) return kNaN;
  indicator_.load(values_, whole(), -kInfinity, peak().position);
  return within_chain_time(indicator_);
}

// The likelihood ratio of the chains' counts. R-hat itself is Pearson's statistic, which overstates
// a few extreme draws in one chain and understates a chain that lacks a tail.
double Variable::peak_chi_square() {
  if (chains_ < 2) return kNaN;
  indicator_.load(values_, whole(), -kInfinity, peak().position);
  const double expected = indicator_.moments().mean * draws_;
  const auto deviance = [](double seen, double due) {
    return seen > 0 ? 2 * seen * std::log(seen / due) : 0;
  };
  double likelihood_ratio = 0;
  for (size_t chain = 0; chain < chains_; ++chain) {
    const double count = indicator_.rare_count(chain);
    likelihood_ratio += deviance(count, expected) + deviance(draws_ - count, draws_ - expected);
  }
  // Small counts inflate the ratio; this is twice Williams's correction, to be safe.
  return max(likelihood_ratio, 0.0) / (1 + 1 / (3 * expected));
}

bool Variable::is_constant_chain(size_t chain) const {
  const auto differ = [](auto left, auto right) { return left != right; };
  return find_neighbours(values_ + chain * draws_, 0, draws_, differ) == draws_;
}

size_t Variable::constant_chains() const {
  size_t count = 0;
  for (size_t chain = 0; chain < chains_; ++chain) count += is_constant_chain(chain);
  return count;
}

size_t Variable::first_constant_chain() const {
  size_t chain = 0;
  while (chain < chains_ && !is_constant_chain(chain)) ++chain;
  return chain;
}

// More than ten distinct values in one chain rule out a rare event as the cause of a constant one.
bool Variable::has_varied_chain() const {
  constexpr size_t kFewValues = 10;
  for (size_t chain = 0; chain < chains_; ++chain) {
    double seen[kFewValues];
    size_t distinct = 0;
    for (size_t draw = 0; draw < draws_; ++draw) {
      const double value = values_[chain * draws_ + draw];
      size_t match = 0;
      while (match < distinct && seen[match] != value) ++match;
      if (match == kFewValues) return true;
      if (match == distinct) seen[distinct++] = value;
    }
  }
  return false;
}

}  // namespace mixwell::MIXWELL_ISA
