#include "predict/tape.hpp"

#include "predict/functions.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

namespace f = with_slopes;
using f::kZero;

constexpr size_t kParts = kTapeLanes / kDoublesPerVector;

struct Lanes {
  Doubles parts[kParts];
};

struct Slot {
  Lanes value, adjoint;
};

struct Slopes {
  Lanes by_a, by_b;
};

template <class Visit>
[[gnu::always_inline]] inline void for_each_part(Visit visit) {
#pragma GCC unroll 8
  for (size_t part = 0; part < kParts; ++part) visit(part);
}

// A node that the output does not use passes nothing back, even if its slopes are undefined.
[[gnu::always_inline]] inline void pass_back(const Lanes& adjoint, double weight,
                                             const Lanes& slope, Lanes& target) {
  for_each_part([&](size_t k) {
    const Doubles change = adjoint.parts[k] * weight * slope.parts[k];
    target.parts[k] += adjoint.parts[k] == 0 ? kZero : change;
  });
}

void apply(int32_t operation, const Lanes& first, const Lanes& second, Lanes& value,
           Slopes& slopes) {
  const auto by = [&](auto rule) {
#pragma GCC unroll 4
    for (size_t k = 0; k < kParts; ++k) {
      const f::Result result = rule(first.parts[k], second.parts[k]);
      value.parts[k] = result.value;
      slopes.by_a.parts[k] = result.by_a, slopes.by_b.parts[k] = result.by_b;
    }
  };
  // In each rule, `v` is the value.
#define RULE(name, formula, ...)                          \
  case name:                                              \
    return by([](Doubles a, [[maybe_unused]] Doubles b) { \
      const Doubles v = formula;                          \
      return f::Result{v, __VA_ARGS__};                   \
    })
#define LIBRARY(function) f::each_lane(a, [](double x) { return std::function(x); })
  switch (operation) {
    RULE(kLess, a < b ? kZero + 1 : kZero, kZero);
    RULE(kLessEqual, a <= b ? kZero + 1 : kZero, kZero);
    RULE(kGate, a != 0 ? b : kZero, kZero, a != 0 ? kZero + 1 : kZero);
    RULE(kRequire, a != 0 ? kZero : kZero + kNaN, kZero);
    RULE(kInverse, 1 / a, -v * v);
    RULE(kExp, f::exp(a), v);
    RULE(kExpm1, f::expm1(a), f::exp(a));
    RULE(kLog, f::log(a), 1 / a);
    RULE(kLog1p, f::log1p(a), 1 / (1 + a));
    RULE(kSqrt, LIBRARY(sqrt), a == 0 ? kZero : 0.5 / v);
    RULE(kSin, LIBRARY(sin), LIBRARY(cos));
    RULE(kCos, LIBRARY(cos), -LIBRARY(sin));
    RULE(kTanh, LIBRARY(tanh), 1 - v * v);
    RULE(kAtan, LIBRARY(atan), 1 / (1 + a * a));
    case kPower:
      return by([](Doubles a, Doubles b) { return f::power(a, b); });
    case kLogAddExp:
      return by([](Doubles a, Doubles b) { return f::log_add_exp(a, b); });
    case kLogBeta:
      return by([](Doubles a, Doubles b) { return f::log_beta(a, b); });
    case kLog1mExp:
      return by([](Doubles a, Doubles) { return f::log1m_exp(a); });
    case kLogGamma:
      return by([](Doubles a, Doubles) { return f::log_gamma(a); });
    case kLogNormalCdf:
      return by([](Doubles a, Doubles) { return f::log_normal_cdf(a); });
  }
#undef LIBRARY
#undef RULE
}

// The trunk or a branch. Node i has the slot `own[i]`, and each function takes the next `slopes`.
struct Stretch {
  const Node* nodes;
  size_t count;
  Slot* own;
};

// Returns the end of the slopes that it wrote.
Slopes* forward(Stretch stretch, const Term* terms, const Slot* slots, Slopes* slopes) {
  for (size_t i = 0; i < stretch.count; ++i) {
    const Node node = stretch.nodes[i];
    Slot& own = stretch.own[i];
    for_each_part([&](size_t k) { own.adjoint.parts[k] = kZero; });
    if (node.operation != kAdd) {
      apply(node.operation, slots[node.a].value, slots[node.b].value, own.value, *slopes++);
      continue;
    }
    Lanes sum;
    for_each_part([&](size_t k) { sum.parts[k] = kZero + node.constant; });
    for (int32_t t = node.a; t < node.b; ++t) {
      const Term term = terms[t];
      const Doubles* a = slots[term.a].value.parts;
      if (term.b == kNoLink) {
        for_each_part([&](size_t k) { sum.parts[k] += term.weight * a[k]; });
      } else {
        const Doubles* b = slots[term.b].value.parts;
        for_each_part([&](size_t k) { sum.parts[k] += term.weight * (a[k] * b[k]); });
      }
    }
    for_each_part([&](size_t k) { own.value.parts[k] = sum.parts[k]; });
  }
  return slopes;
}

void backward(Stretch stretch, const Term* terms, Slot* slots, const Slopes* slopes_end) {
  for (size_t i = stretch.count; i-- > 0;) {
    const Node node = stretch.nodes[i];
    Lanes adjoint;
    for_each_part([&](size_t k) { adjoint.parts[k] = stretch.own[i].adjoint.parts[k]; });
    if (node.operation != kAdd) {
      const Slopes& slopes = *--slopes_end;
      if (node.operation == kLess || node.operation == kLessEqual) continue;
      if (node.operation != kGate) pass_back(adjoint, 1, slopes.by_a, slots[node.a].adjoint);
      if (node.operation <= kGate) pass_back(adjoint, 1, slopes.by_b, slots[node.b].adjoint);
      continue;
    }
    for (int32_t t = node.a; t < node.b; ++t) {
      const Term term = terms[t];
      Slot& a = slots[term.a];
      if (term.b == kNoLink) {
        for_each_part([&](size_t k) { a.adjoint.parts[k] += term.weight * adjoint.parts[k]; });
      } else if (term.b == term.a) {
        pass_back(adjoint, 2 * term.weight, a.value, a.adjoint);
      } else {
        pass_back(adjoint, term.weight, slots[term.b].value, a.adjoint);
        pass_back(adjoint, term.weight, a.value, slots[term.b].adjoint);
      }
    }
  }
}

// Returns the value, and leaves the gradient in the inputs' adjoints.
Lanes sweep(const PlanView& plan, Slot* slots, Slopes* slopes) {
  const Stretch trunk{plan.nodes, size_t(plan.branch_starts[0]), slots + plan.inputs + 1};
  Slopes* after_trunk = forward(trunk, plan.terms, slots, slopes);
  Lanes total{};
  for (size_t i = 0; i < plan.branches; ++i) {
    const int32_t start = plan.branch_starts[i], end = plan.branch_starts[i + 1];
    const Stretch branch{plan.nodes + start, size_t(end - start), trunk.own + trunk.count};
    const Slopes* after_branch = forward(branch, plan.terms, slots, after_trunk);
    Slot& sum = branch.own[branch.count - 1];
    for_each_part([&](size_t k) {
      total.parts[k] += sum.value.parts[k];
      sum.adjoint.parts[k] = kZero + 1;
    });
    backward(branch, plan.terms, slots, after_branch);
  }
  backward(trunk, plan.terms, slots, after_trunk);
  return total;
}

}  // namespace

void differentiate(PlanView plan, const double* points, size_t count, double* values,
                   double* gradients, double* scratch) {
  Slot* slots = reinterpret_cast<Slot*>(round_up(reinterpret_cast<size_t>(scratch), sizeof(Lanes)));
  Slopes* slopes = reinterpret_cast<Slopes*>(slots + plan.slots);
  for_each_part([&](size_t k) { slots[plan.inputs].value.parts[k] = kZero + 1; });
  for (size_t first = 0; first < count; first += kTapeLanes) {
    const size_t used = min(kTapeLanes, count - first);
    for (size_t lane = 0; lane < kTapeLanes; ++lane) {
      const double* point = points + (first + lane % used) * plan.inputs;
      const size_t part = lane / kDoublesPerVector, place = lane % kDoublesPerVector;
      for (size_t i = 0; i < plan.inputs; ++i) slots[i].value.parts[part][place] = point[i];
    }
    for (size_t i = 0; i <= plan.inputs; ++i) slots[i].adjoint = Lanes{};
    const Lanes total = sweep(plan, slots, slopes);
    for (size_t lane = 0; lane < used; ++lane) {
      double* gradient = gradients + (first + lane) * plan.inputs;
      const size_t part = lane / kDoublesPerVector, place = lane % kDoublesPerVector;
      values[first + lane] = total.parts[part][place];
      for (size_t i = 0; i < plan.inputs; ++i) gradient[i] = slots[i].adjoint.parts[part][place];
    }
  }
}

}  // namespace mixwell::MIXWELL_ISA
