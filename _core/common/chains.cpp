#include "common/chains.hpp"

namespace mixwell::MIXWELL_ISA {

void CentredChains::load(const double* values, const ChainLayout& layout, double scale) {
  moments_ = {layout.count, layout.length, 0, 0, 0};
  rows_.reserve(groups() * (layout.length + kPadding));
  means_.reserve(groups());
  squares_.reserve(groups());
  Quad mean_sums{}, square_sums{};
  for (size_t index = 0; index < groups(); ++index) {
    load_group(index, values, layout, scale);
    mean_sums += means_[index];
    square_sums += squares_[index];
  }
  moments_.mean = sum_lanes(mean_sums) / layout.count;
  moments_.within = sum_lanes(square_sums) / (layout.count * layout.length);
  double spread = 0;
  for (size_t chain = 0; chain < layout.count; ++chain) {
    spread += (mean(chain) - moments_.mean) * (mean(chain) - moments_.mean);
  }
  moments_.between = layout.count > 1 ? spread / (layout.count - 1) : 0;
}

void CentredChains::load_group(size_t index, const double* values, const ChainLayout& layout,
                               double scale) {
  const size_t length = layout.length;
  Quad* rows = &rows_[index * (length + kPadding)];
  // A lane without a chain reads the first chain, times zero.
  const double* chains[kLanes];
  double lane_scales[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const size_t chain = index * kLanes + lane;
    chains[lane] = values + (chain < layout.count ? layout.start(chain) : 0);
    lane_scales[lane] = chain < layout.count ? scale : 0;
  }
  const Quad scales{lane_scales[0], lane_scales[1], lane_scales[2], lane_scales[3]};
  const auto draw = [&](size_t t) {
    return Quad{chains[0][t], chains[1][t], chains[2][t], chains[3][t]} * scales;
  };

  const Quad first = draw(0);
  Quad sums[4] = {};
  size_t t = 0;
  for (; t + 4 <= length; t += 4) {
    Quad four[4];
    for (size_t lane = 0; lane < kLanes; ++lane) four[lane] = load_quad(chains[lane] + t);
    transpose(four[0], four[1], four[2], four[3]);
    for (size_t i = 0; i < 4; ++i) sums[i] += rows[t + i] = four[i] * scales - first;
  }
  for (; t < length; ++t) sums[0] += rows[t] = draw(t) - first;
  const Quad shift = ((sums[0] + sums[1]) + (sums[2] + sums[3])) / static_cast<double>(length);
  means_[index] = (first - values[0] * scales) + shift;

  Quad squares[4] = {};
  const auto centre = [&](size_t row, Quad& total) {
    rows[row] -= shift;
    total += rows[row] * rows[row];
  };
  for (t = 0; t + 4 <= length; t += 4) {
    for (size_t i = 0; i < 4; ++i) centre(t + i, squares[i]);
  }
  for (; t < length; ++t) centre(t, squares[0]);
  squares_[index] = (squares[0] + squares[1]) + (squares[2] + squares[3]);
  for (size_t i = 0; i < kPadding; ++i) rows[length + i] = Quad{};
}

}  // namespace mixwell::MIXWELL_ISA
