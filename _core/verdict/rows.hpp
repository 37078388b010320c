// A matrix whose rows are whole vectors, and the little algebra that tests of combinations need.
#pragma once

#include <cmath>

#include "common/buffer.hpp"
#include "common/octet.hpp"
#include "runtime/draws_view.hpp"

namespace mixwell::MIXWELL_ISA {

// Columns beyond the width are zero.
class Rows {
 public:
  Rows(size_t count, size_t width)
      : count_(count), pitch_(round_up(width, kOctet)), values_(count * pitch_) {}

  size_t count() const { return count_; }
  size_t pitch() const { return pitch_; }
  double* operator[](size_t row) { return &values_[row * pitch_]; }
  const double* operator[](size_t row) const { return &values_[row * pitch_]; }
  void clear(size_t row) { std::memset((*this)[row], 0, pitch_ * sizeof(double)); }
  void clear() { std::memset(values_.data(), 0, count_ * pitch_ * sizeof(double)); }

  // One row for each draw of each chain. A column of -1 gives zeros.
  void read(const DrawsView& view, const int64_t* columns, size_t width) {
    view.is_float32 ? read_as<float>(view, columns, width) : read_as<double>(view, columns, width);
  }

 private:
  template <class Value>
  void read_as(const DrawsView& view, const int64_t* columns, size_t width) {
    typedef Value Four __attribute__((vector_size(kLanes * sizeof(Value))));
    constexpr ptrdiff_t kPrefetchDraws = 8;
    // Four columns that lie side by side in memory are moved together.
    Buffer<uint8_t> runs(width);
    for (size_t at = 0; at < width; ++at) {
      bool is_run = view.variable_stride == sizeof(Value) && at + kLanes <= width;
      for (size_t i = 0; is_run && i < kLanes; ++i) {
        is_run = columns[at] >= 0 && columns[at + i] == columns[at] + static_cast<int64_t>(i);
      }
      runs[at] = is_run ? kLanes : 1;
    }
    double* row = values_.data();
    for (ptrdiff_t chain = 0; chain < static_cast<ptrdiff_t>(view.chains); ++chain) {
      for (ptrdiff_t draw = 0; draw < static_cast<ptrdiff_t>(view.draws); ++draw, row += pitch_) {
        const char* source = view.data + chain * view.chain_stride + draw * view.draw_stride;
        for (size_t at = 0; at < width; at += runs[at]) {
          const char* first = source + max<int64_t>(columns[at], 0) * view.variable_stride;
          prefetch(first, kPrefetchDraws * view.draw_stride);
          if (runs[at] == 1) {
            row[at] = columns[at] < 0 ? 0 : load<Value>(first);
          } else {
            const Four values = load<Four>(first);
            for (size_t i = 0; i < kLanes; ++i) row[at + i] = values[i];
          }
        }
      }
    }
  }

  size_t count_, pitch_;
  Buffer<double> values_;
};

// These work on whole Octets, so they reach up to seven places beyond `count`.
inline double dot(const double* left, const double* right, size_t count) {
  Octet total{};
  for (size_t at = 0; at < count; at += kOctet) {
    total = total + load_octet(left + at) * load_octet(right + at);
  }
  return sum_lanes(total);
}

inline void add_multiple(double* target, double factor, const double* source, size_t count) {
  for (size_t at = 0; at < count; at += kOctet) {
    store_octet(target + at, load_octet(target + at) + load_octet(source + at) * factor);
  }
}

enum class Triangle { kLower, kBoth };

// out[i][j] becomes the mean of left[i] * right[j] over `count` rows from `first` on. It works in
// tiles of eight vectors, so `out` needs a row for each column of the pitch.
inline void mean_products(const Rows& left, const Rows& right, size_t width, size_t first,
                          size_t count, Triangle wanted, Rows& out) {
  constexpr size_t kRows = kDoublesPerVector;
  for (size_t i = 0; i < width; i += kRows) {
    for (size_t j = 0; j < (wanted == Triangle::kLower ? i + 1 : width); j += kOctet) {
      Octet sums[kRows] = {};
      for (size_t row = first; row < first + count; ++row) {
        const double* own = left[row] + i;
        const Octet others = load_octet(right[row] + j);
#pragma GCC unroll 8
        for (size_t k = 0; k < kRows; ++k) sums[k] = sums[k] + others * own[k];
      }
#pragma GCC unroll 8
      for (size_t k = 0; k < kRows; ++k) store_octet(out[i + k] + j, sums[k] * (1.0 / count));
    }
  }
}

// Turns the lower triangle of a covariance into the lower triangle L for which L'L is that
// covariance, with `ridge` added to its diagonal. Unlike the usual LL', that takes only sums of
// rows.
inline void factorise(Rows& matrix, size_t width, double ridge) {
  for (size_t i = width; i-- > 0;) {
    double* row = matrix[i];
    for (size_t k = i + 1; k < width; ++k) add_multiple(row, -matrix[k][i], matrix[k], i + 1);
    const double diagonal = std::sqrt(max(row[i], 0.0) + ridge), scale = 1 / diagonal;
    for (size_t j = 0; j < matrix.pitch(); ++j) row[j] = j < i ? row[j] * scale : 0;
    row[i] = diagonal;
  }
}

// Inverts a lower triangle. `inverse` must be another matrix.
inline void invert(const Rows& lower, size_t width, Rows& inverse) {
  for (size_t i = 0; i < width; ++i) {
    double* row = inverse[i];
    inverse.clear(i);
    for (size_t j = 0; j < i; ++j) add_multiple(row, -lower[i][j], inverse[j], j + 1);
    row[i] = 1;
    const double scale = 1 / lower[i][i];
    for (size_t j = 0; j <= i; ++j) row[j] *= scale;
  }
}

}  // namespace mixwell::MIXWELL_ISA
