// Running moments in fixed memory. Draws go in one at a time, so chunking cannot change a bit.
#include <cmath>

#include "common/simd.hpp"
#include "monitor/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

using namespace monitor;

// The rows that a stripe of variables touches often fit in the first-level cache.
constexpr size_t kStripe = 256;

// Some adjacent variables of one chain. A fixed `kWidth` spares narrow stripes the loops.
template <size_t kWidth>
class Stripe {
 public:
  Stripe(double* state, size_t pitch, size_t width, uint64_t seen)
      : state_(state), pitch_(pitch), width_(width), seen_(seen) {
    while ((kSegments << segment_bits_) < seen) ++segment_bits_;
  }

  template <class Real>
  void add(const char* draw, ptrdiff_t stride) {
    double values[kWidth ? kWidth : kStripe];
    for (ptrdiff_t i = 0; i < static_cast<ptrdiff_t>(width()); ++i) {
      values[i] = load<Real>(draw + i * stride);
    }
    double *origin = row(kOrigin), *travel = row(kTravel);
    if (seen_ == 0) std::memcpy(origin, values, width() * sizeof(double));
    for (size_t i = 0; i < width(); ++i) travel[i] += std::fabs(values[i] -= origin[i]);
    add_to_segment(values);
    add_to_levels(values);
    ++seen_;
  }

 private:
  size_t width() const { return kWidth ? kWidth : width_; }
  double* row(size_t index) const { return state_ + index * pitch_; }

  // Welford's update, for the `count`th value.
  void update(const double* __restrict values, int64_t count, double* __restrict means,
              double* __restrict squares) const {
    const double share = 1.0 / count;
    for (size_t i = 0; i < width(); ++i) {
      const double gap = values[i] - means[i];
      means[i] += gap * share;
      squares[i] += gap * gap * (1 - share);
    }
  }

  void add_to_segment(const double* values) {
    if (seen_ == kSegments << segment_bits_) join_segments();
    const size_t segment = seen_ >> segment_bits_;
    const uint64_t count = seen_ - (segment << segment_bits_) + 1;
    update(values, count, row(kSegmentMeans + segment), row(kSegmentSquares + segment));
  }

  void join_segments() {
    const double size = uint64_t{1} << segment_bits_++;
    for (size_t segment = 0; segment < kSegments; ++segment) {
      double *means = row(kSegmentMeans + segment), *squares = row(kSegmentSquares + segment);
      double* joint_means = row(kSegmentMeans + segment / 2);
      double* joint_squares = row(kSegmentSquares + segment / 2);
      for (size_t i = 0; i < width(); ++i) {
        const double mean = means[i], square = squares[i];
        means[i] = squares[i] = 0;
        const double gap = mean - joint_means[i];
        joint_means[i] += segment % 2 ? gap / 2 : gap;
        joint_squares[i] += segment % 2 ? square + gap * gap * size / 2 : square;
      }
    }
  }

  void add_to_levels(double* values) {
    for (uint64_t level = 0, count = seen_ + 1; level < kLevels; ++level, count /= 2) {
      update(values, count, row(kLevelMeans + level), row(kLevelSquares + level));
      double* waiting = row(kWaiting + level);
      if (count % 2) {
        std::memcpy(waiting, values, width() * sizeof(double));
        return;
      }
      for (size_t i = 0; i < width(); ++i) values[i] = (waiting[i] + values[i]) / 2;
    }
  }

  double* const state_;
  const size_t pitch_, width_;
  uint64_t seen_;
  int segment_bits_ = 0;
};

template <size_t kWidth>
void update_stripe(const DrawsView& view, const State& state, ptrdiff_t chain, ptrdiff_t first,
                   size_t width) {
  Stripe<kWidth> stripe(state.values + chain * kRows * state.variables + first, state.variables,
                        width, state.draws[chain]);
  const char* draw = view.data + chain * view.chain_stride + first * view.variable_stride;
  for (size_t t = 0; t < view.draws; ++t, draw += view.draw_stride) {
    if (view.is_float32) {
      stripe.template add<float>(draw, view.variable_stride);
    } else {
      stripe.template add<double>(draw, view.variable_stride);
    }
  }
}

}  // namespace

void monitor_update(const DrawsView& view, const State& state, const Job& job) {
  const size_t stripes = divide_up(view.variables, kStripe);
  const size_t steps = view.draws * min(view.variables, kStripe);
  parallel(job, view.chains * stripes, steps, [&](WorkQueue& queue) {
    for (size_t item; queue.next(item);) {
      const size_t first = item % stripes * kStripe, width = min(kStripe, view.variables - first);
      (width == 1 ? update_stripe<1> : update_stripe<0>)(view, state, item / stripes, first, width);
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
