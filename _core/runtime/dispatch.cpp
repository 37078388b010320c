#include "runtime/dispatch.hpp"

#include <atomic>

namespace mixwell {
namespace {

std::atomic<InstructionSet> in_use{kPortable};

}  // namespace

// Asking for vector bit counts also rules out the early CPUs that AVX-512 slows down.
InstructionSet best_instruction_set() {
#ifdef MIXWELL_HAS_AVX2
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512vpopcntdq");
  if (has_avx2) return has_avx512 ? kAvx512 : kAvx2;
#endif
  return kPortable;
}

InstructionSet instruction_set() { return in_use.load(std::memory_order_relaxed); }

void use_instruction_set(InstructionSet set) { in_use = set; }

}  // namespace mixwell
