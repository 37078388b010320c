// The Stein kernel of the inverse multiquadric, over all pairs of draws (Gorham and Mackey 2017).
#include "common/buffer.hpp"
#include "common/octet.hpp"
#include "multivariate/stein.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Draws that meet a panel together, so that each value loaded from it is used several times.
constexpr size_t kRows = kDoublesPerVector == 8 ? 4 : 2;

// Eight draws lie side by side in a panel: (panel, variable, draw or gradient, lane).
class Panels {
 public:
  Panels(const DrawsView& draws, const DrawsView& gradients)
      : stride_(2 * kOctet * draws.variables),
        values_(divide_up(draws.chains * draws.draws, kOctet) * stride_) {
    fill(draws, 0);
    fill(gradients, kOctet);
  }

  const double* panel(size_t index) const { return values_.data() + index * stride_; }

 private:
  void fill(const DrawsView& view, size_t offset) {
    for (size_t row = 0; row < view.chains * view.draws; ++row) {
      const char* source = view.data +
                           static_cast<ptrdiff_t>(row / view.draws) * view.chain_stride +
                           static_cast<ptrdiff_t>(row % view.draws) * view.draw_stride;
      double* target = values_.data() + row / kOctet * stride_ + row % kOctet + offset;
      for (size_t i = 0; i < view.variables; ++i, source += view.variable_stride) {
        target[2 * kOctet * i] = view.is_float32 ? load<float>(source) : load<double>(source);
      }
    }
  }

  size_t stride_;
  Buffer<double> values_;
};

// The kernel between `kRows` draws, from `rows` on, and one vector of draws, from `columns` on.
[[gnu::always_inline]] inline void kernels(const double* rows, const double* columns,
                                           size_t variables, double precision, Doubles* out) {
  Doubles distance[kRows] = {}, drift[kRows] = {}, alignment[kRows] = {};
  for (size_t at = 0; at < 2 * kOctet * variables; at += 2 * kOctet) {
    const Doubles x = load<Doubles>(columns + at), g = load<Doubles>(columns + at + kOctet);
#pragma GCC unroll 4
    for (size_t row = 0; row < kRows; ++row) {
      const Doubles gap = x - rows[at + row];
      const double other = rows[at + kOctet + row];
      distance[row] += gap * gap;
      drift[row] += gap * (g - other);
      alignment[row] += g * other;
    }
  }
  for (size_t row = 0; row < kRows; ++row) {
    const Doubles scaled = distance[row] * precision, inverse = 1 / (1 + scaled);
    Doubles root;
    for (size_t lane = 0; lane < kDoublesPerVector; ++lane) {
      root[lane] = __builtin_sqrt(inverse[lane]);
    }
    const Doubles curvature = static_cast<double>(variables) - 3 * scaled * inverse;
    out[row] = root * (alignment[row] + precision * inverse * (drift[row] + curvature));
  }
}

}  // namespace

void stein_kernel_sums(const DrawsView& draws, const DrawsView& gradients, double scale,
                       double* out, const Job& job) {
  const size_t count = draws.chains * draws.draws, panel_count = divide_up(count, kOctet);
  const double precision = 1 / (scale * scale);
  const Panels panels(draws, gradients);
  parallel(job, panel_count, count * draws.variables, [&](WorkQueue& queue) {
    for (size_t item; queue.next(item);) {
      // Later panels have more before them, so they are handed out first.
      const size_t own = panel_count - 1 - item;
      Octet sums[kOctet] = {};
      for (size_t other = 0; other <= own; ++other) {
        if (other % 64 == 63) checkpoint();
        for (size_t first = 0; first < kOctet; first += kRows) {
          for (size_t part = 0; part < Octet::kParts; ++part) {
            Doubles found[kRows];
            kernels(panels.panel(own) + first, panels.panel(other) + part * kDoublesPerVector,
                    draws.variables, precision, found);
            const Doubles lanes = lane_numbers() + static_cast<double>(part * kDoublesPerVector);
            for (size_t row = 0; row < kRows; ++row) {
              const double itself = other < own ? kOctet : first + row;
              const Doubles once = lanes == itself ? found[row] : Doubles{};
              sums[first + row].parts[part] += lanes < itself ? 2 * found[row] : once;
            }
          }
        }
      }
      for (size_t row = own * kOctet; row < min(count, (own + 1) * kOctet); ++row) {
        out[row] = sum_lanes(sums[row % kOctet]);
      }
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
