// Running sums for cross-validation by parallel chains (Cooper et al. 2024). Draws are added one
// at a time, so the way they are chunked changes nothing.
#include "common/gather.hpp"
#include "common/mixing.hpp"
#include "common/random.hpp"
#include "cv/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Welford's running mean and centred sum of squares.
struct Moments {
  double mean, squares;

  // `count` includes the new value.
  void add(double value, double count) {
    const double gap = value - mean;
    mean += gap * (1 / count);
    squares += gap * (value - mean);
  }

  void scale(double factor) {
    mean *= factor;
    squares *= factor * factor;
  }
};

// One chain's densities, divided by exp(shift) so that none overflows.
struct Density {
  // The largest log density so far.
  double shift;
  Moments draws;
  double open_batch;
  Moments batch_means;

  double relative(double log_density) {
    if (log_density == -kInfinity) return 0;
    if (log_density > shift) {
      const double factor = std::exp(shift - log_density);
      draws.scale(factor);
      batch_means.scale(factor);
      open_batch *= factor;
      shift = log_density;
    }
    return std::exp(log_density - shift);
  }
};
static_assert(sizeof(Density) == kDensityFields * sizeof(double));

void add_chain(const double* values, size_t count, const FoldSums& sums, size_t row) {
  Density density = load<Density>(sums.densities + row * kDensityFields);
  size_t seen = sums.draws_seen, in_batch = seen % sums.batch_size;
  for (const double* end = values + count; values < end;) {
    double* slot = sums.moments + 2 * (row * sums.blocks + seen / sums.block_length);
    Moments block = load<Moments>(slot);
    for (size_t filled = seen % sums.block_length; filled < sums.block_length && values < end;) {
      block.add(*values, ++filled);
      const double value = density.relative(*values++);
      density.draws.add(value, ++seen);
      density.open_batch += value;
      if (++in_batch < sums.batch_size) continue;
      density.batch_means.add(density.open_batch / sums.batch_size, seen / sums.batch_size);
      density.open_batch = in_batch = 0;
    }
    store(slot, block);
  }
  store(sums.densities + row * kDensityFields, density);
}

class BlockDealer {
 public:
  explicit BlockDealer(const FoldBlocks& blocks)
      : blocks_(blocks), sources_(blocks.chains), chains_(blocks.chains) {}

  // R-hat after `deal(sources)` has rearranged, at each position, which chain gives the block.
  template <class Deal>
  double rhat(size_t fold, Deal deal) {
    const size_t chains = blocks_.chains;
    const double* moments = blocks_.moments + 2 * fold * chains * blocks_.blocks;
    std::memset(chains_.data(), 0, chains * sizeof(Moments));
    size_t length = 0;
    for (size_t position = 0; position < blocks_.blocks; ++position) {
      for (size_t chain = 0; chain < chains; ++chain) sources_[chain] = chain;
      deal(sources_.data());
      const double added = blocks_.lengths[position], share = added / (length + added);
      for (size_t chain = 0; chain < chains; ++chain) {
        const auto block =
            load<Moments>(moments + 2 * (sources_[chain] * blocks_.blocks + position));
        const double gap = block.mean - moments[0] - chains_[chain].mean;
        chains_[chain].mean += gap * share;
        chains_[chain].squares += block.squares + gap * gap * length * share;
      }
      length += blocks_.lengths[position];
    }
    Moments means{};
    double squares = 0;
    for (size_t chain = 0; chain < chains; ++chain) {
      means.add(chains_[chain].mean, chain + 1);
      squares += chains_[chain].squares;
    }
    return rhat_of(
        {chains, length, means.mean, squares / (chains * length), means.squares / (chains - 1)});
  }

 private:
  const FoldBlocks blocks_;
  Buffer<uint32_t> sources_;
  Buffer<Moments> chains_;
};

}  // namespace

void add_fold_draws(const DrawsView& view, const FoldSums& sums, const Job& job) {
  for_each_variable(view, job, [&] {
    return [&](size_t fold, const double* values) {
      for (size_t chain = 0; chain < view.chains; ++chain) {
        add_chain(values + chain * view.draws, view.draws, sums, fold * view.chains + chain);
      }
    };
  });
}

void shuffle_fold_blocks(const FoldBlocks& blocks, size_t replicates, bool replace, uint64_t seed,
                         double* observed, double* shuffled, const Job& job) {
  BlockDealer unshuffled(blocks);
  for (size_t fold = 0; fold < blocks.folds; ++fold) {
    observed[fold] = unshuffled.rhat(fold, [](uint32_t*) {});
  }
  parallel(job, replicates, blocks.folds * blocks.chains * blocks.blocks, [&](WorkQueue& queue) {
    BlockDealer dealer(blocks);
    for (size_t replicate; queue.next(replicate);) {
      Random random(seed, replicate);
      const auto deal = [&](uint32_t* sources) {
        if (!replace) return random.shuffle(sources, blocks.chains);
        for (size_t i = 0; i < blocks.chains; ++i) sources[i] = random.below(blocks.chains);
      };
      double largest = 0;
      for (size_t fold = 0; fold < blocks.folds; ++fold) {
        largest = max(dealer.rhat(fold, deal), largest);
      }
      shuffled[replicate] = largest;
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
