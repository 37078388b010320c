// Draws compared with the gradient of their target's log density. Both views have one shape.
#pragma once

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

// out: for each draw, the inverse multiquadric's Stein kernel with itself, plus twice its sum over
// all earlier draws.
MIXWELL_WIDE_KERNEL(stein_kernel_sums, const DrawsView& draws, const DrawsView& gradients,
                    double scale, double* out, const Job& job)

}  // namespace mixwell
