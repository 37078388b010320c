// Nested R-hat (Margossian et al. 2024), and what its calibration needs.
#include "common/chains.hpp"
#include "common/gather.hpp"
#include "common/ranks.hpp"
#include "modern/kernels.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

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
};
static_assert(sizeof(Figures) == kNestedFigures * sizeof(double));

constexpr Figures kUndefined{kNaN, kNaN, kNaN, kNaN, kNaN};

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
        layout_(ChainLayout::whole(chains * parts, length)),
        chain_at_(chains),
        chain_means_(chains),
        means_(count) {
    Buffer<size_t> filled(count);
    for (size_t chain = 0; chain < chains; ++chain) {
      const size_t superchain = superchain_of[chain];
      chain_at_[superchain * members_ + filled[superchain]++] = chain;
    }
  }

  Figures figures(const double* values, double scale) {
    const double within_pieces = load_chain_means(values, scale);
    const Sums sums = centre_superchains();
    const double chains = count_ * members_, length = layout_.length;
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
    return {between / within, mean_variance / within, damping(sums, mean_variance),
            chains * (variance / (all_squares / chains)),
            change_ / std::sqrt(chains * max(change_variance, 0.0))};
  }

 private:
  // Of the chain means about their superchain's mean.
  struct Sums {
    double squares, cubes;
  };

  // Puts the chain means in superchain order, and returns the mean variance within a piece.
  double load_chain_means(const double* values, double scale) {
    const size_t chains = count_ * members_;
    const bool is_single = layout_.length == 1;
    if (!is_single) centred_.load(values, layout_, scale);
    const double origin = values[0] * scale;
    const auto mean_of = [&](size_t piece) {
      return is_single ? values[piece] * scale - origin : centred_.mean(piece);
    };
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
    return is_single ? 0 : centred_.moments().within;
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

  const size_t count_, members_, parts_;
  const ChainLayout layout_;
  Buffer<uint32_t> chain_at_;
  Buffer<double> chain_means_, means_;
  CentredChains centred_;
  double change_ = 0, change_squares_ = 0;
};

void drop_middle_draws(double* values, size_t chains, size_t draws) {
  const ChainLayout halves = ChainLayout::halves(chains, draws);
  for (size_t half = 0; half < halves.count; ++half) {
    std::memmove(values + half * halves.length, values + halves.start(half),
                 halves.length * sizeof(double));
  }
}

}  // namespace

void nested_figures(const DrawsView& view, const int64_t* superchain_of, size_t superchains,
                    bool ranked, double* out, const Job& job) {
  const size_t parts = ranked && view.draws > 1 ? 2 : 1, length = view.draws / parts;
  const size_t size = view.chains * parts * length;
  const NormalScores scores(ranked ? size : 0, view.variables);
  const auto write = [&](size_t index, size_t variable, const Figures& figures) {
    const double row[] = {figures.ratio, figures.noise, figures.damping, figures.ess,
                          figures.drift};
    for (size_t i = 0; i < kNestedFigures; ++i) {
      out[(index * kNestedFigures + i) * view.variables + variable] = row[i];
    }
  };

  for_each_variable(view, job, [&] {
    return [&, groups = Superchains(superchain_of, superchains, view.chains, parts, length),
            sorter = Sorter(), folder = Folder()](size_t variable, double* draws) mutable {
      const Range range = range_of(draws, view.chains * view.draws);
      if (!range.is_finite || range.is_constant()) {
        for (size_t index = 0; index <= ranked; ++index) write(index, variable, kUndefined);
      } else if (!ranked) {
        write(0, variable, groups.figures(draws, range.unit_scale()));
      } else {
        if (parts * length < view.draws) drop_middle_draws(draws, view.chains, view.draws);
        const Sorted sorted = sorter.sort(draws, size, range_of(draws, size));
        scores.assign(sorted, draws);
        write(0, variable, groups.figures(draws, 1));
        scores.assign(folder.fold(sorted, median(sorted)), draws);
        write(1, variable, groups.figures(draws, 1));
      }
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
