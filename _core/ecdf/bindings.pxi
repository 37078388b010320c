cdef extern from "ecdf/kernels.hpp" namespace "mixwell" nogil:
    cdef struct EcdfGrid:
        size_t chains, draws, points
        int64_t* first
        double* tails
        size_t width

    void c_ecdf_tails "mixwell::ecdf_tails"(EcdfGrid, Job) except +
    void c_ecdf_simulate "mixwell::ecdf_simulate"(EcdfGrid, size_t, uint64_t, double*, Job) except +
    void c_ecdf_coverage "mixwell::ecdf_coverage"(
        size_t, size_t, size_t, const int64_t*, const int64_t*, double*, Job) except +
    void c_ecdf_counts "mixwell::ecdf_counts"(DrawsView, size_t, uint64_t, double*, Job) except +


cdef EcdfGrid ecdf_grid(size_t chains, size_t draws, first, tails) except *:
    cdef EcdfGrid grid
    require_that(chains > 0 and 0 < draws <= kMaxDrawsPerVariable // chains, "fewer draws")
    require_that(len(first) == len(tails) > 1 and tails.shape[1] > 0, "a row of tails per point")
    grid.chains, grid.draws, grid.points, grid.width = chains, draws, len(first) - 1, tails.shape[1]
    grid.first, grid.tails = integers_below(first, draws + 1), doubles_of(tails)
    return grid


def ecdf_tails(size_t chains, size_t draws, size_t points, size_t width, int threads):
    """Return the first count tabulated at each point, and the two-sided tails from there."""
    cdef Job job = job_of(threads)
    first, tails = np.zeros(points + 1, dtype=np.int64), np.zeros((points + 1, width))
    cdef EcdfGrid grid = ecdf_grid(chains, draws, first, tails)
    with nogil:
        c_ecdf_tails(grid, job)
    return first, tails


def ecdf_simulate(
    size_t chains, size_t draws, first, tails, size_t replicates, uint64_t seed, int threads
):
    """Return the smallest tail of each of `replicates` null data sets."""
    cdef Job job = job_of(threads)
    cdef EcdfGrid grid = ecdf_grid(chains, draws, first, tails)
    result = np.empty(replicates)
    cdef double* out = doubles_of(result)
    with nogil:
        c_ecdf_simulate(grid, replicates, seed, out, job)
    return result


def ecdf_coverage(size_t chains, size_t draws, lower, upper):
    """Return the null probability that all counts lie within the limits."""
    cdef Job job = job_of(1)
    require_that(chains in (1, 2) and len(lower) == len(upper) > 1, "one or two chains")
    require_that(0 < draws <= kMaxDrawsPerVariable // chains, "fewer draws")
    cdef const int64_t* lowest = integers_below(lower, draws + 1)
    cdef const int64_t* highest = integers_below(upper, draws + 1)
    cdef size_t points = len(lower) - 1
    cdef double coverage
    with nogil:
        c_ecdf_coverage(chains, draws, points, lowest, highest, &coverage, job)
    return coverage


def ecdf_counts(block, size_t points, uint64_t seed, int threads):
    """Return each chain's counts among the smallest pooled draws: (variable, chain, point)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, points + 1))
    cdef double* out = doubles_of(result)
    with nogil:
        c_ecdf_counts(view, points, seed, out, job)
    return result
