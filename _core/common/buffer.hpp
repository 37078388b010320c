// Scratch memory for kernels. std::vector would not do: its code is shared between the builds,
// so AVX2 instructions could end up on the portable path.
#pragma once

#include <cstdlib>

#include "common/simd.hpp"
#include "runtime/memory.hpp"

namespace mixwell::MIXWELL_ISA {

// Zeroed and cache-line aligned, with a spare line at the end for whole-vector reads and writes.
template <class Item, bool kZeroed = true>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t count) { reserve(count); }
  Buffer(Buffer&& other) noexcept
      : allocation_(other.allocation_), items_(other.items_), capacity_(other.capacity_) {
    other.allocation_ = other.items_ = nullptr;
  }
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { std::free(allocation_); }

  // Makes room for `count` items. Growing discards the contents.
  Item* reserve(size_t count) {
    if (count <= capacity_ && items_) return items_;
    std::free(allocation_);
    items_ = nullptr;
    allocation_ = nullptr;  // So that the destructor is safe if the next line throws.
    allocation_ = allocate(count + divide_up(2 * kCacheLine, sizeof(Item)), sizeof(Item), kZeroed);
    items_ = reinterpret_cast<Item*>(round_up(reinterpret_cast<size_t>(allocation_), kCacheLine));
    if (!kZeroed) std::memset(static_cast<void*>(items_ + count), 0, kCacheLine);
    capacity_ = count;
    return items_;
  }

  Item* data() { return items_; }
  const Item* data() const { return items_; }
  Item& operator[](size_t index) { return items_[index]; }
  const Item& operator[](size_t index) const { return items_[index]; }

 private:
  static constexpr size_t kCacheLine = 64;

  void* allocation_ = nullptr;
  Item* items_ = nullptr;
  size_t capacity_ = 0;
};

// Only its spare line is zeroed. For large arrays that are written before they are read.
template <class Item>
using RawBuffer = Buffer<Item, false>;

}  // namespace mixwell::MIXWELL_ISA
