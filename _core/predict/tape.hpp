// The value and gradient of a formula that is given as a list of steps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace mixwell {

// `a` and `b` are the values of two earlier steps, and `c` and `d` are the step's own numbers.
enum Operation : int32_t {
  kConstant,  // c
  kAffine,    // c a + d
  kAdd,       // a + c b
  kMultiply,
  kDivide,
  kPower,
  kLogAddExp,
  kLess,  // 1 if a < b, else 0
  kGate,  // b if a is not 0, else 0, even where b is undefined
  kExp,
  kLog,
  kLog1p,
  kSqrt,
  kSin,
  kAtan,
  kLogGamma,
  kLogNormalCdf,
  kOperations
};

constexpr size_t kTapeLanes = 8;  // points evaluated side by side

struct TapeView {
  const int32_t* links;   // (step, 3): the operation, a and b
  const double* numbers;  // (step, 2): c and d
  size_t inputs;          // the first steps, which take the coordinates of a point
  size_t output;
};

// points, gradients: (count, inputs). values: (count). scratch: (2, step, kTapeLanes).
MIXWELL_KERNEL(differentiate, TapeView tape, const double* points, size_t count, double* values,
               double* gradients, double* scratch)

}  // namespace mixwell
