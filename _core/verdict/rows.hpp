// A matrix whose rows are whole vectors, and the little algebra that the joint figures need.
#pragma once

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
    double* row = values_.data();
    for (ptrdiff_t chain = 0; chain < static_cast<ptrdiff_t>(view.chains); ++chain) {
      for (ptrdiff_t draw = 0; draw < static_cast<ptrdiff_t>(view.draws); ++draw, row += pitch_) {
        const char* source = view.data + chain * view.chain_stride + draw * view.draw_stride;
        for (size_t at = 0; at < width; ++at) {
          const ptrdiff_t offset = columns[at] * view.variable_stride;
          prefetch(source, offset + 2 * view.draw_stride);
          row[at] = columns[at] < 0 ? 0 : load<Value>(source + offset);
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

}  // namespace mixwell::MIXWELL_ISA
