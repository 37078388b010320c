#include "predict/plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace mixwell {
namespace {

constexpr size_t kTermsPerBranch = 16;
constexpr int32_t kTrunk = 0;

struct Step {
  int32_t operation, a, b;  // a link that the operation does not read is kNoLink
  double c, d;
};

bool is_polynomial(int32_t operation) { return operation >= kConstant && operation <= kMultiply; }
bool is_linear(int32_t operation) { return operation == kAffine || operation == kAdd; }

Step step_of(const TapeView& tape, size_t index) {
  const int32_t* link = tape.links + 3 * index;
  const int32_t operation = link[0];
  const auto is_earlier = [=](int32_t step) { return step >= 0 && size_t(step) < index; };
  if (operation < 0 || operation >= kOperations || !is_earlier(link[1]) || !is_earlier(link[2])) {
    throw std::invalid_argument("the kernel needs known operations on earlier steps");
  }
  return {operation, operation == kConstant ? kNoLink : link[1],
          operation >= kAdd && operation <= kGate ? link[2] : kNoLink, tape.numbers[2 * index],
          tape.numbers[2 * index + 1]};
}

template <class Item, class Visit>
void for_each_operand(Item& item, Visit visit) {
  if (item.a != kNoLink) visit(item.a);
  if (item.b != kNoLink) visit(item.b);
}

uint64_t bits(double value) {
  uint64_t result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

uint64_t hash(const Step& step) {
  uint64_t mixed = step.operation;
  for (const uint64_t part :
       {uint64_t(step.a) << 32 ^ uint32_t(step.b), bits(step.c), bits(step.d)}) {
    mixed = (mixed ^ part ^ part >> 32) * 0x9e37'79b9'7f4a'7c15;
    mixed ^= mixed >> 29;
  }
  return mixed;
}

bool are_same(const Step& x, const Step& y) {
  return x.operation == y.operation && x.a == y.a && x.b == y.b && bits(x.c) == bits(y.c) &&
         bits(x.d) == bits(y.d);
}

class Planner {
 public:
  explicit Planner(const TapeView& tape) : one_(int32_t(tape.inputs)) {
    plan_.inputs = tape.inputs;
    keep_distinct_steps(tape);
    merge_sums();
    lay_out();
  }

  Plan take() { return std::move(plan_); }

 private:
  int32_t root() const { return int32_t(steps_.size()) - 1; }

  // Leaves out the steps that the output does not need, and repeats such as log(sigma) in a loop.
  void keep_distinct_steps(const TapeView& tape) {
    std::vector<int32_t> kept(std::max(tape.output + 1, tape.inputs), kNoLink);
    kept[tape.output] = 0;
    for (size_t i = tape.output; i >= tape.inputs; --i) {
      if (kept[i] == kNoLink) continue;
      const Step step = step_of(tape, i);
      for_each_operand(step, [&](int32_t operand) { kept[operand] = 0; });
      ++plan_.steps_used;
    }
    steps_.reserve(tape.inputs + plan_.steps_used + 2);
    steps_.assign(tape.inputs + 1, Step{kNoLink, kNoLink, kNoLink, 0, 0});
    for (size_t i = 0; i < tape.inputs; ++i) kept[i] = int32_t(i);
    std::vector<int32_t> seen(2 * plan_.steps_used + 1, kNoLink);
    for (size_t i = tape.inputs; i <= tape.output; ++i) {
      if (kept[i] == kNoLink) continue;
      Step step = step_of(tape, i);
      for_each_operand(step, [&](int32_t& operand) { operand = kept[operand]; });
      size_t place = hash(step) % seen.size();
      while (seen[place] != kNoLink && !are_same(steps_[seen[place]], step)) {
        if (++place == seen.size()) place = 0;
      }
      if (seen[place] == kNoLink) {
        steps_.push_back(step);
        seen[place] = root();
      }
      kept[i] = seen[place];
    }
    steps_.push_back({kAffine, kept[tape.output], kNoLink, 1, 0});
  }

  // Makes a node of each step, except those that become terms of the sum that uses them.
  void merge_sums() {
    std::vector<int32_t> uses(steps_.size());
    is_node_.assign(steps_.size(), false);
    for (const Step& step : steps_) {
      for_each_operand(step, [&](int32_t operand) {
        ++uses[operand];
        if (!is_linear(step.operation)) is_node_[operand] = true;
      });
    }
    nodes_.resize(steps_.size());
    last_term_.assign(steps_.size(), kNoLink);
    for (int32_t i = 0; i <= root(); ++i) {
      const Step& step = steps_[i];
      // To repeat one of these in each sum costs no more than to read it there.
      const bool is_free = step.operation == kConstant ||
                           (step.operation == kAffine && !is_polynomial(steps_[step.a].operation));
      if (i == root() || !is_polynomial(step.operation) || (uses[i] > 1 && !is_free)) {
        is_node_[i] = true;
      }
      if (!is_node_[i] || i <= one_) continue;
      nodes_[i] =
          is_polynomial(step.operation) ? sum_of(i) : Node{0, step.operation, step.a, step.b};
    }
  }

  Node sum_of(int32_t top) {
    Node sum{0, kAdd, int32_t(terms_.size()), 0};
    pending_.push_back({1, top, kNoLink});
    while (!pending_.empty()) {
      const Term next = pending_.back();
      pending_.pop_back();
      const Step& step = steps_[next.a];
      if (next.a != top && is_node_[next.a] && step.operation != kConstant) {
        add_term(next, sum.a);
      } else if (step.operation == kMultiply) {
        terms_.push_back({next.weight, step.a, step.b});
      } else if (step.operation == kConstant) {
        sum.constant += next.weight * step.c;
      } else if (step.operation == kAffine) {
        if (step.d != 0) sum.constant += next.weight * step.d;
        pending_.push_back({next.weight * step.c, step.a, kNoLink});
      } else {
        pending_.push_back({next.weight * step.c, step.b, kNoLink});
        pending_.push_back({next.weight, step.a, kNoLink});
      }
    }
    sum.b = int32_t(terms_.size());
    return sum;
  }

  void add_term(Term term, int32_t first_of_sum) {
    if (!std::isfinite(term.weight)) {
      // Only products keep an undefined slope from spreading out of a branch that is not taken.
      terms_.push_back({term.weight, term.a, one_});
    } else if (last_term_[term.a] >= first_of_sum) {
      terms_[last_term_[term.a]].weight += term.weight;
    } else if (term.weight != 0 || term.a > one_) {  // 0 times an undefined step is not 0
      last_term_[term.a] = int32_t(terms_.size());
      terms_.push_back(term);
    }
  }

  template <class Visit>
  void for_each_read(Node& node, Visit visit) {
    if (node.operation != kAdd) return for_each_operand(node, visit);
    for (int32_t t = node.a; t < node.b; ++t) for_each_operand(terms_[t], visit);
  }

  // Splits the last sum into branches. A node that only one of them needs belongs to it.
  void lay_out() {
    const Node whole = nodes_[root()];
    std::vector<std::vector<int32_t>> members(1);
    std::vector<Node> sums;
    std::vector<int32_t> owner(steps_.size(), kNoLink);
    const auto claim = [&](Node& node, int32_t part) {
      for_each_read(node, [&](int32_t read) {
        owner[read] = owner[read] == kNoLink || owner[read] == part ? part : kTrunk;
      });
    };
    for (int32_t t = whole.a; t < whole.b || sums.empty(); t += kTermsPerBranch) {
      const int32_t end = std::min<int32_t>(t + kTermsPerBranch, whole.b);
      sums.push_back({sums.empty() ? whole.constant : 0, kAdd, t, end});
      claim(sums.back(), int32_t(sums.size()));
    }
    members.resize(sums.size() + 1);
    for (int32_t i = root() - 1; i > one_; --i) {
      if (owner[i] == kNoLink) continue;
      claim(nodes_[i], owner[i]);
      members[owner[i]].push_back(i);
    }

    std::vector<int32_t> slot(steps_.size());
    for (int32_t i = 0; i <= one_; ++i) slot[i] = i;
    const auto emit = [&](Node node) {
      for_each_read(node, [&](int32_t& read) { read = slot[read]; });
      if (node.operation == kAdd) {
        plan_.terms.insert(plan_.terms.end(), terms_.begin() + node.a, terms_.begin() + node.b);
        node.a = int32_t(plan_.terms.size()) - (node.b - node.a);
        node.b = int32_t(plan_.terms.size());
      } else if (node.b == kNoLink) {
        node.b = one_;
      }
      plan_.nodes.push_back(node);
    };
    for (size_t part = 0; part < members.size(); ++part) {
      int32_t next = one_ + 1 + int32_t(part == kTrunk ? 0 : members[kTrunk].size());
      for (auto i = members[part].rbegin(); i != members[part].rend(); ++i) {
        emit(nodes_[*i]);
        slot[*i] = next++;
      }
      if (part != kTrunk) emit(sums[part - 1]);
      plan_.branch_starts.push_back(int32_t(plan_.nodes.size()));
      plan_.slots = std::max(plan_.slots, size_t(next) + 1);
    }
  }

  const int32_t one_;  // the step, and the slot, after the inputs
  std::vector<Step> steps_;
  // By step. Until they are laid out, nodes and terms point to steps and not to slots.
  std::vector<bool> is_node_;
  std::vector<Node> nodes_;
  std::vector<int32_t> last_term_;
  std::vector<Term> terms_, pending_;
  Plan plan_;
};

// As measured on a server's core with AVX2.
double cost_of(int32_t operation) {
  switch (operation) {
    case kAdd:
      return 5;
    case kLess:
    case kLessEqual:
    case kGate:
    case kRequire:
    case kInverse:
    case kSqrt:
      return 17;
    case kExp:
    case kLog:
    case kLog1p:
      return 45;
    case kExpm1:
    case kPower:
    case kLogAddExp:
      return 100;
    case kLog1mExp:
    case kLogGamma:
    case kTanh:
    case kAtan:
      return 180;
    default:
      return 400;
  }
}

}  // namespace

Plan plan_of(TapeView tape) { return Planner(tape).take(); }

double Plan::cost() const {
  double total = 0;
  for (const Node& node : nodes) total += cost_of(node.operation);
  for (const Term& term : terms) total += term.b == kNoLink ? 3 : 6;
  // Slots beyond these no longer fit the nearer caches.
  constexpr size_t kCachedSlots = 2000;
  return total + 15.0 * double(slots - std::min(slots, kCachedSlots));
}

}  // namespace mixwell
