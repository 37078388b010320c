// The kernel that hands back the normal scores themselves.
#include "common/fold.hpp"
#include "common/gather.hpp"
#include "diagnostics/kernels.hpp"

namespace mixwell::MIXWELL_ISA {

void rank_normalize(const DrawsView& view, bool folded, double* out, const Job& job) {
  const size_t size = view.chains * view.draws;
  const NormalScores scores(size, view.variables, job);
  for_each_variable(view, job, [&] {
    return [&, sorter = Sorter(), folder = Folder()](size_t variable, const double* draws) mutable {
      double* result = out + variable * size;
      const Range range = range_of(draws, size);
      if (!range.is_finite) {
        for (size_t i = 0; i < size; ++i) result[i] = kNaN;
        return;
      }
      const Sorted sorted = sorter.sort(draws, size, range);
      folded ? folder.assign(sorted, median(sorted), scores, result)
             : scores.assign(sorted, result);
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
