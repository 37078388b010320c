// The mean and the squared deviations of a run of values.
#pragma once

#include "common/octet.hpp"

namespace mixwell::MIXWELL_ISA {

struct Moments {
  double count, mean, squares;

  Moments joined(const Moments& other) const {
    const double total = count + other.count, gap = other.mean - mean;
    const double shift = gap * (other.count / total);
    return {total, mean + shift, squares + other.squares + gap * shift * count};
  }
};

// Of (values - origin) * scale, where `scale` is a power of two (see Range::unit_scale). A constant
// run gets exact zeros, and a large offset costs no digits. Calls `visit(begin, deviations)` for
// each eight. Reads up to 7 doubles beyond the run.
template <class Visit>
inline Moments moments_of(const double* values, size_t count, double origin, double scale,
                          Visit visit) {
  const double first = values[0] * scale;
  const auto gaps = [=](size_t begin) { return load_octet(values + begin) * scale - first; };
  const double shift =
      sum_octets(count, [=](size_t begin, auto keep) { return keep(gaps(begin)); }) / count;
  const double squares = sum_octets(count, [=](size_t begin, auto keep) {
    const Octet deviations = keep(gaps(begin) - shift);
    visit(begin, deviations);
    return deviations * deviations;
  });
  return {static_cast<double>(count), (first - origin * scale) + shift, squares};
}

inline Moments moments_of(const double* values, size_t count, double origin, double scale) {
  return moments_of(values, count, origin, scale, [](size_t, const Octet&) {});
}

}  // namespace mixwell::MIXWELL_ISA
