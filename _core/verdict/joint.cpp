// Faults that no single variable shows, sought in a small sample of a fit's draws and variables.
#include <cmath>

#include "verdict/directions.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Added to each unit variance, so that whitening never magnifies rounding error.
constexpr double kRidge = 1e-6;

// Whole numbers give one sum in any order.
double sum_counts(Doubles counts) {
  double total = 0;
  for (size_t lane = 0; lane < kDoublesPerVector; ++lane) total += counts[lane];
  return total;
}

// One per thread. A piece is one half of one chain.
class Joint {
 public:
  Joint(const DrawsView& view, size_t width)
      : view_(view),
        width_(width),
        length_(view.draws / (kBatchesPerChain + 1)),
        draws_(view.chains * view.draws, width),
        batch_means_(view.chains * kBatchesPerChain, width),
        whitened_(view.chains * kBatchesPerChain, width),
        products_(draws_.pitch(), width),
        factor_(width, width),
        vectors_(3, width),
        halves_{Half(width), Half(width)},
        directions_(view.chains, width),
        series_(view.chains * kBatchesPerChain),
        weights_(view.chains) {}

  void examine(const int64_t* columns, bool has_batches, const Lockstep& lockstep,
               JointFigures& out, double* loadings) {
    out = {kNaN, kNaN, kNaN, kNaN, kNaN, kNaN, kNaN, kNaN, kNaN, kNaN};
    draws_.read(view_, columns, width_);
    if (view_.chains > 1) find_lockstep(lockstep, out);
    if (!has_batches) return;
    standardise();
    for (size_t half = 0; half < 2; ++half) summarise(half);
    whiten();
    out.slow_ess = max(slow_ess(0), slow_ess(1));
    write_loadings(loadings);
    if (view_.chains == 1) return;
    out.shift_t = directions_.shift_t(whitened_);
    write_loadings(loadings + width_);
    if (width_ == 1) return;
    JointFigures second = out;
    compare_correlation(0, out);
    compare_correlation(1, second);
    const double mean_t = (out.correlation_t + second.correlation_t) / 2;
    if (second.correlation_t > out.correlation_t) out = second;
    out.correlation_t = mean_t;
  }

 private:
  // Lower triangles. The last three are over the correlations of the half's pieces.
  struct Half {
    explicit Half(size_t width)
        : products(width, width), total(width, width), low(width, width), high(width, width) {}
    Rows products, total, low, high;
  };

  size_t piece_length() const { return kBatchesPerHalf * length_; }
  size_t first_row(size_t chain, size_t half) const {
    return chain * view_.draws + half * (view_.draws - piece_length());
  }

  Doubles step_signs(size_t chain, size_t draw, size_t at) const {
    const size_t row = chain * view_.draws + draw;
    const Doubles now = load<Doubles>(draws_[row] + at),
                  before = load<Doubles>(draws_[row - 1] + at);
    const Doubles one = Doubles{} + 1;
    return now > before ? one : now < before ? -one : Doubles{};
  }

  void find_lockstep(const Lockstep& lockstep, JointFigures& out) const {
    const size_t chains = view_.chains, steps = view_.draws - 1;
    const size_t groups = min(kBatchesPerChain, steps);
    double total = 0, squares = 0, moves = 0;
    for (size_t group = 0; group < groups; ++group) {
      Doubles pairs{}, moved{};
      for (size_t step = group * steps / groups; step < (group + 1) * steps / groups; ++step) {
        for (size_t at = 0; at < width_; at += kDoublesPerVector) {
          // Summing over the chains first keeps each addition from waiting for the one before.
          Doubles partners{}, own_pairs{}, own_moves{};
          for (size_t chain = 0; chain < chains; ++chain) {
            const Doubles signs = step_signs(chain, step + 1, at);
            own_pairs += signs * partners;
            own_moves += signs * signs;
            partners = chains <= lockstep.few_chains ? partners + signs : signs;
          }
          pairs += own_pairs;
          moved += own_moves;
        }
      }
      const double agreement = sum_counts(pairs);
      total += agreement;
      squares += agreement * agreement;
      moves += sum_counts(moved) * (chains - 1) / (chains <= lockstep.few_chains ? 2 : chains);
    }
    if (moves < lockstep.least_moves || groups < 2) return;
    out.lockstep = total / moves;
    out.lockstep_t = total / std::sqrt(max(groups * squares - total * total, 0.0) / (groups - 1));
  }

  void standardise() {
    const size_t count = draws_.count();
    for (size_t at = 0; at < width_; at += kOctet) {
      const auto row = [&](size_t index) { return load_octet(draws_[index] + at); };
      // Scaling first keeps the squares of any finite draws finite.
      Octet low = Octet{} - 1e-300, high{}, mean{}, squares{};
      for (size_t i = 0; i < count; ++i) {
        const Octet some = row(i);
        low = Octet::of([&](size_t k) { return min(low.parts[k], some.parts[k]); });
        high = Octet::of([&](size_t k) { return max(high.parts[k], some.parts[k]); });
      }
      const Octet unit = Octet::of([&](size_t k) { return 1 / max(high.parts[k], -low.parts[k]); });
      const Octet origin = row(0) * unit;
      for (size_t i = 0; i < count; ++i) {
        const Octet value = row(i) * unit - origin;
        mean = mean + value;
        squares = squares + value * value;
      }
      mean = mean * (1.0 / count);
      double scales[kOctet];
      store_octet(scales, squares * (1.0 / count) - mean * mean);
      for (double& scale : scales) scale = scale > 0 ? 1 / std::sqrt(scale) : 0;
      const Octet scale = load_octet(scales);
      for (size_t i = 0; i < count; ++i) {
        store_octet(draws_[i] + at, (row(i) * unit - origin - mean) * scale);
      }
    }
  }

  void summarise(size_t half) {
    Half& sums = halves_[half];
    sums.products.clear();
    sums.total.clear();
    double *mean = vectors_[0], *precision = vectors_[1];
    for (size_t chain = 0; chain < view_.chains; ++chain) {
      checkpoint();
      vectors_.clear();
      for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) {
        double* means = batch_means_[first_batch(chain, half) + batch];
        const size_t first = first_row(chain, half) + batch * length_;
        for (size_t at = 0; at < width_; at += kOctet) {
          Octet total{};
          for (size_t i = first; i < first + length_; ++i)
            total = total + load_octet(draws_[i] + at);
          store_octet(means + at, total * (1.0 / length_));
        }
        add_multiple(mean, 1.0 / kBatchesPerHalf, means, width_);
      }
      mean_products(draws_, draws_, width_, first_row(chain, half), piece_length(),
                    Triangle::kLower, products_);
      for (size_t i = 0; i < width_; ++i) {
        precision[i] = 1 / std::sqrt(max(products_[i][i] - mean[i] * mean[i], kRidge));
        add_multiple(sums.products[i], 1.0 / view_.chains, products_[i], i + 1);
        for (size_t j = 0; j < i; j += kDoublesPerVector) {
          const Doubles covariance =
              load<Doubles>(products_[i] + j) - mean[i] * load<Doubles>(mean + j);
          const Doubles r = covariance * precision[i] * load<Doubles>(precision + j);
          store(sums.total[i] + j, load<Doubles>(sums.total[i] + j) + r);
          store(sums.low[i] + j, chain ? min(load<Doubles>(sums.low[i] + j), r) : r);
          store(sums.high[i] + j, chain ? max(load<Doubles>(sums.high[i] + j), r) : r);
        }
      }
    }
  }

  // Makes `factor_` the inverse of the lower triangle L for which L'L is the pooled covariance.
  void whiten() {
    products_.clear();
    for (size_t i = 0; i < width_; ++i) {
      for (const Half& half : halves_) add_multiple(products_[i], 0.5, half.products[i], i + 1);
    }
    factorise(products_, width_, kRidge);
    invert(products_, width_, factor_);
    whitened_.clear();
    for (size_t i = 0; i < width_; ++i) {
      for (size_t row = 0; row < batch_means_.count(); ++row) {
        add_multiple(whitened_[row], batch_means_[row][i], factor_[i], i + 1);
      }
    }
  }

  // The coefficients, on the standardised variables, of a direction among the whitened ones.
  const double* coefficients(const double* direction) {
    for (size_t i = 0; i < width_; ++i) vectors_[0][i] = dot(factor_[i], direction, i + 1);
    return vectors_[0];
  }

  // Each coefficient times its variable's sd given the others, which collinearity cannot inflate.
  void write_loadings(double* loadings) {
    const double* weights = coefficients(directions_.agreed());
    for (size_t i = 0; i < width_; ++i) {
      loadings[i] = weights[i] / std::sqrt(dot(factor_[i], factor_[i], i + 1));
    }
  }

  // Batch means hold nearly all the variance of a slow series, and little of a fast one's.
  double slow_ess(size_t suggesting) {
    const size_t held_out = 1 - suggesting, count = view_.chains * kBatchesPerHalf;
    const double* weights = coefficients(directions_.leading(whitened_, suggesting, 1));
    const double* batches = directions_.project(whitened_, suggesting);
    double mean = 0, batch_square = 0, square = 0;
    for (size_t chain = 0; chain < view_.chains; ++chain) {
      for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) {
        const double value = batches[first_batch(chain, held_out) + batch];
        mean += value / count;
        batch_square += value * value / count;
      }
    }
    for (size_t i = 0; i < width_; ++i) {
      const double* products = halves_[held_out].products[i];
      square += weights[i] * weights[i] * (products[i] + kRidge);
      for (size_t j = 0; j < i; ++j) square += 2 * weights[i] * weights[j] * products[j];
    }
    const double between = (batch_square - mean * mean) * count / (count - 1);
    return between > 0 ? 2 * count * max(square - batch_square, 0.0) / between : kInfinity;
  }

  // Fills a piece's entries of `series_` with batch means whose mean is its correlation.
  double correlation_in(size_t chain, size_t half, size_t i, size_t j) {
    const size_t first = first_row(chain, half), count = piece_length();
    double mean_i = 0, mean_j = 0, square_i = 0, square_j = 0, total = 0;
    for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) {
      mean_i += batch_means_[first_batch(chain, half) + batch][i] / kBatchesPerHalf;
      mean_j += batch_means_[first_batch(chain, half) + batch][j] / kBatchesPerHalf;
    }
    double* batches = &series_[first_batch(chain, half)];
    for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) {
      double product = 0;
      for (size_t row = first + batch * length_; row < first + (batch + 1) * length_; ++row) {
        const double x = draws_[row][i] - mean_i, y = draws_[row][j] - mean_j;
        square_i += x * x;
        square_j += y * y;
        product += x * y;
      }
      batches[batch] = product / length_;
    }
    const double sds = std::sqrt(max(square_i / count, kRidge) * max(square_j / count, kRidge));
    for (size_t batch = 0; batch < kBatchesPerHalf; ++batch) total += batches[batch] /= sds;
    return total / kBatchesPerHalf;
  }

  void compare_correlation(size_t suggesting, JointFigures& out) {
    const Half& sums = halves_[suggesting];
    const size_t chains = view_.chains;
    size_t first = 1, second = 0;
    double widest = 0;
    for (size_t i = 1; i < width_; ++i) {
      for (size_t j = 0; j < i; ++j) {
        const double mean = sums.total[i][j] * (1.0 / chains);
        const double gap = max(sums.high[i][j] - mean, mean - sums.low[i][j]);
        if (gap > widest) widest = gap, first = i, second = j;
      }
    }
    size_t odd = 0;
    double total = 0, own = 0;
    for (size_t chain = 0; chain < chains; ++chain) {
      const double held_out = correlation_in(chain, 1 - suggesting, first, second);
      weights_[chain] =
          correlation_in(chain, suggesting, first, second) - sums.total[first][second] / chains;
      total += held_out;
      if (std::fabs(weights_[chain]) >= std::fabs(weights_[odd])) odd = chain, own = held_out;
    }
    out.correlation_t = contrast_t(series_.data(), weights_.data(), chains, 1 - suggesting);
    out.first = second, out.second = first, out.chain = odd;
    out.own = own, out.others = (total - own) / (chains - 1);
  }

  const DrawsView view_;
  // Variables, and draws in a batch.
  const size_t width_, length_;
  Rows draws_, batch_means_, whitened_, products_, factor_, vectors_;
  Half halves_[2];
  Directions directions_;
  Buffer<double> series_, weights_;
};

}  // namespace

void joint_figures(const DrawsView& view, const Fits& fits, bool has_batches,
                   const Lockstep& lockstep, JointFigures* out, double* loadings, const Job& job) {
  parallel(job, fits.count, view.chains * view.draws * fits.width, [&](WorkQueue& queue) {
    Joint joint(view, fits.width);
    for (size_t fit; queue.next(fit);) {
      joint.examine(fits.columns + fit * fits.width, has_batches, lockstep, out[fit],
                    loadings + 2 * fit * fits.width);
    }
  });
}

}  // namespace mixwell::MIXWELL_ISA
