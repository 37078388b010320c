#include "common/range.hpp"

#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

Range range_of_piece(const double* values, size_t count) {
  constexpr size_t kWidth = kDoublesPerVector, kUnroll = 4;
  // x - x is 0 for a finite x and NaN otherwise, and a sum keeps the NaN.
  double low = values[0], high = low, poison = 0;
  Doubles lows[kUnroll], highs[kUnroll], poisons[kUnroll] = {};
  for (size_t part = 0; part < kUnroll; ++part) lows[part] = highs[part] = Doubles{} + low;
  constexpr size_t kStep = kUnroll * kWidth;
  const auto take = [&](size_t begin) {
    for (size_t part = 0; part < kUnroll; ++part) {
      const Doubles x = load<Doubles>(values + begin + part * kWidth);
      lows[part] = min(lows[part], x);
      highs[part] = max(highs[part], x);
      poisons[part] += x - x;
    }
  };
  if (count < kStep) {
    for (size_t i = 0; i < count; ++i) {
      low = min(low, values[i]);
      high = max(high, values[i]);
      poison += values[i] - values[i];
    }
    return {low, high, poison == 0};
  }
  for (size_t i = 0; i + kStep < count; i += kStep) take(i);
  take(count - kStep);
  for (size_t part = 1; part < kUnroll; ++part) {
    lows[0] = min(lows[0], lows[part]);
    highs[0] = max(highs[0], highs[part]);
    poisons[0] += poisons[part];
  }
  for (size_t lane = 0; lane < kWidth; ++lane) {
    low = min(low, lows[0][lane]);
    high = max(high, highs[0][lane]);
    poison += poisons[0][lane];
  }
  return {low, high, poison == 0};
}

}  // namespace

Range range_of(const double* values, size_t count) {
  constexpr size_t kPieces = 8;
  if (count < kMinStepsToShare) return range_of_piece(values, count);
  Range pieces[kPieces];
  share_out(kPieces, count / kPieces, [&](size_t i) {
    const size_t begin = i * count / kPieces;
    pieces[i] = range_of_piece(values + begin, (i + 1) * count / kPieces - begin);
  });
  Range all = pieces[0];
  for (const Range& piece : pieces) {
    all = {min(all.low, piece.low), max(all.high, piece.high), all.is_finite && piece.is_finite};
  }
  return all;
}

bool has_nan(const double* values, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (values[i] != values[i]) return true;
  }
  return false;
}

}  // namespace mixwell::MIXWELL_ISA
