// Draws compared with the gradient of their target's log density. Both views have one shape.
#pragma once

#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/draws_view.hpp"
#include "runtime/parallel.hpp"

namespace mixwell {

// With g the gradient, the target gives the location series, g / sd(g), a mean of 0, and the
// spread series, -(x - mean(x)) g, a mean of 1. Each pair below has them in that order.
enum SteinFigure {
  kSeriesMean = 0,
  kSeriesError = 2,
  // The skewness of the mean, not of one term.
  kSeriesSkewness = 4,
  // The degrees of freedom of the error.
  kSeriesDegrees = 6,
  // The shares of the draws within `edge_width` sds of the lowest, and of the highest.
  kEdgeShare = 8,
  // How many sds the lowest and the highest lie from the mean.
  kEdgeDistance = 10,
  kDrawsMean = 12,
  kDrawsSd,
  kGradientSd,
  kIsWhole,
};
constexpr size_t kSteinFigures = kIsWhole + 1;

// out: (figure, variable). Errors come from the means of `batches` stretches of the chains.
MIXWELL_KERNEL(stein_moments, const DrawsView& draws, const DrawsView& gradients, size_t batches,
               double edge_width, double* out, const Job& job)

// A few of a view's variables, each with its mean and sd, and the constants of their tests.
struct SteinSample {
  const int64_t* columns;
  const double *centres, *sds;
  size_t width;
  // -1 if the gradients are those of minus the log density.
  double sign;
  size_t batches;
  double edge_width, ridge;
};

enum SteinCombination { kWidest, kNarrowest, kMostShifted, kCombinations };

// Every variable has a series of each of the first three kinds, and all share one of the last.
// The scale of a funnel is skewed, and also changes the spread of the other variables. Each of
// these alone is a weak sign, so the third series adds them up.
enum SteinShape { kSkew, kTails, kFunnel, kJointTails };

// combinations: (figure, combination). loadings: (combination, variable), zeroed by the caller, get
// the sizes of the weights. shapes: null, or (figure, series) with the location's figures alone.
MIXWELL_KERNEL(stein_sample, const DrawsView& draws, const DrawsView& gradients,
               const SteinSample& sample, double* combinations, double* loadings, double* shapes)

// out: for each draw, the inverse multiquadric's Stein kernel with itself, plus twice its sum over
// all earlier draws.
MIXWELL_WIDE_KERNEL(stein_kernel_sums, const DrawsView& draws, const DrawsView& gradients,
                    double scale, double* out, const Job& job)

}  // namespace mixwell
