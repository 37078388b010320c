// The fused kernel: any set of per-variable statistics in one pass over the input.
#include <stdexcept>

#include "common/gather.hpp"
#include "diagnostics/kernels.hpp"
#include "diagnostics/spread.hpp"
#include "diagnostics/variable.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// What a statistic asks of a variable. One that falls short gets NaN.
enum Needs { kAnything, kNoNaN, kFinite, kVariation, kRanks };

struct Statistic {
  const char* name;
  Needs needs;
  double (*compute)(Variable& x, const Request& request);
};

#define STATISTIC(name, needs, expression) \
  {#name, needs,                           \
   [](Variable& x, [[maybe_unused]] const Request& p) -> double { return expression; }}

// Folded draws can be constant, which leaves the bulk R-hat alone to speak.
double rank_rhat(Variable& x) {
  const double bulk = x.rhat(View::kBulk), folded = x.rhat(View::kFolded);
  return folded > bulk ? folded : bulk;
}

constexpr Statistic kStatistics[] = {
    STATISTIC(is_finite, kAnything, x.range().is_finite),
    STATISTIC(is_constant, kAnything, x.range().is_constant()),
    STATISTIC(mean, kFinite, x.mean()),
    STATISTIC(sd, kFinite, x.sd()),
    STATISTIC(median, kNoNaN, median(x.sorted())),
    STATISTIC(quantile, kNoNaN, quantile(x.sorted(), p.first)),
    STATISTIC(mad, kNoNaN, median_absolute_deviation(x.sorted())),
    STATISTIC(hdi_lower, kFinite, highest_density_interval(x.sorted(), p.first).lower),
    STATISTIC(hdi_upper, kFinite, highest_density_interval(x.sorted(), p.first).upper),
    STATISTIC(rhat, kRanks, rank_rhat(x)),
    STATISTIC(rhat_bulk, kRanks, x.rhat(View::kBulk)),
    STATISTIC(rhat_folded, kRanks, x.rhat(View::kFolded)),
    STATISTIC(rhat_basic, kVariation, x.rhat(View::kRaw)),
    STATISTIC(rhat_unsplit, kVariation, x.rhat(View::kUnsplit)),
    STATISTIC(rhat_inf, kVariation, x.rhat_inf()),
    STATISTIC(ess_bulk, kRanks, x.ess(View::kBulk).value),
    STATISTIC(ess_folded, kRanks, x.ess(View::kFolded).value),
    STATISTIC(ess_mean, kVariation, x.ess(View::kRaw).value),
    STATISTIC(ess_unsplit, kVariation, x.ess(View::kUnsplit).value),
    STATISTIC(ess_sd, kVariation, x.ess(View::kSquared).value),
    STATISTIC(ess_quantile, kVariation, x.ess_quantile(p.first)),
    STATISTIC(ess_tail, kVariation, x.ess_tail(p.first, p.second)),
    STATISTIC(ess_interval, kVariation, x.ess_interval(p.first, p.second)),
    STATISTIC(ess_is_capped, kRanks, x.ess(View::kBulk).is_capped || x.ess(View::kRaw).is_capped),
    STATISTIC(mcse_mean, kVariation, x.mcse_mean()),
    STATISTIC(mcse_sd, kVariation, x.mcse_sd()),
    STATISTIC(pareto_both, kVariation, x.pareto_shape(Tail::kBoth)),
    STATISTIC(pareto_left, kVariation, x.pareto_shape(Tail::kLeft)),
    STATISTIC(pareto_right, kVariation, x.pareto_shape(Tail::kRight)),
    STATISTIC(time_bulk, kRanks, x.within_time(View::kBulk)),
    STATISTIC(time_folded, kRanks, x.within_time(View::kFolded)),
    STATISTIC(peak_time, kVariation, x.peak_within_time()),
    STATISTIC(peak_chi_square, kVariation, x.peak_chi_square()),
    STATISTIC(constant_chains, kVariation, x.constant_chains()),
    STATISTIC(first_constant_chain, kVariation, x.first_constant_chain()),
    STATISTIC(has_varied_chain, kVariation, x.has_varied_chain()),
    STATISTIC(stall_length, kVariation, x.stall(p.first).length),
    STATISTIC(stall_chain, kVariation, x.stall(p.first).chain),
};

const Statistic& find_statistic(const char* name) {
  for (const Statistic& statistic : kStatistics) {
    if (std::strcmp(statistic.name, name) == 0) return statistic;
  }
  throw std::invalid_argument("unknown statistic");
}

bool meets(const Variable& variable, Needs needs) {
  if (needs == kAnything) return true;
  if (needs == kNoNaN) return variable.is_sortable();
  return needs == kFinite ? variable.range().is_finite : variable.is_diagnosable();
}

}  // namespace

void compute_statistics(const DrawsView& view, const Request* requests, size_t request_count,
                        double* out, const Job& job) {
  Buffer<Statistic> statistics(request_count);
  bool needs_ranks = false;
  for (size_t row = 0; row < request_count; ++row) {
    statistics[row] = find_statistic(requests[row].name);
    needs_ranks |= statistics[row].needs == kRanks;
  }
  const ChainLayout halves = ChainLayout::halves(view.chains, view.draws);
  const NormalScores scores(needs_ranks ? halves.count * halves.length : 0, view.variables);

  for_each_variable(view, job, [&] {
    return [&, variable = Variable(view.chains, view.draws, scores)](size_t column,
                                                                     const double* draws) mutable {
      variable.reset(draws);
      for (size_t row = 0; row < request_count; ++row) {
        if (view.chains * view.draws > 100'000) checkpoint();
        const Statistic& statistic = statistics[row];
        out[row * view.variables + column] =
            meets(variable, statistic.needs) ? statistic.compute(variable, requests[row]) : kNaN;
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
