// The fused kernel: any set of per-variable statistics in one pass over the input.
#include <stdexcept>

#include "common/gather.hpp"
#include "diagnostics/kernels.hpp"
#include "diagnostics/repeats.hpp"
#include "diagnostics/spread.hpp"
#include "diagnostics/variable.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// What a statistic asks of a variable, which gets NaN if it falls short, and of the request.
enum Needs {
  kAnything = 0,
  kNoNaN = 1,
  kFinite = 2,
  kVariation = 4,
  kEdges = 8,
  kScoreTable = 16,
  kRanks = kVariation | kScoreTable,
  kProbabilities = 32,
};

// A request, with how many of the same name come directly before it.
struct Asked : Request {
  size_t repeat;
};

struct Statistic {
  const char* name;
  int needs;
  double (*compute)(Variable& x, const Asked& asked, const Criteria& criteria);
};

#define STATISTIC(name, needs, expression)                           \
  {#name, needs,                                                     \
   []([[maybe_unused]] Variable& x, [[maybe_unused]] const Asked& p, \
      [[maybe_unused]] const Criteria& c) -> double { return expression; }}

// Folded draws can be constant, which leaves the bulk R-hat alone to speak.
double rank_rhat(Variable& x) {
  const double bulk = x.rhat(View::kBulk), folded = x.rhat(View::kFolded);
  return folded > bulk ? folded : bulk;
}

Stall stall(Variable& x, double share) {
  return longest_stall(x.chains(), max(std::ceil(share * x.chains().size()), 2.0));
}

// The nearest draw, which unlike a quantile between two is a possible value.
double drawn_quantile(const Sorted& sorted, double probability) {
  return sorted.values[std::llrint(probability * (sorted.count - 1))] + 0.0;
}

// A log probability may be minus infinity by construction.
bool is_constant(Variable& x) {
  if (x.range().is_finite) return x.range().is_constant();
  const Chains chains = x.chains();
  for (size_t i = 0; i < chains.size(); ++i) {
    if (chains.values[i] != chains.values[0]) return false;
  }
  return true;
}

size_t non_finite_count(Variable& x) {
  const Chains chains = x.chains();
  size_t count = 0;
  if (x.range().is_finite) return 0;
  for (size_t i = 0; i < chains.size(); ++i) count += !__builtin_isfinite(chains.values[i]);
  return count;
}

// Such a variable fails whatever its autocorrelation times, and its start makes them costly.
bool is_spoilt_by_start(Variable& x, const Criteria& criteria) {
  return criteria.start_ess_floor > 0 && x.ess_tail(0.05, 0.95) < criteria.start_ess_floor &&
         Extremes::has_edges(x.chains(), criteria) && x.extremes().is_outside(Edge::kStart);
}

// Requests are met in this order, so that each series is loaded once.
constexpr Statistic kStatistics[] = {
    STATISTIC(is_finite, kAnything, x.range().is_finite),
    STATISTIC(is_constant, kAnything, is_constant(x)),
    STATISTIC(non_finite_count, kAnything, non_finite_count(x)),
    STATISTIC(constant_chains, kVariation, constant_chains(x.chains())),
    STATISTIC(first_constant_chain, kVariation, first_constant_chain(x.chains())),
    STATISTIC(stuck_value_share, kVariation, stuck_value_share(x.chains())),
    STATISTIC(has_varied_chain, kVariation, has_varied_chain(x.chains(), c.few_values)),
    STATISTIC(cycle_length, kVariation, cycle_length(x.chains(), c.least_cycles)),
    STATISTIC(stall_length, kVariation, stall(x, c.stall_share).length),
    STATISTIC(stall_chain, kVariation, stall(x, c.stall_share).chain),

    STATISTIC(rhat_unsplit, kVariation, x.rhat(View::kUnsplit)),
    STATISTIC(ess_unsplit, kVariation, x.ess(View::kUnsplit).value),

    STATISTIC(mean, kFinite, x.mean()),
    STATISTIC(sd, kFinite, x.sd()),
    STATISTIC(rhat_basic, kVariation, x.rhat(View::kRaw)),
    STATISTIC(ess_mean, kVariation, x.ess(View::kRaw).value),
    STATISTIC(mcse_mean, kVariation, x.mcse_mean()),

    STATISTIC(ess_sd, kVariation, x.ess(View::kSquared).value),
    STATISTIC(mcse_sd, kVariation, x.mcse_sd()),

    STATISTIC(lowest, kNoNaN, quantile(x.sorted(), 0)),
    STATISTIC(highest, kNoNaN, quantile(x.sorted(), 1)),
    STATISTIC(median, kNoNaN, median(x.sorted())),
    STATISTIC(quantile, kNoNaN | kProbabilities, quantile(x.sorted(), p.first)),
    STATISTIC(drawn_quantile, kFinite | kProbabilities, drawn_quantile(x.sorted(), p.first)),
    STATISTIC(mad, kNoNaN, median_absolute_deviation(x.sorted())),
    STATISTIC(hdi_lower, kFinite | kProbabilities,
              highest_density_interval(x.sorted(), p.first).lower),
    STATISTIC(hdi_upper, kFinite | kProbabilities,
              highest_density_interval(x.sorted(), p.first).upper),
    STATISTIC(start_effect, kEdges, x.extremes().effect(Edge::kStart)),
    STATISTIC(end_effect, kEdges, x.extremes().effect(Edge::kEnd)),
    STATISTIC(start_rarity, kEdges, x.extremes().rarity(Edge::kStart)),
    STATISTIC(end_rarity, kEdges, x.extremes().rarity(Edge::kEnd)),
    STATISTIC(lone_effect, kEdges, x.lone_effect()),
    STATISTIC(lone_rarity, kEdges,
              x.lone_effect() >= c.lone_floor ? x.extremes().lone_rarity() : 0),

    STATISTIC(rhat_inf, kVariation, x.rhat_inf()),
    STATISTIC(peak_chi_square, kVariation, x.peak_chi_square()),
    STATISTIC(peak_time, kVariation,
              x.peak_chi_square() < c.peak_floor || is_spoilt_by_start(x, c)
                  ? kNaN
                  : x.peak_within_time()),
    STATISTIC(ess_quantile, kVariation | kProbabilities, x.ess_quantile(p.first)),
    STATISTIC(mcse_quantile, kVariation | kProbabilities, x.mcse_quantile(p.first)),
    STATISTIC(ess_tail, kVariation | kProbabilities, x.ess_tail(p.first, p.second)),
    STATISTIC(ess_interval, kVariation | kProbabilities, x.ess_interval(p.first, p.second)),
    STATISTIC(pareto_both, kVariation, x.pareto_shape(Tail::kBoth, c.pareto_floor)),
    STATISTIC(pareto_left, kVariation, x.pareto_shape(Tail::kLeft, c.pareto_floor)),
    STATISTIC(pareto_right, kVariation, x.pareto_shape(Tail::kRight, c.pareto_floor)),

    STATISTIC(rhat_bulk, kRanks, x.rhat(View::kBulk)),
    STATISTIC(ess_bulk, kRanks, x.ess(View::kBulk).value),
    STATISTIC(time_bulk, kRanks, x.within_time(View::kBulk)),
    STATISTIC(step_time, kRanks, x.bulk_step_time()),
    STATISTIC(batch_mean, kRanks, x.batch_mean(p.repeat)),
    STATISTIC(start_chi_square, kRanks | kEdges, x.start_chi_square()),
    STATISTIC(ess_is_capped, kRanks, x.ess(View::kBulk).is_capped || x.ess(View::kRaw).is_capped),

    STATISTIC(rhat, kRanks, rank_rhat(x)),
    STATISTIC(rhat_folded, kRanks, x.rhat(View::kFolded)),
    STATISTIC(ess_folded, kRanks, x.ess(View::kFolded).value),
    STATISTIC(time_folded, kRanks,
              x.rhat(View::kFolded) < c.folded_floor || is_spoilt_by_start(x, c) ||
                      (0 < c.rhat_ceiling && c.rhat_ceiling < rank_rhat(x))
                  ? kNaN
                  : x.within_time(View::kFolded)),
};

const Statistic* find_statistic(const char* name) {
  for (const Statistic& statistic : kStatistics) {
    if (statistic.name[0] == name[0] && !std::strcmp(statistic.name, name)) return &statistic;
  }
  throw std::invalid_argument("unknown statistic");
}

void check_arguments(const Statistic& statistic, const Request& request) {
  const auto is_probability = [](double value) { return 0 <= value && value <= 1; };
  if (statistic.needs & kProbabilities &&
      !(is_probability(request.first) && is_probability(request.second))) {
    throw std::invalid_argument("probabilities must lie in [0, 1]");
  }
}

int unmet_needs(const Variable& x, const Criteria& criteria) {
  if (x.is_diagnosable()) return Extremes::has_edges(x.chains(), criteria) ? 0 : kEdges;
  return kEdges | kVariation | (x.range().is_finite ? 0 : kFinite) | (x.is_sortable() ? 0 : kNoNaN);
}

struct Step {
  const Statistic* statistic;
  size_t row;
  Asked asked;
};

// The requests, in the order of the table.
Buffer<Step> plan(const Request* requests, size_t count) {
  constexpr size_t kRows = sizeof kStatistics / sizeof *kStatistics;
  Buffer<Step> steps(2 * count);
  Step* asked = steps.data() + count;
  size_t places[kRows + 1] = {};
  for (size_t row = 0; row < count; ++row) {
    const bool is_repeat = row > 0 && requests[row].name == requests[row - 1].name;
    asked[row] = {is_repeat ? asked[row - 1].statistic : find_statistic(requests[row].name),
                  row,
                  {requests[row], is_repeat ? asked[row - 1].asked.repeat + 1 : 0}};
    check_arguments(*asked[row].statistic, requests[row]);
    ++places[asked[row].statistic - kStatistics + 1];
  }
  for (size_t i = 0; i < kRows; ++i) places[i + 1] += places[i];
  for (size_t row = 0; row < count; ++row) {
    steps[places[asked[row].statistic - kStatistics]++] = asked[row];
  }
  return steps;
}

}  // namespace

void compute_statistics(const DrawsView& view, const Request* requests, size_t request_count,
                        const Criteria& criteria, double* out, const Job& job) {
  if (criteria.few_values > kMostFewValues || !(criteria.stall_share <= 1)) {
    throw std::invalid_argument("criteria out of range");
  }
  const Buffer<Step> steps = plan(requests, request_count);
  int needs = 0;
  for (size_t i = 0; i < request_count; ++i) needs |= steps[i].statistic->needs;
  const ChainLayout halves = ChainLayout::halves(view.chains, view.draws);
  const NormalScores scores(needs & kScoreTable ? halves.count * halves.length : 0, view.variables,
                            job);

  for_each_variable(view, job, [&] {
    return [&, variable = Variable(view.chains, view.draws, scores, criteria)](
               size_t column, const double* draws) mutable {
      variable.reset(draws);
      const int unmet = unmet_needs(variable, criteria);
      for (size_t i = 0; i < request_count; ++i) {
        if (view.chains * view.draws > 100'000) checkpoint();
        const auto& [statistic, row, asked] = steps[i];
        out[row * view.variables + column] =
            statistic->needs & unmet ? kNaN : statistic->compute(variable, asked, criteria);
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
