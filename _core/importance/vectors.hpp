// Exponentials and sums of whole arrays. Results are the same at every vector width.
#pragma once

#include "common/exp_log.hpp"
#include "common/octet.hpp"

namespace mixwell::MIXWELL_ISA {

// Calls `write(i, map(vector))` for the vector at each i, so the arrays need room for one more.
// A long calculation keeps the processor busy only if it has several vectors to work on.
template <class Map, class Write>
[[gnu::always_inline]] inline void map_vectors(const double* values, size_t count, Map map,
                                               Write write) {
  constexpr size_t kWidth = kDoublesPerVector, kParts = 4;
  size_t i = 0;
  for (; i + kParts * kWidth <= count; i += kParts * kWidth) {
    Doubles results[kParts];
#pragma GCC unroll 4
    for (size_t part = 0; part < kParts; ++part) {
      results[part] = map(load<Doubles>(values + i + part * kWidth));
    }
#pragma GCC unroll 4
    for (size_t part = 0; part < kParts; ++part) write(i + part * kWidth, results[part]);
  }
  for (; i < count; i += kWidth) write(i, map(load<Doubles>(values + i)));
}

template <class Map>
void map_values(const double* values, size_t count, double* out, Map map) {
  map_vectors(values, count, map, [=](size_t i, Doubles result) { store(out + i, result); });
}

// `term` maps an Octet. Reads up to 7 doubles beyond the values.
template <class Term>
double sum_terms(const double* values, size_t count, Term term) {
  return sum_octets(count, [=](size_t i, auto keep) { return keep(term(load_octet(values + i))); });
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
