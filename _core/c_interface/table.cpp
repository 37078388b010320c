#include "c_interface/table.hpp"

#include <stdexcept>
#include <vector>

#include "diagnostics/kernels.hpp"

namespace mixwell {
namespace {

Request translated(const mixwell_request& request) {
  const double probability = request.probability;
  // clang-format off
  switch (request.figure) {
    case MIXWELL_MEAN: return {"mean", 0, 0};
    case MIXWELL_SD: return {"sd", 0, 0};
    case MIXWELL_MEDIAN: return {"median", 0, 0};
    case MIXWELL_MAD: return {"mad", 0, 0};
    case MIXWELL_QUANTILE: return {"quantile", probability, 0};
    case MIXWELL_HDI_LOWER: return {"hdi_lower", probability, 0};
    case MIXWELL_HDI_UPPER: return {"hdi_upper", probability, 0};
    case MIXWELL_RHAT: return {"rhat", 0, 0};
    case MIXWELL_RHAT_BASIC: return {"rhat_basic", 0, 0};
    case MIXWELL_RHAT_INF: return {"rhat_inf", 0, 0};
    case MIXWELL_ESS_BULK: return {"ess_bulk", 0, 0};
    case MIXWELL_ESS_TAIL: return {"ess_tail", 0.05, 0.95};
    case MIXWELL_ESS_MEAN: return {"ess_mean", 0, 0};
    case MIXWELL_ESS_SD: return {"ess_sd", 0, 0};
    case MIXWELL_ESS_QUANTILE: return {"ess_quantile", probability, 0};
    case MIXWELL_MCSE_MEAN: return {"mcse_mean", 0, 0};
    case MIXWELL_MCSE_SD: return {"mcse_sd", 0, 0};
    case MIXWELL_PARETO_KHAT: return {"pareto_both", 0, 0};
    default: throw std::invalid_argument("unknown figure");
  }
  // clang-format on
}

int figures(const mixwell_draws* draws, const mixwell_request* requests, size_t request_count,
            double* out, int threads) noexcept {
  if (!draws) return MIXWELL_BAD_DRAWS;
  const DrawsView view{static_cast<const char*>(draws->data),
                       draws->chains,
                       draws->draws,
                       draws->variables,
                       draws->chain_stride,
                       draws->draw_stride,
                       draws->variable_stride,
                       draws->is_float32 != 0};
  if (!has_valid_size(view) || (view.variables > 0 && !view.data)) return MIXWELL_BAD_DRAWS;
  if (threads < 1) return MIXWELL_BAD_REQUEST;
  if (request_count == 0 || view.variables == 0) return MIXWELL_OK;
  if (!requests || !out) return MIXWELL_BAD_REQUEST;
  try {
    std::vector<Request> wanted(request_count);
    for (size_t i = 0; i < request_count; ++i) wanted[i] = translated(requests[i]);
    compute_statistics(view, wanted.data(), request_count, Criteria{}, out, Job{threads, nullptr});
  } catch (const std::logic_error&) {
    return MIXWELL_BAD_REQUEST;
  } catch (const std::exception&) {
    return MIXWELL_NO_MEMORY;
  }
  return MIXWELL_OK;
}

}  // namespace

const mixwell_api kApi{MIXWELL_API_VERSION, figures};

}  // namespace mixwell
