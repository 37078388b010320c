// The value and gradient of a formula that is given as a list of steps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace mixwell {

// `a` and `b` are the values of two earlier steps, and `c` and `d` are the step's own numbers.
enum Operation : int32_t {
  // A plan merges these into sums of terms.
  kConstant,  // c
  kAffine,    // c a + d
  kAdd,       // a + c b
  kMultiply,
  // Functions of a and b.
  kPower,
  kLogAddExp,
  kLogBeta,
  kLess,  // 1 if a < b, else 0
  kLessEqual,
  kGate,  // b if a is not 0, else 0, even where b is undefined
  // Functions of a.
  kRequire,  // 0 if a is not 0, else NaN
  kInverse,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kLog1mExp,
  kSqrt,
  kSin,
  kCos,
  kTanh,
  kAtan,
  kLogGamma,
  kLogNormalCdf,
  kOperations
};

constexpr size_t kTapeLanes = 16;  // points evaluated side by side
constexpr int32_t kNoLink = -1;

// The weight times the value in slot `a`, and times that in slot `b` unless it is kNoLink.
struct Term {
  double weight;
  int32_t a, b;
};

// Either a function of the slots `a` and `b`, or, as kAdd, `constant` plus the terms [a, b).
struct Node {
  double constant;
  int32_t operation, a, b;
};

// The formula is a sum of branches that grow from one trunk. Each branch is differentiated as soon
// as it is evaluated, so they all take the same few slots, which stay in the fastest cache.
//
// The slots hold the inputs, the number 1, the trunk's nodes, and the nodes of one branch.
struct PlanView {
  const Node* nodes;  // the trunk, then each branch, which ends with its sum
  const Term* terms;
  const int32_t* branch_starts;  // among the nodes, and then their end
  size_t inputs, branches, slots;
};

// points, gradients: (count, inputs). values: (count). scratch: (4 * slots + 1, kTapeLanes).
MIXWELL_KERNEL(differentiate, PlanView plan, const double* points, size_t count, double* values,
               double* gradients, double* scratch)

}  // namespace mixwell
