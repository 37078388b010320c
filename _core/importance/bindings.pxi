cdef extern from "importance/kernels.hpp" namespace "mixwell" nogil:
    cdef struct TailRule:
        double* efficiencies
        size_t length

    void c_psis "mixwell::psis"(DrawsView, cbool, TailRule, double*, double*, Job) except +
    void c_leave_one_out "mixwell::leave_one_out"(DrawsView, TailRule, double*, Job) except +
    void c_log_sum_exp "mixwell::log_sum_exp"(DrawsView, double*, Job) except +
    void c_weighted_statistics "mixwell::weighted_statistics"(
        DrawsView, const double*, const Request*, size_t, double*, Job) except +


cdef TailRule tail_rule(result, efficiencies, size_t length) except *:
    """Keep the efficiencies in the last row of `result`, where the kernel fills in any NaN."""
    result[-1] = efficiencies
    require_that(not (result[-1] <= 0).any() and not np.isinf(result[-1]).any(), "efficiencies above 0")
    return TailRule(doubles_of(result[-1]), length)


def psis(block, efficiencies, log_weights, int threads, cbool negated=False, size_t tail_length=0):
    """Fill `log_weights` (variable, chain, draw). Return k, ESS, ties and efficiency, by variable."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(log_weights.shape == (view.variables, view.chains, view.draws), "a weight per draw")
    result = np.empty((4, view.variables))
    cdef TailRule rule = tail_rule(result, efficiencies, tail_length)
    cdef double* weights = doubles_of(log_weights)
    cdef double* out = doubles_of(result)
    with nogil:
        c_psis(view, negated, rule, weights, out, job)
    return result


def leave_one_out(block, efficiencies, int threads):
    """Return elpd, its MCSE, p, k, the weights' ESS and the efficiency, as (6, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((6, view.variables))
    cdef TailRule rule = tail_rule(result, efficiencies, 0)
    cdef double* out = doubles_of(result)
    with nogil:
        c_leave_one_out(view, rule, out, job)
    return result


def log_sum_exp(block, int threads):
    """Return the log of the sum of each variable's exponentials."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty(view.variables)
    cdef double* out = doubles_of(result)
    with nogil:
        c_log_sum_exp(view, out, job)
    return result


def weighted_statistics(block, const double[:, ::1] weights, requests, int threads):
    """Like `statistics`, under `weights` (chain, draw), of which the largest is 1."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that((weights.shape[0], weights.shape[1]) == block.shape[:2], "a weight per draw")
    require_that(np.min(weights) >= 0 and np.max(weights) == 1, "weights from 0 up to 1")
    cdef vector[Request] wanted
    encoded = [(name.encode(), first, second) for name, first, second in requests]
    for name, first, second in encoded:
        wanted.push_back(Request(name, first, second))
    result = np.empty((wanted.size(), view.variables))
    cdef double* out = doubles_of(result)
    cdef const double* first_weight = &weights[0, 0]
    with nogil:
        c_weighted_statistics(view, first_weight, wanted.data(), wanted.size(), out, job)
    return result
