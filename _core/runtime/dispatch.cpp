#include "runtime/dispatch.hpp"

#include <atomic>
#include <cstdint>

#ifdef MIXWELL_HAS_AVX2
#include <cpuid.h>
#endif

namespace mixwell {
namespace {

std::atomic<InstructionSet> in_use{kPortable};

#ifdef MIXWELL_HAS_AVX2
struct Cpuid {
  explicit Cpuid(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }
  // They stay zero if the CPU has no such leaf.
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// The registers that the system saves when it switches threads, as bits of XCR0.
constexpr uint32_t kAvxRegisters = 0x06, kAvx512Registers = 0xe6;

uint32_t saved_registers() {
  uint32_t low, high;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

// `__builtin_cpu_supports` needs a runtime library, without which it denies everything.
InstructionSet detect() {
  const Cpuid basic(1), extended(7);
  const bool has_avx2 = has_all(basic.ecx, bit_OSXSAVE | bit_AVX | bit_POPCNT) &&
                        has_all(extended.ebx, bit_AVX2 | bit_BMI | bit_BMI2) &&
                        has_all(saved_registers(), kAvxRegisters);
  if (!has_avx2) return kPortable;
  // Asking for vector bit counts also rules out the early CPUs that AVX-512 slows down.
  const bool has_avx512 =
      has_all(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
      has_all(extended.ecx, bit_AVX512VPOPCNTDQ) && has_all(saved_registers(), kAvx512Registers);
  return has_avx512 ? kAvx512 : kAvx2;
}
#else
InstructionSet detect() { return kPortable; }
#endif

// A virtual machine takes microseconds to answer `cpuid`.
const InstructionSet best = detect();

}  // namespace

InstructionSet best_instruction_set() { return best; }

InstructionSet instruction_set() { return in_use.load(std::memory_order_relaxed); }

void use_instruction_set(InstructionSet set) { in_use = set; }

}  // namespace mixwell
