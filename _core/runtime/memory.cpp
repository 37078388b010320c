#include "runtime/memory.hpp"

#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace mixwell {

void* allocate(size_t count, size_t item_size, bool zeroed) {
  if (count > SIZE_MAX / item_size) throw std::bad_alloc();
  void* memory = zeroed ? std::calloc(count, item_size) : std::malloc(count * item_size);
  if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Sorting a very long variable writes all over its buffers, which thrashes the TLB on small
  // pages.
  constexpr uintptr_t kHugePage = 2 << 20;
  const uintptr_t address = reinterpret_cast<uintptr_t>(memory);
  const uintptr_t begin = (address + kHugePage - 1) / kHugePage * kHugePage;
  const uintptr_t end = (address + count * item_size) / kHugePage * kHugePage;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace mixwell
