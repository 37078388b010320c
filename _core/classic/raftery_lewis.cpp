// The two-state Markov chain of Raftery and Lewis (1992).
#include "classic/kernels.hpp"
#include "common/gather.hpp"
#include "common/sort.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Counts of consecutive values of a thinned indicator. The earliest value is the highest bit.
struct Transitions {
  double triples[8], pairs[4];
  size_t length;
};

Transitions count_transitions(const double* chain, size_t draws, double cut, size_t thin) {
  // Runs of zeros hit one counter, so neighbouring draws get separate tables.
  uint32_t counts[4][8] = {};
  const unsigned first_pair = 2 * (chain[0] <= cut) + (chain[thin] <= cut);
  size_t length = 2;
  for (size_t t = 2 * thin, recent = first_pair; t < draws; t += thin, ++length) {
    recent = 2 * recent + (chain[t] <= cut);
    ++counts[length % 4][recent % 8];
  }
  Transitions result{{}, {}, length};
  result.pairs[first_pair] = 1;
  for (size_t triple = 0; triple < 8; ++triple) {
    for (const auto& table : counts) result.triples[triple] += table[triple];
    result.pairs[triple % 4] += result.triples[triple];
  }
  return result;
}

// Whether BIC prefers a chain of first order to one of second order.
bool is_markov(const Transitions& transitions) {
  const double* n = transitions.triples;
  double deviance = 0;
  for (size_t triple = 0; triple < 8; ++triple) {
    if (n[triple] == 0) continue;
    const double any_last = n[triple] + n[triple ^ 1], any_first = n[triple] + n[triple ^ 4];
    const double any_ends = any_last + n[triple ^ 4] + n[triple ^ 5];
    deviance += 2 * n[triple] * std::log(n[triple] * any_ends / (any_last * any_first));
  }
  return deviance < 2 * std::log(transitions.length - 2.0);
}

void fit_two_states(const double* chain, size_t draws, double cut, double* result) {
  for (size_t thin = 1; 3 * thin < draws; ++thin) {
    const Transitions transitions = count_transitions(chain, draws, cut, thin);
    if (!is_markov(transitions)) continue;
    const double* pairs = transitions.pairs;
    result[0] = thin;
    result[1] = pairs[0b01] / (pairs[0b00] + pairs[0b01]);
    result[2] = pairs[0b10] / (pairs[0b10] + pairs[0b11]);
    return;
  }
}

}  // namespace

void raftery_lewis(const DrawsView& view, double probability, double* out, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&, sorter = Sorter()](size_t variable, const double* draws) mutable {
      for (size_t chain = 0; chain < view.chains; ++chain, draws += view.draws) {
        double* result = out + (variable * view.chains + chain) * 3;
        result[0] = result[1] = result[2] = kNaN;
        const Range range = range_of(draws, view.draws);
        if (!range.is_finite) continue;
        const double cut = quantile(sorter.sort(draws, view.draws, range), probability);
        if (cut < range.high) fit_two_states(draws, view.draws, cut, result);
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
