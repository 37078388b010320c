cdef extern from "verdict/kernels.hpp" namespace "mixwell" nogil:
    cdef struct Fits:
        const int64_t* columns
        size_t count, width

    cdef struct JointFigures:
        pass

    const size_t kBatchesPerChain

    void c_joint_figures "mixwell::joint_figures"(
        DrawsView, Fits, cbool, JointFigures*, double*, Job) except +
    void c_spread_shift "mixwell::spread_shift"(DrawsView, Fits, double*, double*, Job) except +


cdef Fits fits_of(const int64_t[:, ::1] columns, size_t variables) except *:
    """Check (fit, width) positions among `variables`, or -1. The caller keeps them alive."""
    require_that(columns.shape[0] > 0 and columns.shape[1] > 0, "a fit with a variable")
    cdef Fits fits
    fits.columns, fits.count, fits.width = &columns[0, 0], columns.shape[0], columns.shape[1]
    cdef size_t i
    for i in range(fits.count * fits.width):
        if fits.columns[i] >= <int64_t>variables:
            raise ValueError(f"the kernel needs columns below {variables}")
    return fits


def joint_figures(block, columns, cbool has_batches, int threads):
    """Return each fit's `JointFigures` as a row, and its (2, width) loadings."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef Fits fits = fits_of(columns, view.variables)
    require_that(not has_batches or view.draws > 2 * kBatchesPerChain + 1, "two draws a batch")
    figures = np.empty((fits.count, sizeof(JointFigures) // sizeof(double)))
    loadings = np.zeros((fits.count, 2, fits.width))
    cdef JointFigures* out = <JointFigures*>doubles_of(figures)
    cdef double* weights = doubles_of(loadings)
    with nogil:
        c_joint_figures(view, fits, has_batches, out, weights, job)
    return figures, loadings


def spread_shift(batch_means, columns, int threads):
    """Return each fit's t statistic and loadings, from (chain, batch, variable) means."""
    cdef DrawsView view = view_of(batch_means)
    cdef Job job = job_of(threads)
    cdef Fits fits = fits_of(columns, view.variables)
    require_that(view.draws == kBatchesPerChain, "ten batches a chain")
    statistics, loadings = np.empty(fits.count), np.empty((fits.count, fits.width))
    cdef double* out = doubles_of(statistics)
    cdef double* weights = doubles_of(loadings)
    with nogil:
        c_spread_shift(view, fits, out, weights, job)
    return statistics, loadings
