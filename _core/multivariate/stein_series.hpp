// What the kernels of Stein's identities share.
#pragma once

#include "common/simd.hpp"

namespace mixwell::MIXWELL_ISA {

// Gives the first four kinds of `SteinFigure` for one series, in units of `unit`, from the sums of
// its batches of `length` terms. It overwrites the sums.
void describe_series(double* sums, size_t batches, size_t length, double unit, double* figures);

}  // namespace mixwell::MIXWELL_ISA
