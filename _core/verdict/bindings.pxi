cdef extern from "verdict/kernels.hpp" namespace "mixwell" nogil:
    cdef struct Fits:
        const int64_t* columns
        size_t count, width

    cdef struct JointFigures:
        pass

    cdef struct Lockstep:
        size_t few_chains, least_moves

    cdef struct Bulk:
        pass

    cdef struct Echo:
        pass

    const size_t kBatchesPerChain

    void c_joint_figures "mixwell::joint_figures"(
        DrawsView, Fits, cbool, Lockstep, JointFigures*, double*, Job) except +
    void c_spread_shift "mixwell::spread_shift"(DrawsView, Fits, double*, double*, Job) except +
    void c_echoes "mixwell::echoes"(DrawsView, Fits, const Bulk*, size_t, Echo*, Job) except +
    void c_ebfmi "mixwell::ebfmi"(DrawsView, double*, Job) except +
    void c_low_energy_acceptance "mixwell::low_energy_acceptance"(
        const double*, const double*, size_t, size_t, size_t, double*) except +


BATCHES_PER_CHAIN = kBatchesPerChain
cdef object INT64 = np.dtype(np.int64)


cdef Fits fits_of(columns, size_t variables) except *:
    """Check (fit, width) positions among `variables`, or -1. The caller keeps them alive."""
    require_that(columns.ndim == 2 and columns.size > 0, "a fit with a variable")
    require_that(columns.dtype == INT64 and columns.flags.aligned, "int64 columns")
    cdef Fits fits
    cdef Py_buffer buffer
    # A typed memoryview would cost a small fit as much as its kernel does.
    PyObject_GetBuffer(columns, &buffer, PyBUF_C_CONTIGUOUS)
    fits.columns, fits.count, fits.width = <int64_t*>buffer.buf, buffer.shape[0], buffer.shape[1]
    PyBuffer_Release(&buffer)
    cdef size_t i
    for i in range(fits.count * fits.width):
        if fits.columns[i] >= <int64_t>variables:
            raise ValueError(f"the kernel needs columns below {variables}")
    return fits


def joint_figures(block, columns, cbool has_batches, int threads, *, few_chains, least_moves):
    """Return each fit's `JointFigures` as a row, and its (2, width) loadings."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef Fits fits = fits_of(columns, view.variables)
    require_that(not has_batches or view.draws > 2 * kBatchesPerChain + 1, "two draws a batch")
    cdef Lockstep lockstep = Lockstep(few_chains=few_chains, least_moves=least_moves)
    figures = np.empty((fits.count, sizeof(JointFigures) // sizeof(double)))
    loadings = np.zeros((fits.count, 2, fits.width))
    cdef JointFigures* out = <JointFigures*>doubles_of(figures)
    cdef double* weights = doubles_of(loadings)
    with nogil:
        c_joint_figures(view, fits, has_batches, lockstep, out, weights, job)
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


def ebfmi(energy):
    """Return the E-BFMI of each chain, from float energies shaped (chain, draw)."""
    block = energy.T[None]
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(1)
    result = np.empty(view.variables)
    cdef double* out = doubles_of(result)
    with nogil:
        c_ebfmi(view, out, job)
    return result


def low_energy_acceptance(energy, accepted, size_t lowest):
    """Return a ratio for each fit, from two C-ordered float64 arrays shaped (fit, chain, draw)."""
    cdef DrawsView energies = view_of(energy), rates = view_of(accepted)
    cdef size_t count = energies.draws * energies.variables
    require_that(energy.shape == accepted.shape, "an acceptance for each energy")
    require_that(0 < lowest <= count <= kMaxDrawsPerVariable, "from one draw to all")
    for each in (energy, accepted):
        require_that(each.dtype == FLOAT64 and each.flags.c_contiguous, "C-ordered doubles")
        require_that(each.flags.aligned, "aligned doubles")
    result = np.empty(energies.chains)
    cdef double* out = doubles_of(result)
    with nogil:
        c_low_energy_acceptance(
            <const double*>energies.data, <const double*>rates.data, energies.chains, count,
            lowest, out)
    return result


def echoes(block, columns, bulks, int threads, *, size_t rounds):
    """Return each fit's `Echo` as a row. `bulks` is (fit, width, 2)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef Fits fits = fits_of(columns, view.variables)
    require_that(view.chains == 1 and 0 < rounds <= view.draws // 3, "one chain with three lags")
    require_that(bulks.shape == (*columns.shape, 2), "two ends for each column")
    result = np.empty((fits.count, 2))
    cdef const Bulk* ends = <Bulk*>doubles_of(bulks)
    cdef Echo* out = <Echo*>doubles_of(result)
    with nogil:
        c_echoes(view, fits, ends, rounds, out, job)
    return result
