// Allocation of scratch memory.
#pragma once

#include <cstddef>

namespace mixwell {

// Like calloc, but throws std::bad_alloc. Release with std::free.
void* allocate_zeroed(size_t count, size_t item_size);

}  // namespace mixwell
