from libcpp.vector cimport vector


cdef extern from "diagnostics/kernels.hpp" namespace "mixwell" nogil:
    cdef struct Request:
        const char* name
        double first, second

    cdef struct Criteria:
        double stall_share
        size_t few_values, least_cycles, edge_parts, tail_draws
        double lightest_tail, pareto_floor, peak_floor, lone_floor, folded_floor, rhat_ceiling
        double start_ess_floor

    void c_compute_statistics "mixwell::compute_statistics"(
        DrawsView, const Request*, size_t, Criteria, double*, Job) except +
    void c_rank_normalize "mixwell::rank_normalize"(DrawsView, cbool, double*, Job) except +
    void c_autocovariance "mixwell::autocovariance"(
        DrawsView, size_t, cbool, double*, Job) except +
    void c_initial_sequences "mixwell::initial_sequences"(DrawsView, double*, Job) except +


cdef Criteria NO_CRITERIA


def statistics(block, requests, int threads, criteria=None):
    """Compute each (name, first, second) of `requests`, as (request, variable).

    `criteria` maps the name of each field of `Criteria` to its value.
    """
    cdef Criteria given = NO_CRITERIA
    if criteria is not None:
        given = criteria
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef vector[Request] wanted
    cdef Request request
    # Tuples keep the names alive while the GIL is released.
    cdef tuple held = tuple(requests)
    wanted.reserve(len(held))
    for item in held:
        require_that(isinstance(item, tuple) and len(<tuple>item) == 3, "requests as triples")
        request.name = PyUnicode_AsUTF8AndSize((<tuple>item)[0], NULL)
        request.first, request.second = (<tuple>item)[1], (<tuple>item)[2]
        wanted.push_back(request)
    result = np.empty((wanted.size(), view.variables))
    cdef double* out = doubles_of(result)
    with nogil:
        c_compute_statistics(view, wanted.data(), wanted.size(), given, out, job)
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


cdef extern from "diagnostics/kernels.hpp" namespace "mixwell" nogil:
    const size_t kNestedFigures

    void c_local_curve "mixwell::local_curve"(DrawsView, double*, Job) except +
    void c_local_ess "mixwell::local_ess"(DrawsView, const double*, size_t, double*, Job) except +
    void c_walk_labels "mixwell::walk_labels"(
        int64_t*, const uint64_t*, size_t, size_t, size_t, double, double*, Job) except +
    void c_nested_figures "mixwell::nested_figures"(
        DrawsView, const int64_t*, size_t, cbool, double*, Job) except +


def local_curve(block, int threads):
    """Return the sorted draws and the local R-hat after each, as (variable, 2, pooled draw)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(view.draws >= 2, "two draws per chain")
    result = np.empty((view.variables, 2, view.chains * view.draws))
    cdef double* out = doubles_of(result)
    with nogil:
        c_local_curve(view, out, job)
    return result


def local_ess(block, cuts, int threads):
    """Return the ESS and within-chain time of x <= cut, as (variable, 2, cut)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(view.draws >= 2 and len(cuts) == block.shape[2], "a row of cuts per variable")
    cdef size_t count = cuts.shape[1]
    cdef const double* first = doubles_of(cuts)
    result = np.empty((view.variables, 2, count))
    cdef double* out = doubles_of(result)
    with nogil:
        c_local_ess(view, first, count, out, job)
    return result


def walk_labels(starts, const uint64_t[::1] seeds, size_t draws, double level, int threads):
    """Walk on from the counts `starts` (walk, chain). Return where each stopped, and its peak."""
    cdef Job job = job_of(threads)
    ends = np.array(starts, dtype=np.int64, order="C")
    cdef size_t walks = ends.shape[0], chains = ends.shape[1]
    require_that(<size_t>seeds.shape[0] == walks, "a seed per walk")
    require_that(draws <= kMaxDrawsPerVariable // chains, "fewer draws")
    cdef int64_t* counts = integers_below(ends, draws + 1)
    cdef const uint64_t* first_seed = &seeds[0]
    peaks = np.empty(walks)
    cdef double* out = doubles_of(peaks)
    with nogil:
        c_walk_labels(counts, first_seed, walks, chains, draws, level, out, job)
    return ends, peaks


def nested_figures(block, superchain_of, cbool ranked, int threads):
    """Return ratio, noise, damping, ESS and drift, as (view, figure, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    sizes = np.bincount(superchain_of)
    cdef size_t count = len(sizes)
    require_that(count > 1 and np.all(sizes * count == view.chains), "equal superchains")
    cdef const int64_t* ids = integers_below(superchain_of, count)
    result = np.empty((2 if ranked else 1, kNestedFigures, view.variables))
    cdef double* out = doubles_of(result)
    with nogil:
        c_nested_figures(view, ids, count, ranked, out, job)
    return result
