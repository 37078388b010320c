// The local R-hat in several dimensions. The draws on one side of a corner are a bit set, so an
// orthant is an AND of sets, and counts per block of draws serve every way of dealing the blocks.
#include "common/buffer.hpp"
#include "multivariate/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

constexpr size_t kTile = kCornersPerTile;

using Counts = int32_t __attribute__((vector_size(kVectorBytes)));
constexpr size_t kVectorsPerTile = kTile * sizeof(int32_t) / kVectorBytes;

// Up to 64 consecutive draws of one block.
struct Word {
  size_t start, length, block;
};

class OrthantCounter {
 public:
  explicit OrthantCounter(const Orthants& orthants)
      : orthants_(orthants),
        size_(orthants.chains * orthants.draws),
        block_count_(orthants.chains * orthants.blocks),
        words_(size_ / 64 + block_count_),
        counts_(orthants.direction_count * block_count_ * kTile) {
    for (size_t block = 0; block < block_count_; ++block) {
      const size_t offset = block / orthants.blocks * orthants.draws;
      const int64_t* edge = orthants.edges + block % orthants.blocks;
      for (int64_t start = edge[0]; start < edge[1]; start += 64) {
        words_[word_count_++] = {offset + start, min<size_t>(edge[1] - start, 64), block};
      }
    }
    sides_.reserve(2 * orthants.coordinates * word_count_);
    inside_.reserve(word_count_);
  }

  void count_tile(size_t tile) {
    std::memset(counts_.data(), 0,
                orthants_.direction_count * block_count_ * kTile * sizeof(int32_t));
    for (size_t slot = 0; slot < min(kTile, orthants_.corner_count - tile * kTile); ++slot) {
      checkpoint();
      mark_sides(orthants_.corners[tile * kTile + slot]);
      for (size_t direction = 0; direction < orthants_.direction_count; ++direction) {
        count(direction, slot);
      }
    }
  }

  // The largest share over the tile, when the chains are made of the blocks in `deal`.
  double peak(size_t direction, const int64_t* deal) const {
    const int32_t* table = &counts_[direction * block_count_ * kTile];
    double taken[kTile] = {}, squares[kTile] = {};
    for (size_t chain = 0; chain < orthants_.chains; ++chain) {
      Counts sums[kVectorsPerTile] = {};
      for (size_t block = 0; block < orthants_.blocks; ++block) {
        const Counts* row = reinterpret_cast<const Counts*>(table + *deal++ * kTile);
        for (size_t i = 0; i < kVectorsPerTile; ++i) sums[i] += row[i];
      }
      int32_t counts[kTile];
      std::memcpy(counts, sums, sizeof counts);
      for (size_t slot = 0; slot < kTile; ++slot) {
        const double count = counts[slot];
        taken[slot] += count;
        squares[slot] += count * count;
      }
    }
    return largest_share(taken, squares);
  }

 private:
  double largest_share(const double* taken, const double* squares) const {
    const double chains = orthants_.chains, size = size_;
    Doubles best{};
    for (size_t slot = 0; slot < kTile; slot += kDoublesPerVector) {
      const Doubles total = load<Doubles>(taken + slot);
      const Doubles imbalance = chains * load<Doubles>(squares + slot) - total * total;
      // An empty or full orthant gives 0 / 0, which `max` passes over.
      best = max(imbalance / (total * (size - total)), best);
    }
    double largest = 0;
    for (size_t lane = 0; lane < kDoublesPerVector; ++lane) largest = max(largest, best[lane]);
    return largest;
  }

  uint64_t* side(size_t coordinate, size_t above) {
    return &sides_[(2 * coordinate + above) * word_count_];
  }

  void mark_sides(size_t corner) {
    for (size_t coordinate = 0; coordinate < orthants_.coordinates; ++coordinate) {
      const double* values = orthants_.values + coordinate * size_;
      const double cut = values[corner];
      for (size_t index = 0; index < word_count_; ++index) {
        const Word word = words_[index];
        uint64_t below = 0, above = 0;
        for (size_t i = 0; i < word.length; i += kDoublesPerVector) {
          const Doubles some = load<Doubles>(values + word.start + i);
          below |= uint64_t{lane_bits(some <= cut)} << i;
          above |= uint64_t{lane_bits(some >= cut)} << i;
        }
        const uint64_t used = ~uint64_t{0} >> (64 - word.length);
        side(coordinate, 0)[index] = below & used;
        side(coordinate, 1)[index] = above & used;
      }
    }
  }

  void count(size_t direction, size_t slot) {
    const uint8_t* is_above = orthants_.directions + direction * orthants_.coordinates;
    const size_t words = word_count_;
    uint64_t* __restrict inside = inside_.data();
    std::memcpy(inside, side(0, is_above[0]), words * sizeof(uint64_t));
    for (size_t coordinate = 1; coordinate < orthants_.coordinates; ++coordinate) {
      const uint64_t* bits = side(coordinate, is_above[coordinate]);
      for (size_t index = 0; index < words; ++index) inside[index] &= bits[index];
    }
    int32_t* column = &counts_[direction * block_count_ * kTile + slot];
    for (size_t index = 0; index < words; ++index) {
      column[words_[index].block * kTile] += __builtin_popcountll(inside[index]);
    }
  }

  const Orthants orthants_;
  const size_t size_, block_count_;
  Buffer<Word> words_;
  size_t word_count_ = 0;
  // (direction, block, corner of the tile).
  Buffer<int32_t> counts_;
  Buffer<uint64_t> sides_, inside_;
};

}  // namespace

void orthant_peaks(const Orthants& orthants, double* by_direction, double* by_deal,
                   const Job& job) {
  const size_t tiles = divide_up(orthants.corner_count, kTile);
  const size_t block_count = orthants.chains * orthants.blocks;
  parallel(job, tiles, kTile * orthants.chains * orthants.draws, [&](WorkQueue& queue) {
    OrthantCounter counter(orthants);
    for (size_t tile; queue.next(tile);) {
      counter.count_tile(tile);
      double* peaks = by_deal + tile * orthants.deal_count;
      for (size_t direction = 0; direction < orthants.direction_count; ++direction) {
        checkpoint();
        for (size_t deal = 0; deal < orthants.deal_count; ++deal) {
          const double peak = counter.peak(direction, orthants.deals + deal * block_count);
          if (deal == 0) by_direction[tile * orthants.direction_count + direction] = peak;
          peaks[deal] = max(peaks[deal], peak);
        }
      }
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
