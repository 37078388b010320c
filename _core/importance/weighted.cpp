// Estimates from draws with importance weights, and their Monte Carlo errors.
#include <stdexcept>

#include "common/autocovariance.hpp"
#include "common/gather.hpp"
#include "common/mixing.hpp"
#include "common/ranks.hpp"
#include "diagnostics/spread.hpp"
#include "importance/kernels.hpp"
#include "importance/vectors.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// What every variable shares.
struct Weights {
  Weights(const double* given, size_t size) : values(size), leverages(size) {
    std::memcpy(values.data(), given, size * sizeof(double));
    total = sum_of(values.data(), size);
    correction = 1 / (1 - sum_of_squares(values.data(), size) / (total * total));
    for (size_t i = 0; i < size; ++i) {
      heaviest = values[i] > values[heaviest] ? i : heaviest;
      leverages[i] = (size - 1) * values[i] / (total - values[i]);
    }
  }

  // A copy, since sums read beyond the end.
  Buffer<double> values;
  double total;
  // Makes a weighted variance unbiased, as S / (S - 1) does for equal weights.
  double correction;
  // How far the mean moves when a draw is left out, per unit of its deviation, times S - 1.
  Buffer<double> leverages;
  size_t heaviest = 0;
};

struct Estimate {
  double mean, variance, ess, mcse;
};

class WeightedVariable {
 public:
  WeightedVariable(const DrawsView& view, const Weights& weights, const NormalScores& scores)
      : size_(view.chains * view.draws),
        halves_(ChainLayout::halves(view.chains, view.draws)),
        weights_(weights),
        scores_(scores),
        terms_(size_),
        cumulative_(size_ + 1) {}

  // False unless every draw is finite.
  bool reset(const double* values) {
    const Range range = range_of(values_ = values, size_);
    if (!range.is_finite) return false;
    scale_ = range.unit_scale();
    sorted_ = sorter_.sort(values, size_, range);
    for (size_t rank = 0; rank < size_; ++rank) {
      cumulative_[rank + 1] = cumulative_[rank] + weights_.values[sorted_.order[rank]];
    }
    raw_ = estimate([=](size_t i) { return values[i] * scale_; });
    return true;
  }

  double mean() const { return raw_.mean / scale_; }
  double sd() const { return std::sqrt(raw_.variance) / scale_; }
  double mcse_mean() const { return raw_.mcse / scale_; }
  double ess_mean() const { return raw_.ess; }

  double mcse_sd() {
    const auto square = [](double x) { return x * x; };
    const double mcse =
        estimate([=](size_t i) { return square(values_[i] * scale_ - raw_.mean); }).mcse;
    return mcse / (2 * std::sqrt(raw_.variance)) / scale_;
  }

  double quantile(double probability) const {
    return sorted_.values[quantile_rank(probability)] + 0.0;
  }

  double mcse_quantile(double probability) {
    const double step = below_quantile(probability).mcse;
    return step > 0 ? quantile(probability + step) / 2 - quantile(probability - step) / 2 : kNaN;
  }

  double ess_quantile(double probability) { return below_quantile(probability).ess; }

  double ess_tail(double lower_probability, double upper_probability) {
    const double lower = ess_quantile(lower_probability), upper = ess_quantile(upper_probability);
    return lower != lower ? lower : min(lower, upper);
  }

  double ess_bulk() {
    scores_.assign(sorted_, terms_.data());
    return estimate([=](size_t i) { return terms_[i]; }).ess;
  }

  // The first of the narrowest intervals that hold more than `probability` of the weight.
  Interval hdi(double probability) const {
    const double wanted = probability * cumulative_[size_], *values = sorted_.values;
    Interval best{quantile(0), quantile(1)};
    for (size_t first = 0, last = 0; first < size_; ++first) {
      while (last < size_ && cumulative_[last + 1] - cumulative_[first] <= wanted) ++last;
      if (last == size_) break;
      if (values[last] - values[first] < best.upper - best.lower)
        best = {values[first], values[last]};
    }
    return best;
  }

  // Takes in the nearer draw on either side of the median, until they hold half the weight.
  double mad() const {
    const double centre = quantile(0.5), *values = sorted_.values;
    size_t begin = quantile_rank(0.5), end = begin + 1;
    while (cumulative_[end] - cumulative_[begin] < cumulative_[size_] / 2) {
      const bool goes_down =
          end == size_ || (begin > 0 && centre - values[begin - 1] < values[end] - centre);
      goes_down ? --begin : ++end;
    }
    return kMadScale * max(centre - values[begin], values[end - 1] - centre);
  }

 private:
  // The first draw with any weight at which the cumulative weight reaches `probability`.
  size_t quantile_rank(double probability) const {
    const double wanted = min(probability, 1.0) * cumulative_[size_];
    size_t low = 0, high = size_ - 1;
    while (low < high) {
      const size_t middle = (low + high) / 2;
      const bool is_short = cumulative_[middle + 1] < wanted || cumulative_[middle + 1] == 0;
      low = is_short ? middle + 1 : low;
      high = is_short ? high : middle;
    }
    return low;
  }

  // The weighted mean of `term(i)`. To first order its error is the plain mean of weight times
  // deviation, and that series has an ESS like any other.
  template <class Term>
  Estimate estimate(Term term) {
    const double *weights = weights_.values.data(), origin = term(weights_.heaviest);
    double *terms = terms_.data(), *products = products_.reserve(size_);
    for (size_t i = 0; i < size_; ++i) terms[i] = term(i) - origin;
    for (size_t i = 0; i < size_; ++i) products[i] = weights[i] * terms[i];
    const double mean = sum_of(products, size_) / weights_.total;
    for (size_t i = 0; i < size_; ++i) {
      const double deviation = terms[i] - mean;
      products[i] = weights[i] * deviation * deviation;
      terms[i] = weights_.leverages[i] * deviation;
    }
    const double variance = sum_of(products, size_) / weights_.total * weights_.correction;
    if (halves_.length < kMinEssLength) return {origin + mean, variance, kNaN, kNaN};
    series_.load(terms, halves_, 1);
    const double ess = ess_of(series_).value, squares = sum_of_squares(terms, size_);
    const double squared_error = squares / (size_ - 1) / ess;
    const double mcse = margin(terms, squares, ess) * std::sqrt(squared_error);
    return {origin + mean, variance, variance / squared_error, mcse};
  }

  // A sample that lacks its rarest terms has both a wrong mean and a small error. So the error is
  // raised by its own standard error, and then so that a 95% interval reaches as far as the longer
  // arm of one that allows for skew (the Cornish-Fisher expansion of Student's t; Hall 1992).
  double margin(const double* terms, double squares, double ess) const {
    constexpr double kZ = 1.96, kArmPerSkew = (2 * kZ * kZ + 1) / (6 * kZ);
    const double unit = std::sqrt(size_ / squares);
    const auto square = [=](auto x) { return (x * unit) * (x * unit); };
    const double skewness =
        sum_terms(terms, size_, [=](auto x) { return square(x) * (x * unit); }) / size_;
    const double kurtosis =
        sum_terms(terms, size_, [=](auto x) { return square(x) * square(x); }) / size_;
    return (1 + std::sqrt(max(kurtosis - 1, 0.0) / ess) / 2) *
           (1 + kArmPerSkew * __builtin_fabs(skewness) / std::sqrt(ess));
  }

  Estimate below_quantile(double probability) {
    double cut = quantile(probability);
    // Every draw is at or below the maximum, so there the indicator is x < Q.
    if (cut == quantile(1)) cut = std::nextafter(cut, -kInfinity);
    return estimate([cut, values = values_](size_t i) { return values[i] <= cut ? 1.0 : 0.0; });
  }

  const size_t size_;
  const ChainLayout halves_;
  const Weights& weights_;
  const NormalScores& scores_;
  const double* values_ = nullptr;
  double scale_ = 1;
  Sorted sorted_{};
  Estimate raw_{};

  Sorter sorter_;
  MeanAutocovariance series_;
  Buffer<double> terms_, products_, cumulative_;
};

struct Statistic {
  const char* name;
  double (*compute)(WeightedVariable& x, const Request& request);
};

#define STATISTIC(name, expression) \
  {#name, [](WeightedVariable& x, [[maybe_unused]] const Request& p) { return expression; }}

constexpr Statistic kStatistics[] = {
    STATISTIC(mean, x.mean()),
    STATISTIC(sd, x.sd()),
    STATISTIC(median, x.quantile(0.5)),
    STATISTIC(quantile, x.quantile(p.first)),
    STATISTIC(mad, x.mad()),
    STATISTIC(hdi_lower, x.hdi(p.first).lower),
    STATISTIC(hdi_upper, x.hdi(p.first).upper),
    STATISTIC(mcse_mean, x.mcse_mean()),
    STATISTIC(mcse_sd, x.mcse_sd()),
    STATISTIC(mcse_quantile, x.mcse_quantile(p.first)),
    STATISTIC(ess_mean, x.ess_mean()),
    STATISTIC(ess_bulk, x.ess_bulk()),
    STATISTIC(ess_quantile, x.ess_quantile(p.first)),
    STATISTIC(ess_tail, x.ess_tail(p.first, p.second)),
};

const Statistic& find_statistic(const char* name) {
  for (const Statistic& statistic : kStatistics) {
    if (std::strcmp(statistic.name, name) == 0) return statistic;
  }
  throw std::invalid_argument("unknown weighted statistic");
}

}  // namespace

void weighted_statistics(const DrawsView& view, const double* values, const Request* requests,
                         size_t request_count, double* out, const Job& job) {
  Buffer<Statistic> statistics(request_count);
  for (size_t row = 0; row < request_count; ++row) {
    statistics[row] = find_statistic(requests[row].name);
  }
  const Weights weights(values, view.chains * view.draws);
  const NormalScores scores(view.chains * view.draws, view.variables);
  for_each_variable(view, job, [&] {
    return [&, variable = WeightedVariable(view, weights, scores)](size_t column,
                                                                   const double* draws) mutable {
      const bool is_finite = variable.reset(draws);
      for (size_t row = 0; row < request_count; ++row) {
        if (view.chains * view.draws > 100'000) checkpoint();
        out[row * view.variables + column] =
            is_finite ? statistics[row].compute(variable, requests[row]) : kNaN;
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
