#include "runtime/dispatch.hpp"

#include <atomic>

namespace mixwell {
namespace {

std::atomic<bool> enabled_flag{false};

}  // namespace

bool avx2_supported() {
#ifdef MIXWELL_HAS_AVX2
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#else
  return false;
#endif
}

bool avx2_enabled() { return enabled_flag.load(std::memory_order_relaxed); }

void enable_avx2(bool enabled) { enabled_flag = enabled; }

}  // namespace mixwell
