// Stein's identities for combinations and for shapes, in a small sample of a fit's variables.
#include <cmath>

#include "multivariate/stein.hpp"
#include "multivariate/stein_series.hpp"
#include "verdict/rows.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// A direction that stands out is found in this many steps, and any other is as valid to test.
constexpr int kPowerSteps = 48;
// With these, the series of shape are uncorrelated with those of location and spread in normal
// draws.
constexpr double kDamping = 0.3, kSkewCentre = 0.72, kTailCentre = 2.27;
// The sds of the series of skew and of a damped draw there, which balance the parts of `kFunnel`.
constexpr double kSkewSd = 1.3, kDampedSd = 0.62;

// The sample's draws in units of their sds, and their gradients in those units.
class Standardised {
 public:
  Standardised(const DrawsView& draws, const DrawsView& gradients, const SteinSample& sample)
      : x(draws.chains * draws.draws, sample.width), g(x.count(), sample.width) {
    x.read(draws, sample.columns, sample.width);
    g.read(gradients, sample.columns, sample.width);
    Rows units(3, sample.width);
    for (size_t at = 0; at < sample.width; ++at) {
      units[0][at] = sample.centres[at];
      units[1][at] = 1 / sample.sds[at];
      units[2][at] = sample.sign * sample.sds[at];
    }
    for (size_t row = 0; row < x.count(); ++row) {
      for (size_t at = 0; at < sample.width; at += kOctet) {
        const Octet gaps = load_octet(x[row] + at) - load_octet(units[0] + at);
        store_octet(x[row] + at, gaps * load_octet(units[1] + at));
        store_octet(g[row] + at, load_octet(g[row] + at) * load_octet(units[2] + at));
      }
    }
  }

  Rows x, g;
};

void normalise(double* vector, size_t width) {
  const double scale = 1 / std::sqrt(dot(vector, vector, width));
  for (size_t at = 0; at < width; ++at) vector[at] *= scale;
}

// Finds the eigenvector with the highest (`side` 1) or the lowest (-1) eigenvalue of a symmetric
// matrix whose trace is 0.
void extreme_axis(const Rows& matrix, size_t width, double side, double* axis) {
  Rows vectors(2, width);
  double squares = 0, longest = -1;
  for (size_t i = 0; i < width; ++i) {
    const double length = dot(matrix[i], matrix[i], width);
    squares += length;
    if (length > longest) std::memcpy(axis, matrix[i], width * sizeof(double)), longest = length;
  }
  // No eigenvalue is larger in size than the matrix's norm. So once half of that is added to each,
  // the wanted one is the largest in size, and repeated multiplication finds it.
  const double shift = std::sqrt(squares) / 2;
  for (int step = 0; step < kPowerSteps; ++step) {
    vectors.clear(0);
    add_multiple(vectors[0], shift, axis, width);
    for (size_t i = 0; i < width; ++i) add_multiple(vectors[0], side * axis[i], matrix[i], width);
    std::memcpy(axis, vectors[0], width * sizeof(double));
    normalise(axis, width);
  }
}

// The combinations that look worst in `count` draws from `first` on. Each has weights for the draws
// and dual weights for the gradients. The two have the product 1, which is all the identities need.
class Suggestions {
 public:
  Suggestions(const Standardised& sample, size_t width, size_t first, size_t count, double ridge)
      : weights(kCombinations, width), duals(kCombinations, width) {
    const size_t pitch = sample.x.pitch();
    Rows root(pitch, width), products(pitch, width), units(kCombinations, width), pull(1, width);
    mean_products(sample.x, sample.x, width, first, count, Triangle::kLower, root);
    mean_products(sample.g, sample.x, width, first, count, Triangle::kBoth, products);
    for (size_t row = first; row < first + count; ++row) {
      add_multiple(pull[0], 1, sample.g[row], width);
    }
    // Once the draws are whitened, every direction is about as noisy as any other.
    factorise(root, width, ridge);
    Rows whitener(width, width);
    invert(root, width, whitener);
    const Rows spread = symmetric_part(product(root, product(products, whitener, width), width));
    extreme_axis(spread, width, -1, units[kWidest]);
    extreme_axis(spread, width, 1, units[kNarrowest]);
    for (size_t i = 0; i < width; ++i) units[kMostShifted][i] = dot(root[i], pull[0], width);
    normalise(units[kMostShifted], width);
    for (size_t kind = 0; kind < kCombinations; ++kind) {
      for (size_t i = 0; i < width; ++i) {
        weights[kind][i] = dot(whitener[i], units[kind], width);
        add_multiple(duals[kind], units[kind][i], root[i], width);
      }
    }
  }

  Rows weights, duals;

 private:
  static Rows product(const Rows& left, const Rows& right, size_t width) {
    Rows result(width, width);
    for (size_t i = 0; i < width; ++i) {
      for (size_t k = 0; k < width; ++k) add_multiple(result[i], left[i][k], right[k], width);
    }
    return result;
  }

  // Less the mean of its diagonal, which moves no eigenvector.
  static Rows symmetric_part(Rows matrix) {
    const size_t width = matrix.count();
    double trace = 0;
    for (size_t i = 0; i < width; ++i) trace += matrix[i][i];
    for (size_t i = 0; i < width; ++i) {
      matrix[i][i] -= trace / width;
      for (size_t j = 0; j < i; ++j) {
        matrix[i][j] = matrix[j][i] = (matrix[i][j] + matrix[j][i]) / 2;
      }
    }
    return matrix;
  }
};

// Each half of the draws suggests the combinations that the other half tests.
void describe_combinations(const Standardised& sample, const SteinSample& settings, double* out,
                           double* loadings) {
  const size_t width = settings.width, half = sample.x.count() / 2, count = 2 * half;
  RawBuffer<double> sums(kCombinations * count), slopes(kCombinations * count);
  for (size_t first = 0; first < count; first += half) {
    const Suggestions found(sample, width, half - first, half, settings.ridge);
    for (size_t kind = 0; kind < kCombinations; ++kind) {
      for (size_t row = first; row < first + half; ++row) {
        sums[kind * count + row] = dot(found.weights[kind], sample.x[row], width);
        slopes[kind * count + row] = dot(found.duals[kind], sample.g[row], width);
      }
      for (size_t i = 0; i < width; ++i) {
        loadings[kind * width + i] += std::fabs(found.weights[kind][i]);
      }
    }
  }
  const auto as_view = [=](const double* values) {
    const ptrdiff_t step = sizeof(double), length = count;
    const char* data = reinterpret_cast<const char*>(values);
    return DrawsView{data, 1, count, kCombinations, 0, step, step * length, false};
  };
  stein_moments(as_view(sums.data()), as_view(slopes.data()), min(settings.batches, count),
                settings.edge_width, out, Job{1, nullptr});
}

// For any smooth f, the series f g + f' has the mean 0. Each f here is a damped polynomial, so that
// its series keeps a finite variance under heavy tails. `out` has a row for each `SteinShape`.
void shape_terms(const double* x, const double* g, size_t width, double balance, Rows& out) {
  const double spread = dot(x, g, width) + width, radius = dot(x, x, width);
  for (size_t at = 0; at < width; at += kDoublesPerVector) {
    const Doubles value = load<Doubles>(x + at), slope = load<Doubles>(g + at);
    const Doubles square = value * value, damping = 1 / (1 + kDamping * square);
    const Doubles pull = slope - 2 * kDamping * value * damping;
    const Doubles skew = damping * ((square - kSkewCentre) * pull + 2 * value);
    store(out[kSkew] + at, skew);
    store(out[kTails] + at, damping * ((square - kTailCentre) * (value * pull + 1) + 2 * square));
    const Doubles of_others = damping * value * (spread - value * slope - 1);
    store(out[kFunnel] + at, skew + of_others * balance);
  }
  const double unit = std::sqrt(2.0 * width + 4), excess = (radius - width - 2) / unit;
  const double soft = 1 / std::sqrt(1 + excess * excess / 4);
  out[kJointTails][0] = soft * (excess * spread + 2 * radius * soft * soft / unit);
}

void describe_shapes(const Standardised& sample, const SteinSample& settings, double* out) {
  const size_t width = settings.width, count = sample.x.count(), series = kJointTails * width + 1;
  const size_t batches = min(settings.batches, count), length = count / batches;
  const double balance = kSkewSd / (kDampedSd * std::sqrt(2.0 * max<size_t>(width - 1, 1)));
  Rows terms(kJointTails + 1, width);
  // The rows of `terms` follow one another, so one long row holds them all.
  const size_t span = kJointTails * terms.pitch() + 1;
  Rows sums(batches, span), squares(1, span);
  for (size_t batch = 0, row = count % batches; batch < batches; ++batch) {
    for (const size_t end = row + length; row < end; ++row) {
      shape_terms(sample.x[row], sample.g[row], width, balance, terms);
      double *total = sums[batch], *squared = squares[0];
      for (size_t at = 0; at < span; at += kDoublesPerVector) {
        const Doubles term = load<Doubles>(terms[0] + at);
        store(total + at, load<Doubles>(total + at) + term);
        store(squared + at, load<Doubles>(squared + at) + term * term);
      }
    }
  }
  Buffer<double> own(batches);
  for (size_t index = 0; index < series; ++index) {
    const size_t at = index / width * terms.pitch() + index % width;
    double mean = 0, figures[kSteinFigures] = {};
    for (size_t batch = 0; batch < batches; ++batch) mean += own[batch] = sums[batch][at];
    mean /= batches * length;
    const double sd = std::sqrt(squares[0][at] / (batches * length) - mean * mean);
    describe_series(own.data(), batches, length, sd, figures);
    for (size_t row = 0; row < kSteinFigures; ++row) out[row * series + index] = figures[row];
  }
}

}  // namespace

void stein_sample(const DrawsView& draws, const DrawsView& gradients, const SteinSample& settings,
                  double* combinations, double* loadings, double* shapes) {
  const Standardised sample(draws, gradients, settings);
  describe_combinations(sample, settings, combinations, loadings);
  if (shapes) describe_shapes(sample, settings, shapes);
}

}  // namespace mixwell::MIXWELL_ISA
