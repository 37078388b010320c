// ECDF counts, of real chains and of simulated ones.
#include "common/gather.hpp"
#include "common/random.hpp"
#include "common/sort.hpp"
#include "ecdf/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

double tail_of(const EcdfGrid& grid, size_t point, int64_t count) {
  const size_t offset = count - grid.first[point];
  return offset < grid.width ? grid.tails[point * grid.width + offset] : 0;
}

double simulate_sample(const EcdfGrid& grid, Random random, uint32_t* bins) {
  std::memset(bins, 0, grid.points * sizeof(uint32_t));
  for (size_t draw = 0; draw < grid.draws; ++draw) ++bins[random.below(grid.points)];
  double smallest = 1;
  for (size_t point = 1, count = 0; point < grid.points; ++point) {
    count += bins[point - 1];
    smallest = min(smallest, tail_of(grid, point, count));
  }
  return smallest;
}

// `passed` holds the number of pooled draws at or below each point.
double simulate_chains(const EcdfGrid& grid, Random random, const uint32_t* passed,
                       uint32_t* labels, uint32_t* counts) {
  const size_t size = grid.chains * grid.draws;
  for (size_t chain = 0; chain < grid.chains; ++chain) {
    counts[chain] = 0;
    for (size_t draw = 0; draw < grid.draws; ++draw) labels[chain * grid.draws + draw] = chain;
  }
  double smallest = 1;
  uint32_t most = 0;
  for (size_t point = 1, taken = 0; point < grid.points; ++point) {
    for (; taken < passed[point]; ++taken) {
      most = max(most, ++counts[random.take(labels, size - taken)]);
    }
    uint32_t fewest = most;
    for (size_t chain = 0; chain < grid.chains; ++chain) fewest = min(fewest, counts[chain]);
    smallest = min(smallest, min(tail_of(grid, point, fewest), tail_of(grid, point, most)));
  }
  return smallest;
}

// The sorter leaves ties in an order that may differ between builds, so they are dealt afresh from
// each chain's number of them.
void shuffle_ties(const Sorted& sorted, uint32_t* labels, size_t chains, Random random) {
  const auto are_tied = [](auto left, auto right) { return left == right; };
  Buffer<uint32_t> members(chains);
  for (size_t end = 0;;) {
    const size_t begin = find_neighbours(sorted.values, end, sorted.count, are_tied);
    if (begin == sorted.count) return;
    for (end = begin; end < sorted.count && sorted.values[end] == sorted.values[begin]; ++end) {
      ++members[labels[end]];
    }
    for (size_t chain = 0, slot = begin; slot < end; ++chain) {
      for (; members[chain] > 0; --members[chain]) labels[slot++] = chain;
    }
    random.shuffle(labels + begin, end - begin);
  }
}

}  // namespace

void ecdf_simulate(const EcdfGrid& grid, size_t replicates, uint64_t seed, double* out,
                   const Job& job) {
  const size_t size = grid.chains * grid.draws;
  Buffer<uint32_t> passed(grid.points);
  for (size_t point = 0; point < grid.points; ++point) passed[point] = point * size / grid.points;
  parallel(job, replicates, size + grid.points, [&](WorkQueue& queue) {
    Buffer<uint32_t> scratch(grid.chains == 1 ? grid.points : size), counts(grid.chains);
    for (size_t replicate; queue.next(replicate);) {
      const Random random(seed, replicate);
      out[replicate] = grid.chains == 1 ? simulate_sample(grid, random, scratch.data())
                                        : simulate_chains(grid, random, passed.data(),
                                                          scratch.data(), counts.data());
    }
  });
}

void ecdf_counts(const DrawsView& view, size_t points, uint64_t seed, double* out, const Job& job) {
  const size_t size = view.chains * view.draws;
  for_each_variable(view, job, [&] {
    return [&, sorter = Sorter(), labels = Buffer<uint32_t>(size)](size_t variable,
                                                                   const double* draws) mutable {
      double* counts = out + variable * view.chains * (points + 1);
      const Range range = range_of(draws, size);
      const bool is_defined = range.is_finite && !range.is_constant();
      for (size_t i = 0; i < view.chains * (points + 1); ++i) counts[i] = is_defined ? 0 : kNaN;
      if (!is_defined) return;
      const Sorted sorted = sorter.sort(draws, size, range);
      for (size_t rank = 0; rank < size; ++rank) labels[rank] = sorted.order[rank] / view.draws;
      shuffle_ties(sorted, labels.data(), view.chains, Random(seed, 0));
      for (size_t point = 1, rank = 0; point <= points; ++point) {
        for (size_t chain = 0; chain < view.chains; ++chain) {
          counts[chain * (points + 1) + point] = counts[chain * (points + 1) + point - 1];
        }
        for (; rank < point * size / points; ++rank) ++counts[labels[rank] * (points + 1) + point];
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
