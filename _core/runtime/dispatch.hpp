// Run-time choice between the builds of each kernel.
#pragma once

namespace mixwell {

// A CPU that can run one of these can run those before it.
enum InstructionSet { kPortable, kAvx2, kAvx512 };

InstructionSet best_instruction_set();
InstructionSet instruction_set();
void use_instruction_set(InstructionSet set);

}  // namespace mixwell

#define MIXWELL_BUILD(set, name, ...) \
  namespace set {                     \
  void name(__VA_ARGS__);             \
  }

// Inside `namespace mixwell`, each declares `void name(...)` for every instruction set, and a
// function `name` that calls the one in use. Define it in `namespace mixwell::MIXWELL_ISA`. A wide
// kernel has an AVX-512 build too, and its file is among the `wide_sources` of meson.build.
#ifdef MIXWELL_HAS_AVX2
#define MIXWELL_DISPATCH(widest, name, ...)                                                     \
  MIXWELL_BUILD(portable, name, __VA_ARGS__)                                                    \
  MIXWELL_BUILD(avx2, name, __VA_ARGS__)                                                        \
  MIXWELL_BUILD(widest, name, __VA_ARGS__)                                                      \
  template <class... Arguments>                                                                 \
  void name(Arguments&&... arguments) {                                                         \
    constexpr decltype(&portable::name) kBuilds[] = {portable::name, avx2::name, widest::name}; \
    kBuilds[instruction_set()](arguments...);                                                   \
  }
#else
#define MIXWELL_DISPATCH(widest, name, ...)  \
  MIXWELL_BUILD(portable, name, __VA_ARGS__) \
  using portable::name;
#endif

#define MIXWELL_KERNEL(name, ...) MIXWELL_DISPATCH(avx2, name, __VA_ARGS__)
#define MIXWELL_WIDE_KERNEL(name, ...) MIXWELL_DISPATCH(avx512, name, __VA_ARGS__)
