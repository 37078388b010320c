// Run-time choice between the builds of each kernel.
#pragma once

namespace mixwell {

bool avx2_supported();
bool avx2_enabled();
void enable_avx2(bool enabled);

}  // namespace mixwell

// Inside `namespace mixwell`, declares `void name(...)` for every instruction set, and a
// function `name` that calls the one in use. Define it in `namespace mixwell::MIXWELL_ISA`.
#ifdef MIXWELL_HAS_AVX2
#define MIXWELL_KERNEL(name, ...)                                             \
  namespace portable {                                                        \
  void name(__VA_ARGS__);                                                     \
  }                                                                           \
  namespace avx2 {                                                            \
  void name(__VA_ARGS__);                                                     \
  }                                                                           \
  template <class... Arguments>                                               \
  void name(Arguments&&... arguments) {                                       \
    avx2_enabled() ? avx2::name(arguments...) : portable::name(arguments...); \
  }
#else
#define MIXWELL_KERNEL(name, ...) \
  namespace portable {            \
  void name(__VA_ARGS__);         \
  }                               \
  using portable::name;
#endif
