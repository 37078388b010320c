cdef extern from "classic/kernels.hpp" namespace "mixwell" nogil:
    cdef struct Window:
        int64_t begin, end

    cdef struct Mixture:
        const double* centres
        const double* widths
        size_t components, dimensions

    void c_gelman_rubin "mixwell::gelman_rubin"(
        DrawsView, const Window*, size_t, cbool, double*, Job) except +
    void c_spectrum_at_zero "mixwell::spectrum_at_zero"(DrawsView, double*, Job) except +
    void c_geweke "mixwell::geweke"(DrawsView, const Window*, size_t, double*, Job) except +
    void c_heidelberger_welch "mixwell::heidelberger_welch"(
        DrawsView, double, double*, Job) except +
    void c_raftery_lewis "mixwell::raftery_lewis"(DrawsView, double, double*, Job) except +
    void c_correlation_lags "mixwell::correlation_lags"(DrawsView, cbool, double*, Job) except +
    void c_batch_pilot "mixwell::batch_pilot"(DrawsView, size_t, double*, Job) except +
    void c_batch_means "mixwell::batch_means"(
        DrawsView, const int64_t*, cbool, double*, Job) except +
    void c_mser "mixwell::mser"(DrawsView, size_t, double*, Job) except +
    void c_chain_densities "mixwell::chain_densities"(
        DrawsView, const double*, size_t, double*, Job) except +
    void c_hellinger_between "mixwell::hellinger_between"(DrawsView, double*, Job) except +
    void c_hellinger_along "mixwell::hellinger_along"(DrawsView, size_t, double*, Job) except +
    void c_mixture_log_density "mixwell::mixture_log_density"(
        Mixture, const double*, size_t, double*, Job) except +


cdef DrawsView view_with_draws(block, size_t least) except *:
    cdef DrawsView view = view_of(block)
    if view.draws < least:
        raise ValueError(f"the kernel needs {least} draws per chain, not {view.draws}")
    return view


cdef const Window* windows_of(windows, size_t draws) except NULL:
    """Point at (window, 2) first and past-the-last draws. The caller keeps `windows` alive."""
    cdef const int64_t[:, ::1] bounds = windows
    if bounds.shape[0] == 0 or bounds.shape[1] != 2:
        raise ValueError("windows has the shape (window, 2)")
    if windows.min() < 0 or windows.max() > draws or np.diff(windows).min() < 2:
        raise ValueError("a window lies outside the draws, or holds fewer than two")
    return <const Window*>&bounds[0, 0]


def gelman_rubin(block, windows, cbool transform, int threads):
    """Return the terms of the shrink factor in each window, as (3, window, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef const Window* first = windows_of(windows, view.draws)
    cdef size_t count = len(windows)
    result = np.empty((view.variables, count, 3))
    cdef double* out = doubles_of(result)
    with nogil:
        c_gelman_rubin(view, first, count, transform, out, job)
    return result.T


def spectrum_at_zero(block, int threads):
    """Return the root of the density, the ESS and the order, as (3, chain, variable)."""
    cdef DrawsView view = view_with_draws(block, 2)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, 3))
    cdef double* out = doubles_of(result)
    with nogil:
        c_spectrum_at_zero(view, out, job)
    return result.T


def geweke(block, windows, int threads):
    """Return z for each pair of consecutive windows, as (chain, pair, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef const Window* first = windows_of(windows, view.draws)
    cdef size_t pairs = len(windows) // 2
    result = np.empty((view.variables, view.chains, pairs))
    cdef double* out = doubles_of(result)
    with nogil:
        c_geweke(view, first, pairs, out, job)
    return result.transpose(1, 2, 0)


def heidelberger_welch(block, double critical, int threads):
    """Return the statistic, draws dropped, mean and standard error, as (4, chain, variable)."""
    cdef DrawsView view = view_with_draws(block, 10)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, 4))
    cdef double* out = doubles_of(result)
    with nogil:
        c_heidelberger_welch(view, critical, out, job)
    return result.T


def raftery_lewis(block, double probability, int threads):
    """Return the thinning and the two transition probabilities, as (3, chain, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    if not 0 <= probability <= 1:
        raise ValueError(f"the probability {probability} must lie in [0, 1]")
    result = np.empty((view.variables, view.chains, 3))
    cdef double* out = doubles_of(result)
    with nogil:
        c_raftery_lewis(view, probability, out, job)
    return result.T


def correlation_lags(block, cbool split, int threads):
    """Return the lag at which Geyer's sequence ends, for each variable."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty(view.variables)
    cdef double* out = doubles_of(result)
    with nogil:
        c_correlation_lags(view, split, out, job)
    return result


def batch_pilot(block, size_t max_order, int threads):
    """Return the sd, bias constant and autocorrelation time, as (3, chain, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, 3))
    cdef double* out = doubles_of(result)
    with nogil:
        c_batch_pilot(view, max_order, out, job)
    return result.T


def batch_means(block, sizes, cbool overlapping, int threads):
    """Return the mean, the sd and the time at both `sizes` (variable, 2), as (4, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef const int64_t[:, ::1] wanted = sizes
    if sizes.shape != (view.variables, 2):
        raise ValueError(f"sizes has the shape {sizes.shape} for {view.variables} variables")
    result = np.empty((view.variables, 4))
    if result.size == 0:
        return result.T
    if sizes.min() < 1 or sizes.max() > view.draws:
        raise ValueError("a batch size does not fit the draws")
    cdef double* out = doubles_of(result)
    cdef const int64_t* first = &wanted[0, 0]
    with nogil:
        c_batch_means(view, first, overlapping, out, job)
    return result.T


def mser(block, size_t size, int threads):
    """Return how many batches of `size` draws to drop, as (chain, variable)."""
    cdef DrawsView view = view_with_draws(block, size)
    cdef Job job = job_of(threads)
    if size == 0:
        raise ValueError("a batch needs a draw")
    result = np.empty((view.variables, view.chains))
    cdef double* out = doubles_of(result)
    with nogil:
        c_mser(view, size, out, job)
    return result.T


def chain_densities(block, const double[::1] points, int threads):
    """Return each chain's kernel density estimate at `points`, as (chain, point, variable)."""
    cdef DrawsView view = view_with_draws(block, 2)
    cdef Job job = job_of(threads)
    cdef const double* first = &points[0]
    result = np.empty((view.variables, view.chains, points.shape[0]))
    cdef double* out = doubles_of(result)
    with nogil:
        c_chain_densities(view, first, points.shape[0], out, job)
    return result.transpose(1, 2, 0)


def hellinger_between(block, int threads):
    """Return the distance to the farthest other chain, as (chain, variable)."""
    cdef DrawsView view = view_with_draws(block, 2)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains))
    cdef double* out = doubles_of(result)
    with nogil:
        c_hellinger_between(view, out, job)
    return result.T


def hellinger_along(block, uint32_t batches, int threads):
    """Return the distance from each batch to the next, as (chain, batch, variable)."""
    cdef DrawsView view = view_with_draws(block, 2 * <size_t>batches)
    cdef Job job = job_of(threads)
    if batches < 2:
        raise ValueError("a distance needs two batches")
    result = np.empty((view.variables, view.chains, batches - 1))
    cdef double* out = doubles_of(result)
    with nogil:
        c_hellinger_along(view, batches, out, job)
    return result.transpose(1, 2, 0)


def mixture_log_density(
    const double[:, ::1] centres, const double[::1] widths, const double[:, ::1] points, int threads
):
    """Evaluate normals at `centres` (dimension, component) at `points` (point, dimension)."""
    cdef Job job = job_of(threads)
    if centres.shape[0] != points.shape[1] or centres.shape[1] != widths.shape[0]:
        raise ValueError("the shapes of the centres, widths and points do not agree")
    cdef Mixture mixture = Mixture(&centres[0, 0], &widths[0], centres.shape[1], centres.shape[0])
    cdef const double* first = &points[0, 0]
    result = np.empty(points.shape[0])
    cdef double* out = doubles_of(result)
    with nogil:
        c_mixture_log_density(mixture, first, points.shape[0], out, job)
    return result
