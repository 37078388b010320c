// The whole local R-hat curve, its effective sizes, and its null law.
#include "common/gather.hpp"
#include "common/indicator.hpp"
#include "common/local_rhat.hpp"
#include "common/mixing.hpp"
#include "common/random.hpp"
#include "diagnostics/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// The terms of `local_rhat_of`, kept up to date as draws are counted into `counts`.
class Tally {
 public:
  Tally(int64_t* counts, size_t chains, size_t draws)
      : counts_(counts), chains_(chains), size_(chains * draws) {
    for (size_t chain = 0; chain < chains; ++chain) {
      taken_ += counts[chain];
      squares_ += counts[chain] * counts[chain];
    }
  }

  void add(size_t chain) {
    squares_ += 2 * counts_[chain]++ + 1;
    ++taken_;
  }

  int64_t imbalance() const { return chains_ * squares_ - taken_ * taken_; }
  int64_t spread() const { return taken_ * (size_ - taken_); }

 private:
  int64_t* counts_;
  const int64_t chains_, size_;
  int64_t taken_ = 0, squares_ = 0;
};

double walk(int64_t* counts, size_t chains, size_t draws, double level, Random random,
            uint32_t* labels) {
  size_t left = 0;
  for (size_t chain = 0; chain < chains; ++chain) {
    for (size_t i = counts[chain]; i < draws; ++i) labels[left++] = chain;
  }
  Tally tally(counts, chains, draws);
  for (double peak = 0;; tally.add(random.take(labels, left--))) {
    const double imbalance = tally.imbalance(), spread = tally.spread();
    if (imbalance > 0.999999 * peak * spread) peak = max(peak, imbalance / spread);
    if (left == 0 || peak > level) return peak;
  }
}

}  // namespace

void local_curve(const DrawsView& view, double* out, const Job& job) {
  const size_t size = view.chains * view.draws;
  const ChainOfIndex chain_of(view.draws);
  for_each_variable(view, job, [&] {
    return [&, sorter = Sorter(), counts = Buffer<int64_t>(view.chains)](
               size_t variable, const double* draws) mutable {
      double *points = out + 2 * variable * size, *curve = points + size;
      const Range range = range_of(draws, size);
      if (!range.is_finite) {
        for (size_t i = 0; i < 2 * size; ++i) points[i] = kNaN;
        return;
      }
      const Sorted sorted = sorter.sort(draws, size, range);
      std::memset(counts.data(), 0, view.chains * sizeof(int64_t));
      Tally tally(counts.data(), view.chains, view.draws);
      for (size_t rank = 0; rank < size; ++rank) {
        tally.add(chain_of(sorted.order[rank]));
        points[rank] = sorted.values[rank] + 0.0;
        curve[rank] = local_rhat_of(tally.imbalance(), tally.spread());
      }
    };
  });
}

void local_ess(const DrawsView& view, const double* cuts, size_t per_variable, double* out,
               const Job& job) {
  const ChainLayout whole = ChainLayout::whole(view.chains, view.draws);
  const ChainLayout halves = ChainLayout::halves(view.chains, view.draws);
  for_each_variable(view, job, [&] {
    return [&, split = IndicatorAutocovariance(), unsplit = IndicatorAutocovariance(),
            spare = MeanAutocovariance()](size_t variable, const double* draws) mutable {
      double *sizes = out + 2 * variable * per_variable, *times = sizes + per_variable;
      for (size_t i = 0; i < per_variable; ++i) {
        checkpoint();
        const double cut = cuts[variable * per_variable + i];
        split.load(draws, halves, cut, spare);
        sizes[i] = ess_of(split).value;
        unsplit.load(draws, whole, cut, spare);
        times[i] = within_chain_time(unsplit);
      }
    };
  });
}

void walk_labels(int64_t* counts, const uint64_t* seeds, size_t walks, size_t chains, size_t draws,
                 double level, double* peaks, const Job& job) {
  parallel(job, walks, chains * draws, [&](WorkQueue& queue) {
    Buffer<uint32_t> labels(chains * draws);
    // Neighbouring rows of `counts` share cache lines, so each thread walks on a copy.
    Buffer<int64_t> own(chains);
    for (size_t index; queue.next(index);) {
      std::memcpy(own.data(), counts + index * chains, chains * sizeof(int64_t));
      peaks[index] = walk(own.data(), chains, draws, level, Random(seeds[index], 0), labels.data());
      std::memcpy(counts + index * chains, own.data(), chains * sizeof(int64_t));
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
