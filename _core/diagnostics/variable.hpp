// Every per-variable diagnostic, sharing one sort and each intermediate result.
#pragma once

#include "common/fold.hpp"
#include "common/indicator.hpp"
#include "common/local_rhat.hpp"
#include "common/mixing.hpp"
#include "diagnostics/extremes.hpp"
#include "diagnostics/pareto.hpp"

namespace mixwell::MIXWELL_ISA {

// What R-hat and ESS are computed on. All but kUnsplit are cut into half chains.
enum class View { kRaw, kUnsplit, kSquared, kBulk, kFolded, kNone };

// One per thread. Nothing is computed until asked for, and no result depends on what was asked
// before; asking for a view's figures together only saves time.
class Variable {
 public:
  // `scores` is for the split draws. Only kBulk and kFolded need it.
  Variable(size_t chains, size_t draws, const NormalScores& scores, const Criteria& criteria)
      : chains_(chains),
        draws_(draws),
        size_(chains * draws),
        scores_(scores),
        criteria_(criteria) {}

  void reset(const double* values);

  Chains chains() const { return {values_, chains_, draws_}; }
  const Range& range() const { return range_; }
  bool is_diagnosable() const { return range_.is_finite && !range_.is_constant() && draws_ >= 4; }
  bool is_sortable() const { return range_.is_finite || !has_nan(values_, size_); }
  const Sorted& sorted();

  // These need finite draws.
  double mean() { return (values_[0] * scale_ + pooled().mean) / scale_; }
  double sd() { return scaled_sd() / scale_; }

  // These need `is_diagnosable`.
  double rhat(View view);
  EffectiveSize ess(View view);
  double within_time(View view);
  double bulk_step_time() {
    return draws_ / 2 < kMinEssLength ? kNaN : step_time(series(View::kBulk));
  }
  double ess_quantile(double probability);
  double ess_tail(double lower_probability, double upper_probability);
  double ess_interval(double lower_probability, double upper_probability);
  double mcse_mean() { return scaled_sd() / std::sqrt(ess(View::kRaw).value) / scale_; }
  double mcse_sd();
  double mcse_quantile(double probability);
  double pareto_shape(Tail tail, double floor);
  double rhat_inf() { return chains_ < 2 ? kNaN : peak().rhat; }
  // At the point where the chains' distribution functions differ most.
  double peak_chi_square();
  double peak_within_time();
  // Of the bulk scores. The batches of verdict/kernels.hpp are numbered chain after chain.
  double batch_mean(size_t batch);

  // These need `Extremes::has_edges` too.
  Extremes extremes() { return {chains(), sorted(), criteria_}; }
  double lone_effect() { return extremes().lone_effect(pooled(), values_[0], scale_); }
  // How far the mean bulk scores of the chains' first 1, 2, 4 ... draws lie from 0, at the most.
  double start_chi_square();

 private:
  template <class Value>
  class Cached {
   public:
    template <class Compute>
    Value& get(Compute compute) {
      if (!is_known_) value_ = compute();
      is_known_ = true;
      return value_;
    }

   private:
    Value value_{};
    bool is_known_ = false;
  };

  struct Results {
    Cached<Sorted> sorted, split_sorted;
    Cached<Moments> pooled;
    Cached<LocalRhatPeak> peak;
    Cached<double> usual_tail_ess, peak_chi_square;
    Cached<double> rhat[static_cast<int>(View::kNone)], time[static_cast<int>(View::kNone)];
    Cached<EffectiveSize> ess[static_cast<int>(View::kNone)];
    View loaded = View::kNone;
  };

  MeanAutocovariance& series(View view);
  void load_squared_deviations();
  double squared_deviation(size_t index);
  const Sorted& split_sorted();
  // Of all draws times `scale_`, with the mean taken from the first draw.
  const Moments& pooled();
  template <class ValueAt>
  Moments pool(View view, ValueAt value_at);
  double scaled_sd() { return std::sqrt(pooled().squares / (size_ - 1)); }
  const LocalRhatPeak& peak();
  template <class Figure>
  double of_indicator(const ChainLayout& layout, double lower, double upper, Figure figure);
  double indicator_ess(double lower, double upper);
  ChainLayout halves() const { return ChainLayout::halves(chains_, draws_); }
  ChainLayout whole() const { return ChainLayout::whole(chains_, draws_); }

  const size_t chains_, draws_, size_;
  const NormalScores& scores_;
  const Criteria& criteria_;
  const double* values_ = nullptr;
  Range range_{};
  double scale_ = 1;
  Results results_;

  Sorter sorter_;
  Folder folder_;
  LocalRhatScan scan_;
  ParetoFit pareto_;
  MeanAutocovariance series_;
  IndicatorAutocovariance indicator_;
  ShortIndicator short_indicator_;
  RawBuffer<double> split_values_;
  RawBuffer<uint32_t> split_order_;
};

}  // namespace mixwell::MIXWELL_ISA
