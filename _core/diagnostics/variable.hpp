// Every per-variable diagnostic, sharing one sort and each intermediate result.
#pragma once

#include "common/indicator.hpp"
#include "common/local_rhat.hpp"
#include "common/mixing.hpp"
#include "common/ranks.hpp"
#include "diagnostics/pareto.hpp"
#include "diagnostics/stall.hpp"

namespace mixwell::MIXWELL_ISA {

// What R-hat and ESS are computed on. All but kUnsplit are cut into half chains.
enum class View { kRaw, kUnsplit, kSquared, kBulk, kFolded, kNone };

// One per thread. Nothing is computed until asked for, and no result depends on what was asked
// before; asking for a view's figures together only saves time.
class Variable {
 public:
  // `scores` is for the split draws. Only kBulk and kFolded need it.
  Variable(size_t chains, size_t draws, const NormalScores& scores)
      : chains_(chains), draws_(draws), size_(chains * draws), scores_(scores) {}

  void reset(const double* values);

  const Range& range() const { return range_; }
  bool is_diagnosable() const { return range_.is_finite && !range_.is_constant() && draws_ >= 4; }
  bool is_sortable() const { return range_.is_finite || !has_nan(values_, size_); }
  const Sorted& sorted();

  // These need finite draws.
  double mean() { return (values_[0] * scale_ + pooled().mean) / scale_; }
  double sd() { return scaled_sd() / scale_; }
  size_t constant_chains() const;
  size_t first_constant_chain() const;
  bool has_varied_chain() const;
  Stall stall(double share) const {
    return longest_stall(values_, chains_, draws_, max(std::ceil(share * size_), 2.0));
  }

  // These need `is_diagnosable`.
  double rhat(View view);
  EffectiveSize ess(View view);
  double within_time(View view) { return within_chain_time(series(view)); }
  double ess_quantile(double probability);
  double ess_tail(double lower_probability, double upper_probability);
  double ess_interval(double lower_probability, double upper_probability);
  double mcse_mean() { return scaled_sd() / std::sqrt(ess(View::kRaw).value) / scale_; }
  double mcse_sd();
  double pareto_shape(Tail tail);
  double rhat_inf() { return chains_ < 2 ? kNaN : peak().rhat; }
  // At the point where the chains' distribution functions differ most.
  double peak_chi_square();
  double peak_within_time();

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

  // Of all draws times `scale_`, with the mean taken from the first draw.
  struct Pooled {
    double mean, squares;
  };

  struct Results {
    Cached<Sorted> sorted, split_sorted;
    Cached<Pooled> pooled;
    Cached<LocalRhatPeak> peak;
    Cached<double> usual_tail_ess, rhat[static_cast<int>(View::kNone)];
    Cached<EffectiveSize> ess[static_cast<int>(View::kNone)];
    View loaded = View::kNone;
  };

  MeanAutocovariance& series(View view);
  const double* squared_deviations();
  const double* normal_scores(const Sorted& ranked);
  const Sorted& split_sorted();
  const Pooled& pooled();
  Pooled pool(const double* values, View view, double scale);
  double scaled_sd() { return std::sqrt(pooled().squares / (size_ - 1)); }
  const LocalRhatPeak& peak();
  double indicator_ess(double lower, double upper);
  bool is_constant_chain(size_t chain) const;
  ChainLayout halves() const { return ChainLayout::halves(chains_, draws_); }
  ChainLayout whole() const { return ChainLayout::whole(chains_, draws_); }

  const size_t chains_, draws_, size_;
  const NormalScores& scores_;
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
  Buffer<double> transformed_, split_values_;
  Buffer<uint32_t> split_order_;
};

}  // namespace mixwell::MIXWELL_ISA
