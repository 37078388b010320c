// Allocation of scratch memory.
#pragma once

#include <cstddef>

namespace mixwell {

// Like calloc or malloc, but throws std::bad_alloc. Release with std::free.
void* allocate(size_t count, size_t item_size, bool zeroed);

}  // namespace mixwell
