// Nested R-hat (Margossian et al. 2024), and what its calibration needs.
#include "common/chains.hpp"
#include "common/fold.hpp"
#include "common/gather.hpp"
#include "common/rounding.hpp"
#include "diagnostics/chain_means.hpp"
#include "diagnostics/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Keeps the chain means of the variables in hand within the cache.
constexpr size_t kMeansPerTile = 1 << 17;

struct Figures {
  // The variance of the superchain means over the variance within superchains: R-hat^2 - 1.
  double ratio;
  // What `ratio` would be on average if the superchains agreed.
  double noise;
  // At most 1: how far skewed chain means overstate `ratio` for the purpose of an F test.
  double damping;
  // From the spread of the chain means.
  double ess;
  // Student's t for the change from the first to the second half of the chains.
  double drift;
  // Of all draws. It is not handed on.
  double variance;

  void write(double* out, size_t stride) const {
    const double row[kNestedFigures] = {ratio, noise, damping, ess, drift};
    for (size_t i = 0; i < kNestedFigures; ++i) out[i * stride] = row[i];
  }
};

constexpr Figures kUndefined{kNaN, kNaN, kNaN, kNaN, kNaN, kNaN};

// z^2 as a likelihood ratio would count it, for a Poisson mean of the given skewness.
double skewed_square(double z, double skewness) {
  const double excess = z * skewness;
  if (!(excess > 1e-4)) return z * z;
  return 2 * ((1 + excess) * std::log1p(excess) - excess) / (skewness * skewness);
}

class Superchains {
 public:
  // Each chain arrives as `parts` (1 or 2) consecutive pieces of `length` draws.
  Superchains(const int64_t* superchain_of, size_t count, size_t chains, size_t parts,
              size_t length)
      : count_(count),
        members_(chains / count),
        parts_(parts),
        length_(length),
        chain_at_(chains),
        chain_means_(chains),
        means_(count) {
    Buffer<size_t> filled(count);
    for (size_t chain = 0; chain < chains; ++chain) {
      const size_t superchain = superchain_of[chain];
      chain_at_[superchain * members_ + filled[superchain]++] = chain;
    }
  }

  // `mean_of(piece)` gives the pieces' means, and `within_pieces` their mean variance with ddof 0.
  template <class MeanOf>
  Figures figures(MeanOf mean_of, double within_pieces) {
    arrange_chain_means(mean_of);
    const Sums sums = centre_superchains();
    const double chains = count_ * members_, length = length_;
    double grand_mean = 0, between = 0;
    for (size_t k = 0; k < count_; ++k) grand_mean += means_[k] / count_;
    for (size_t k = 0; k < count_; ++k) {
      means_[k] -= grand_mean;
      between += means_[k] * means_[k] / (count_ - 1);
    }

    // Each half lies half of its chain's change away from the chain's mean.
    const double among_halves = change_squares_ / 2;
    const double piece_squares = parts_ * sums.squares + among_halves;
    const double among_pieces = piece_squares / max(chains * parts_ - count_, 1.0);
    const double within = among_pieces + within_pieces * length / max(length - 1, 1.0);
    const double mean_variance = sums.squares / (chains - count_) / members_;
    const double all_squares = sums.squares + between * (count_ - 1) * members_;
    const double variance = within_pieces + (all_squares + among_halves / 2) / chains;
    const double change_variance = (change_squares_ - change_ * change_ / chains) / (chains - 1);
    return {between / within,
            mean_variance / within,
            damping(sums, mean_variance),
            chains * (variance / (all_squares / chains)),
            change_ / std::sqrt(chains * max(change_variance, 0.0)),
            variance};
  }

 private:
  // Of the chain means about their superchain's mean.
  struct Sums {
    double squares, cubes;
  };

  // Puts the chain means in superchain order.
  template <class MeanOf>
  void arrange_chain_means(MeanOf mean_of) {
    const size_t chains = count_ * members_;
    change_ = change_squares_ = 0;
    if (parts_ == 1) {
      for (size_t i = 0; i < chains; ++i) chain_means_[i] = mean_of(chain_at_[i]);
    } else {
      for (size_t i = 0; i < chains; ++i) {
        const double first = mean_of(2 * chain_at_[i]), second = mean_of(2 * chain_at_[i] + 1);
        chain_means_[i] = (first + second) / 2;
        change_ += second - first;
        change_squares_ += (second - first) * (second - first);
      }
    }
  }

  // Measuring from a superchain's first chain gives exact zeros where its chains are equal.
  Sums centre_superchains() {
    Quad squares{}, cubes{};
    for (size_t k = 0; k < count_; ++k) {
      const double* members = &chain_means_[k * members_];
      Quad total{};
      for_each_gap(members, members[0], 0, [&](Quad gaps) { total += gaps; });
      const double shift = sum_lanes(total) / members_;
      means_[k] = members[0] + shift;
      for_each_gap(members, members[0], shift, [&](Quad gaps) {
        squares += gaps * gaps;
        cubes += gaps * gaps * gaps;
      });
    }
    return {sum_lanes(squares), sum_lanes(cubes)};
  }

  template <class Visit>
  void for_each_gap(const double* members, double origin, double shift, Visit visit) const {
    size_t i = 0;
    for (; i + kLanes <= members_; i += kLanes) visit(load_quad(members + i) - origin - shift);
    for (; i < members_; ++i) visit(Quad{members[i] - origin - shift, 0, 0, 0});
  }

  // A few rare events in one superchain are likelier than the F law allows.
  double damping(const Sums& sums, double mean_variance) const {
    const double spread = std::sqrt(sums.squares / (count_ * members_));
    const double skewness =
        sums.cubes / (count_ * members_ * spread * spread * spread * std::sqrt(members_));
    double plain = 0, skewed = 0;
    for (size_t k = 0; k < count_; ++k) {
      const double z = means_[k] / std::sqrt(mean_variance);
      plain += z * z;
      skewed += skewed_square(z, skewness);
    }
    return skewed < plain ? skewed / plain : 1;
  }

  const size_t count_, members_, parts_, length_;
  Buffer<uint32_t> chain_at_;
  Buffer<double> chain_means_, means_;
  double change_ = 0, change_squares_ = 0;
};

void drop_middle_draws(double* values, size_t chains, size_t draws) {
  const ChainLayout halves = ChainLayout::halves(chains, draws);
  for (size_t half = 0; half < halves.count; ++half) {
    std::memmove(values + half * halves.length, values + halves.start(half),
                 halves.length * sizeof(double));
  }
}

DrawsView some_variables(DrawsView view, size_t first, size_t count) {
  view.data += static_cast<ptrdiff_t>(first) * view.variable_stride;
  view.variables = count;
  return view;
}

Figures figures_of(Superchains& groups, const ChainMeans& chains, size_t variable) {
  const double* means = chains.means(variable);
  return groups.figures([=](size_t chain) { return means[chain]; }, chains.within(variable));
}

// For one variable that may be constant, or is non-finite, or too large or small to square.
Figures rescaled_figures(Superchains& groups, const DrawsView& view) {
  const Tiles tiles(view, 1);
  Buffer<double> draws(tiles.pitch());
  tiles.gather(0, draws.data());
  const Range range = range_of(draws.data(), view.chains * view.draws);
  if (!range.is_finite || range.is_constant()) return kUndefined;
  ChainMeans chains;
  chains.measure(view, range.unit_scale());
  return figures_of(groups, chains, 0);
}

void raw_figures(const DrawsView& view, const int64_t* superchain_of, size_t superchains,
                 double* out, const Job& job) {
  const size_t share = round_up(divide_up(view.variables + 1, max(job.threads, 1)), kLanes);
  const size_t fitting = round_up(divide_up(kMeansPerTile, view.chains), kLanes);
  const size_t width =
      ChainMeans::are_adjacent(view) ? min(min(share, fitting), ChainMeans::kMaxWidth) : 1;
  const size_t tiles = divide_up(view.variables, width);
  parallel(job, tiles, width * view.chains * view.draws, [&](WorkQueue& queue) {
    Superchains groups(superchain_of, superchains, view.chains, 1, view.draws);
    ChainMeans chains;
    for (size_t tile; queue.next(tile);) {
      const size_t first = tile * width, count = min(width, view.variables - first);
      chains.measure(some_variables(view, first, count), 1);
      for (size_t i = 0; i < count; ++i) {
        Figures figures = figures_of(groups, chains, i);
        const DrawsView one = some_variables(view, first + i, 1);
        const double draw = view.is_float32 ? load<float>(one.data) : load<double>(one.data);
        const double noise = 2 * rounding_of(view.is_float32) * draw;
        if (!(max(1e-100, noise * noise) < figures.variance && figures.variance < 1e100)) {
          figures = rescaled_figures(groups, one);
        }
        figures.write(out + first + i, view.variables);
      }
    }
  });
}

void ranked_figures(const DrawsView& view, const int64_t* superchain_of, size_t superchains,
                    double* out, const Job& job) {
  const size_t parts = view.draws > 1 ? 2 : 1, length = view.draws / parts;
  const size_t pieces = view.chains * parts, size = pieces * length;
  const NormalScores scores(size, view.variables);
  for_each_variable(view, job, [&] {
    return [&, groups = Superchains(superchain_of, superchains, view.chains, parts, length),
            sorter = Sorter(), folder = Folder(),
            centred = CentredChains()](size_t variable, double* draws) mutable {
      const auto figures_of_scores = [&] {
        if (length == 1) return groups.figures([=](size_t i) { return draws[i] - draws[0]; }, 0);
        centred.load(draws, ChainLayout::whole(pieces, length), 1);
        return groups.figures([&](size_t i) { return centred.mean(i); }, centred.moments().within);
      };
      Figures plain = kUndefined, folded = kUndefined;
      Range range = range_of(draws, view.chains * view.draws);
      if (range.is_finite && parts * length < view.draws) {
        drop_middle_draws(draws, view.chains, view.draws);
        range = range_of(draws, size);
      }
      if (range.is_finite && !range.is_constant()) {
        const Sorted sorted = sorter.sort(draws, size, range);
        scores.assign(sorted, draws);
        plain = figures_of_scores();
        folder.assign(sorted, median(sorted), scores, draws);
        folded = figures_of_scores();
      }
      plain.write(out + variable, view.variables);
      folded.write(out + kNestedFigures * view.variables + variable, view.variables);
    };
  });
}

}  // namespace

void nested_figures(const DrawsView& view, const int64_t* superchain_of, size_t superchains,
                    bool ranked, double* out, const Job& job) {
  (ranked ? ranked_figures : raw_figures)(view, superchain_of, superchains, out, job);
}

}  // namespace mixwell::MIXWELL_ISA
