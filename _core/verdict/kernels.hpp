// The verdict's figures that concern many variables at once, as the bindings call them.
// Arrays are C-ordered and owned by the caller.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// Each chain gives five batches from its start and five from its end. A gap of one batch or more
// between them makes the halves nearly independent, so that one can test what the other suggests.
constexpr size_t kBatchesPerHalf = 5, kBatchesPerChain = 2 * kBatchesPerHalf;

// Which variables of a view form each fit: (fit, width) positions, or -1 for none.
struct Fits {
  const int64_t* columns;
  size_t count, width;
};

struct JointFigures {
  // The correlation between the directions of different chains' steps, and its t statistic.
  double lockstep, lockstep_t;
  // The ESS of the slowest linear combination.
  double slow_ess;
  // For the combination, and for the correlation, in which the chains differ most.
  double shift_t, correlation_t;
  // That correlation's places among the columns, its odd chain, and its value there and elsewhere.
  double first, second, chain, own, others;
};

// From tuning.py. With more than `few_chains`, only neighbours are compared.
struct Lockstep {
  size_t few_chains, least_moves;
};

// out: (fit). loadings: (fit, 2, width), of the slow and of the shifted combination. All but the
// lockstep figures are NaN unless `has_batches`.
MIXWELL_WIDE_KERNEL(joint_figures, const DrawsView& view, const Fits& fits, bool has_batches,
                    const Lockstep& lockstep, JointFigures* out, double* loadings, const Job& job)

// The view's draws are batch means. out: (fit), the t statistic of the sum of variables in which
// the chains differ most. loadings: (fit, width).
MIXWELL_WIDE_KERNEL(spread_shift, const DrawsView& view, const Fits& fits, double* out,
                    double* loadings, const Job& job)

// Where a variable's draws mostly lie.
struct Bulk {
  double low, high;
};

struct Echo {
  // How far one lag's autocorrelation stands above that of every shorter lag, at the most.
  double rise, lag;
};

// The view has one chain. Each fit's variables are clipped to `bulks` (fit, width), and pooled.
// A lag is measured only if the chain holds `rounds` of it. out: (fit).
MIXWELL_WIDE_KERNEL(echoes, const DrawsView& view, const Fits& fits, const Bulk* bulks,
                    size_t rounds, Echo* out, const Job& job)

// The view has one chain, and each of its variables is one chain's energies. out: (variable).
MIXWELL_KERNEL(ebfmi, const DrawsView& energy, double* out, const Job& job)

// Both arrays are (fit, count). out: (fit), the mean acceptance among the `lowest` draws by energy,
// over that among all. It is NaN unless every energy is finite.
MIXWELL_KERNEL(low_energy_acceptance, const double* energy, const double* accepted, size_t fits,
               size_t count, size_t lowest, double* out)

}  // namespace mixwell
