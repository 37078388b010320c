#include "verdict/directions.hpp"

#include <cmath>

namespace mixwell::MIXWELL_ISA {
namespace {

// A direction that stands out is found in a few steps, and any other is as valid to test.
constexpr int kPowerSteps = 6;

struct Spread {
  double mean, variance;
};

Spread spread_of_half(const double* batches) {
  double mean = 0, squares = 0;
  for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) mean += batches[batch] / kBatchesPerHalf;
  for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) {
    squares += (batches[batch] - mean) * (batches[batch] - mean);
  }
  return {mean, squares / (kBatchesPerHalf - 1)};
}

}  // namespace

double contrast_t(const double* batches, const double* weights, size_t chains, size_t half) {
  double contrast = 0, own = 0, pooled = 0, norm = 0;
  for (size_t chain = 0; chain < chains; ++chain) {
    const Spread held_out = spread_of_half(batches + first_batch(chain, half));
    const Spread other = spread_of_half(batches + first_batch(chain, 1 - half));
    const double weight = weights[chain];
    contrast += weight * held_out.mean;
    own += weight * weight * held_out.variance;
    pooled += (held_out.variance + other.variance) / (2 * chains);
    norm += weight * weight;
  }
  // The pooled variance is steadier, but one outlier is only ever in its own chain's.
  const double variance = max(own, pooled * norm) / kBatchesPerHalf;
  return variance > 0 ? contrast / std::sqrt(variance) : 0;
}

const double* Directions::leading(const Rows& batch_means, size_t half, size_t pooled) {
  const size_t width = centred_.pitch(), count = chains_ * kBatchesPerHalf / pooled;
  double *direction = found_[half], *centre = found_[2];
  found_.clear(2);
  for (size_t row = 0; row < count; ++row) {
    const size_t chain = row * pooled / kBatchesPerHalf, skipped = row * pooled % kBatchesPerHalf;
    centred_.clear(row);
    for (size_t batch = 0; batch < pooled; ++batch) {
      const double* means = batch_means[first_batch(chain, half) + skipped + batch];
      add_multiple(centred_[row], 1.0 / pooled, means, width);
    }
    add_multiple(centre, 1.0 / count, centred_[row], width);
  }
  // Starting from the longest row makes the result independent of any order.
  size_t longest = 0;
  for (size_t row = 0; row < count; ++row) {
    add_multiple(centred_[row], -1, centre, width);
    weights_[row] = dot(centred_[row], centred_[row], width);
    if (weights_[row] > weights_[longest]) longest = row;
  }
  for (size_t row = 0; row < count; ++row) weights_[row] = row == longest;
  for (int step = 0; step < kPowerSteps; ++step) {
    found_.clear(half);
    for (size_t row = 0; row < count; ++row) {
      add_multiple(direction, weights_[row], centred_[row], width);
    }
    const double length = std::sqrt(dot(direction, direction, width));
    const double scale = length > 0 ? 1 / length : 0;
    for (size_t at = 0; at < width; ++at) direction[at] *= scale;
    for (size_t row = 0; row < count; ++row) weights_[row] = dot(centred_[row], direction, width);
  }
  return direction;
}

const double* Directions::project(const Rows& batch_means, size_t half) {
  for (size_t row = 0; row < batch_means.count(); ++row) {
    projected_[row] = dot(batch_means[row], found_[half], found_.pitch());
  }
  return projected_.data();
}

double Directions::shift_t(const Rows& batch_means) {
  double total = 0;
  for (size_t half = 0; half < 2; ++half) {
    leading(batch_means, half, kBatchesPerHalf);
    total += contrast_t(project(batch_means, half), weights_.data(), chains_, 1 - half);
  }
  return total / 2;
}

const double* Directions::agreed() {
  const size_t width = found_.pitch();
  found_.clear(2);
  add_multiple(found_[2], 0.5, found_[0], width);
  add_multiple(found_[2], dot(found_[0], found_[1], width) < 0 ? -0.5 : 0.5, found_[1], width);
  return found_[2];
}

void spread_shift(const DrawsView& view, const Fits& fits, double* out, double* loadings,
                  const Job& job) {
  parallel(job, fits.count, view.chains * view.draws * fits.width, [&](WorkQueue& queue) {
    Rows batch_means(view.chains * kBatchesPerChain, fits.width);
    Directions directions(view.chains, fits.width);
    for (size_t fit; queue.next(fit);) {
      batch_means.read(view, fits.columns + fit * fits.width, fits.width);
      // A variable that differs only in the middle draw of odd chains has no scores.
      for (size_t at = 0; at < fits.width; ++at) {
        if (!__builtin_isnan(batch_means[0][at])) continue;
        for (size_t row = 0; row < batch_means.count(); ++row) batch_means[row][at] = 0;
      }
      out[fit] = directions.shift_t(batch_means);
      std::memcpy(loadings + fit * fits.width, directions.agreed(), fits.width * sizeof(double));
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
