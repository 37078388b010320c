// R-hat of chains cut into pieces, together or one chain at a time (Sommer et al. 2024).
#include "bnn/kernels.hpp"
#include "common/gather.hpp"
#include "common/mixing.hpp"
#include "common/ranks.hpp"

namespace mixwell::MIXWELL_ISA {

void piece_rhat(const DrawsView& view, size_t pieces, bool ranked, bool chainwise, double* out,
                const Job& job) {
  const size_t groups = chainwise ? view.chains : 1, size = view.chains * view.draws / groups;
  const ChainLayout layout = ChainLayout::whole(view.chains / groups * pieces, view.draws / pieces);
  const NormalScores scores(ranked ? size : 0, view.variables * groups);
  for_each_variable(view, job, [&] {
    return
        [&, sorter = Sorter(), centred = CentredChains()](size_t variable, double* draws) mutable {
          for (size_t group = 0; group < groups; ++group, draws += size) {
            double& result = out[group * view.variables + variable];
            const Range range = range_of(draws, size);
            if (!range.is_finite || range.is_constant()) {
              result = kNaN;
              continue;
            }
            if (ranked) scores.assign(sorter.sort(draws, size, range), draws);
            centred.load(draws, layout, ranked ? 1 : range.unit_scale());
            result = rhat_of(centred.moments());
          }
        };
  });
}

void variance_parts(const DrawsView& view, double* out, const Job& job) {
  const ChainLayout layout = ChainLayout::whole(view.chains, view.draws);
  for_each_variable(view, job, [&] {
    return [&, centred = CentredChains()](size_t variable, const double* draws) mutable {
      const Range range = range_of(draws, view.chains * view.draws);
      const double scale = range.is_finite ? range.unit_scale() : kNaN;
      centred.load(draws, layout, scale);
      const ChainMoments& moments = centred.moments();
      out[variable] = moments.between * (view.chains - 1) / view.chains / scale / scale;
      out[view.variables + variable] = moments.within / scale / scale;
    };
  });
}

}  // namespace mixwell::MIXWELL_ISA
