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
  size_t i = 0;
  for (; i + kUnroll * kWidth <= count; i += kUnroll * kWidth) {
    for (size_t part = 0; part < kUnroll; ++part) {
      const Doubles x = load<Doubles>(values + i + part * kWidth);
      lows[part] = min(lows[part], x);
      highs[part] = max(highs[part], x);
      poisons[part] += x - x;
    }
  }
  for (; i < count; ++i) {
    low = min(low, values[i]);
    high = max(high, values[i]);
    poison += values[i] - values[i];
  }
  for (size_t part = 0; part < kUnroll; ++part) {
    for (size_t lane = 0; lane < kWidth; ++lane) {
      low = min(low, lows[part][lane]);
      high = max(high, highs[part][lane]);
      poison += poisons[part][lane];
    }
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
