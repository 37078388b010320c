// Turns a tape, which has a step for every sum and product, into the far shorter plan that runs.
#pragma once

#include <vector>

#include "predict/tape.hpp"

namespace mixwell {

struct TapeView {
  const int32_t* links;   // (step, 3): the operation, a and b
  const double* numbers;  // (step, 2): c and d
  size_t inputs;          // the first steps, which take the coordinates of a point
  size_t output;
};

struct Plan {
  std::vector<Node> nodes;
  std::vector<Term> terms;
  std::vector<int32_t> branch_starts;
  size_t inputs = 0, slots = 0;
  size_t steps_used = 0;

  PlanView view() const {
    return {nodes.data(), terms.data(), branch_starts.data(), inputs, branch_starts.size() - 1,
            slots};
  }
  // The work of differentiating at kTapeLanes points, in units of about a nanosecond.
  double cost() const;
};

// Throws std::invalid_argument if a step is unknown, or links to a step that is not before it.
Plan plan_of(TapeView tape);

}  // namespace mixwell
