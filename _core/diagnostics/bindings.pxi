from libcpp.vector cimport vector


cdef extern from "diagnostics/kernels.hpp" namespace "mixwell" nogil:
    cdef struct Request:
        const char* name
        double first, second

    void c_compute_statistics "mixwell::compute_statistics"(
        DrawsView, const Request*, size_t, double*, Job) except +
    void c_order_statistics "mixwell::order_statistics"(
        DrawsView, const int64_t*, size_t, double*, Job) except +
    void c_rank_normalize "mixwell::rank_normalize"(DrawsView, cbool, double*, Job) except +
    void c_autocovariance "mixwell::autocovariance"(
        DrawsView, size_t, cbool, double*, Job) except +
    void c_initial_sequences "mixwell::initial_sequences"(DrawsView, double*, Job) except +


def statistics(block, requests, int threads):
    """Compute each (name, probability, probability) of `requests`, as (request, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef vector[Request] wanted
    cdef Request request
    encoded = [(name.encode(), first, second) for name, first, second in requests]
    for name, first, second in encoded:
        if not (0 <= first <= 1 and 0 <= second <= 1):
            raise ValueError(f"probabilities {first} and {second} must lie in [0, 1]")
        request.name, request.first, request.second = name, first, second
        wanted.push_back(request)
    result = np.empty((wanted.size(), view.variables))
    cdef double* out = doubles_of(result)
    with nogil:
        c_compute_statistics(view, wanted.data(), wanted.size(), out, job)
    return result


def order_statistics(block, ranks, int threads):
    """Return the draws at `ranks` (variable, k; from 0) of each sorted variable."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef const int64_t[:, ::1] wanted = ranks
    if <size_t>wanted.shape[0] != view.variables:
        raise ValueError(f"ranks has {wanted.shape[0]} rows for {view.variables} variables")
    result = np.empty(ranks.shape)
    if result.size == 0:
        return result
    if ranks.min() < 0 or ranks.max() >= view.chains * view.draws:
        raise ValueError("a rank lies outside the draws")
    cdef double* out = doubles_of(result)
    cdef const int64_t* first = &wanted[0, 0]
    with nogil:
        c_order_statistics(view, first, wanted.shape[1], out, job)
    return result


def rank_normalize(block, cbool folded, int threads):
    """Return normal scores of the pooled ranks, shaped like `block`."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, view.draws))
    cdef double* out = doubles_of(result)
    with nogil:
        c_rank_normalize(view, folded, out, job)
    return result.transpose(1, 2, 0)


def autocovariance(block, size_t lags, cbool normalised, int threads):
    """Return each chain's first `lags` autocovariances or correlations: (chain, lag, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    if not 1 <= lags <= view.draws:
        raise ValueError(f"{lags} lags do not fit {view.draws} draws")
    result = np.empty((view.variables, view.chains, lags))
    cdef double* out = doubles_of(result)
    with nogil:
        c_autocovariance(view, lags, normalised, out, job)
    return result.transpose(1, 2, 0)


def initial_sequences(block, int threads):
    """Return the sd and the positive, monotone and convex times, as (4, chain, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, 4))
    cdef double* out = doubles_of(result)
    with nogil:
        c_initial_sequences(view, out, job)
    return result.T
