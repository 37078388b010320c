cdef extern from "bnn/kernels.hpp" namespace "mixwell" nogil:
    void c_piece_rhat "mixwell::piece_rhat"(DrawsView, size_t, cbool, cbool, double*, Job) except +
    void c_variance_parts "mixwell::variance_parts"(DrawsView, double*, Job) except +
    void c_add_predictive "mixwell::add_predictive"(DrawsView, double*, Job) except +


def piece_rhat(block, size_t pieces, cbool ranked, cbool chainwise, int threads):
    """Return R-hat of the chains' pieces, as (chain, variable) or (variable,)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(pieces > 0 and view.draws % pieces == 0, "pieces of one length")
    result = np.empty(block.shape[::2] if chainwise else block.shape[2:])
    cdef double* out = doubles_of(result)
    with nogil:
        c_piece_rhat(view, pieces, ranked, chainwise, out, job)
    return result


def variance_parts(block, int threads):
    """Return the variance between and within chains, as (2, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((2, view.variables))
    cdef double* out = doubles_of(result)
    with nogil:
        c_variance_parts(view, out, job)
    return result


def add_predictive(block, totals):
    """Add the log densities of some test points to `totals` (4, chain, draw)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(1)
    require_that(totals.shape == (4, view.chains, view.draws), "four totals per draw")
    cdef double* out = doubles_of(totals)
    with nogil:
        c_add_predictive(view, out, job)
