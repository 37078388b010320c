// The keys form a table with one vector per row. Each lane is sorted as a column, which needs no
// shuffles; then the columns are merged and the table is transposed.
#include "common/sorting_network.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

using Row = Ints;
constexpr int kColumns = kIntsPerVector;

template <int Mask>
struct Partner {
  static constexpr int source(int column, int) { return column ^ Mask; }
};

// Column c takes the value of column c ^ Mask.
template <int Mask>
Row swap_columns(Row row) {
  return shuffle<Partner<Mask>>(row, row);
}

template <int Bit>
struct SecondWhereSet {
  static constexpr int source(int column, int columns) {
    return column & Bit ? column + columns : column;
  }
};

// Takes `when_set` in the columns whose number has `Bit`, and `when_clear` in the others.
template <int Bit>
Row blend(Row when_clear, Row when_set) {
  return shuffle<SecondWhereSet<Bit>>(when_clear, when_set);
}

inline void order(Row& low, Row& high) {
  const Row smaller = min(low, high);
  high = max(low, high);
  low = smaller;
}

// Bitonic steps on `Count` rows held in registers, from `Distance` down to 1.
template <int Count, int Distance>
inline void clean(Row* rows) {
  if constexpr (Distance > 0) {
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) {
      if (!(i & Distance)) order(rows[i], rows[i + Distance]);
    }
    clean<Count, Distance / 2>(rows);
  }
}

// Does log2(Count) steps per load and store, on each block of `size` rows. `Mirrored` starts with
// the step that turns two ascending halves into two bitonic ones.
template <int Count, bool Mirrored>
void merge_pass(Row* table, size_t height, size_t size) {
  constexpr int kHalf = Count / 2;
  const size_t stride = size / Count;
  for (Row* block = table; block < table + height; block += size) {
    for (size_t offset = 0; offset < stride; ++offset) {
      Row* lower = block + offset;
      Row* upper = block + size / 2 + (Mirrored ? stride - 1 - offset : offset);
      Row rows[Count];
#pragma GCC unroll 8
      for (int i = 0; i < kHalf; ++i) {
        rows[i] = lower[i * stride];
        rows[kHalf + i] = upper[i * stride];
      }
#pragma GCC unroll 8
      for (int i = 0; i < kHalf; ++i) order(rows[i], rows[Mirrored ? Count - 1 - i : kHalf + i]);
      clean<Count, Count / 4>(rows);
#pragma GCC unroll 8
      for (int i = 0; i < kHalf; ++i) {
        lower[i * stride] = rows[i];
        upper[i * stride] = rows[kHalf + i];
      }
    }
  }
}

// Passes take two to four steps. With 32 registers four are best, and otherwise three.
int steps_in_first_pass(int steps) {
  if (kColumns == 16) return steps <= 4 ? steps : steps % 4 == 0 ? 4 : 3;
  return steps % 3 == 1 ? 4 : steps % 3 == 2 ? 2 : 3;
}

// Sorts every column within each block of `size` rows, which are bitonic or, if `Mirrored`, two
// ascending halves.
template <bool Mirrored>
void merge_rows(Row* table, size_t height, size_t size) {
  const int steps = ceil_log2(size);
  if (steps == 0) return;
  const int taken = steps_in_first_pass(steps);
  if (taken == 4) merge_pass<16, Mirrored>(table, height, size);
  if (taken == 3) merge_pass<8, Mirrored>(table, height, size);
  if (taken == 2) merge_pass<4, Mirrored>(table, height, size);
  merge_rows<false>(table, height, size >> taken);
}

// Batcher's network of 19 comparisons.
void sort_eight_rows(Row* block) {
  constexpr int kPairs[][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                               {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                               {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
  Row rows[8];
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) rows[i] = block[i];
#pragma GCC unroll 19
  for (const auto& pair : kPairs) order(rows[pair[0]], rows[pair[1]]);
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) block[i] = rows[i];
}

template <int Distance>
Row clean_across_columns(Row row) {
  if constexpr (Distance == 0) {
    return row;
  } else {
    const Row other = swap_columns<Distance>(row);
    return clean_across_columns<Distance / 2>(blend<Distance>(min(row, other), max(row, other)));
  }
}

// Merges sorted runs of Width / 2 columns into runs of Width, and so on up to the whole table.
template <int Width>
void merge_columns(Row* table, size_t height) {
  for (Row *top = table, *bottom = table + height - 1; top < bottom; ++top, --bottom) {
    Row low = *top, high = swap_columns<Width - 1>(*bottom);
    order(low, high);
    *top = clean_across_columns<Width / 4>(blend<Width / 2>(low, high));
    *bottom = clean_across_columns<Width / 4>(swap_columns<Width - 1>(blend<Width / 2>(high, low)));
  }
  merge_rows<false>(table, height, height);
  if constexpr (Width < kColumns) merge_columns<2 * Width>(table, height);
}

}  // namespace

void network_sort(int32_t* keys, int32_t* sorted, size_t count) {
  Row* table = reinterpret_cast<Row*>(keys);
  const size_t height = count / kColumns;
  for (size_t row = 0; row < height; row += 8) sort_eight_rows(table + row);
  for (size_t size = 16; size <= height; size *= 2) merge_rows<true>(table, height, size);
  merge_columns<2>(table, height);

  for (size_t row = 0; row < height; row += kColumns) {
    Row square[kColumns];
#pragma GCC unroll 16
    for (int i = 0; i < kColumns; ++i) square[i] = table[row + i];
    transpose_square(square);
#pragma GCC unroll 16
    for (int i = 0; i < kColumns; ++i) store(sorted + i * height + row, square[i]);
  }
}

void network_merge(int32_t* keys, size_t count) {
  Row* table = reinterpret_cast<Row*>(keys);
  const size_t height = count / kColumns;
  merge_rows<false>(table, height, height);
  for (Row* row = table; row < table + height; ++row)
    *row = clean_across_columns<kColumns / 2>(*row);
}

}  // namespace mixwell::MIXWELL_ISA
