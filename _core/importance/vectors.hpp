// Exponentials and sums of whole arrays. Results are the same at every vector width.
#pragma once

#include "common/exp_log.hpp"

namespace mixwell::MIXWELL_ISA {

// Reads and writes whole vectors, so both arrays need room for one more.
template <class Map>
void map_values(const double* values, size_t count, double* out, Map map) {
  for (size_t i = 0; i < count; i += kDoublesPerVector) {
    store(out + i, map(load<Doubles>(values + i)));
  }
}

// `term` maps a Quad or a double.
template <class Term>
double sum_terms(const double* values, size_t count, Term term) {
  Quad sums[4] = {};
  size_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    for (size_t part = 0; part < 4; ++part) {
      sums[part] += term(load_quad(values + i + part * kLanes));
    }
  }
  double total = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; ++i) total += term(values[i]);
  return total;
}

inline double sum_of(const double* values, size_t count) {
  return sum_terms(values, count, [](auto x) { return x; });
}

inline double sum_of_squares(const double* values, size_t count) {
  return sum_terms(values, count, [](auto x) { return x * x; });
}

// Writes exp(value - peak).
inline const double* exponentiate(const double* values, size_t count, double peak, double* out) {
  map_values(values, count, out, [=](Doubles x) { return exp_of(x - peak); });
  return out;
}

}  // namespace mixwell::MIXWELL_ISA
