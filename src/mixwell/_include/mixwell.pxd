# mixwell's C interface for Cython. mixwell.h describes each name.
from libc.stddef cimport ptrdiff_t


cdef extern from "mixwell.h":
    enum:
        MIXWELL_API_VERSION

    ctypedef struct mixwell_draws:
        const void* data
        size_t chains, draws, variables
        ptrdiff_t chain_stride, draw_stride, variable_stride
        bint is_float32

    enum:
        MIXWELL_MEAN
        MIXWELL_SD
        MIXWELL_MEDIAN
        MIXWELL_MAD
        MIXWELL_QUANTILE
        MIXWELL_HDI_LOWER
        MIXWELL_HDI_UPPER
        MIXWELL_RHAT
        MIXWELL_RHAT_BASIC
        MIXWELL_RHAT_INF
        MIXWELL_ESS_BULK
        MIXWELL_ESS_TAIL
        MIXWELL_ESS_MEAN
        MIXWELL_ESS_SD
        MIXWELL_ESS_QUANTILE
        MIXWELL_MCSE_MEAN
        MIXWELL_MCSE_SD
        MIXWELL_PARETO_KHAT

    ctypedef struct mixwell_request:
        int figure
        double probability

    enum:
        MIXWELL_OK
        MIXWELL_BAD_DRAWS
        MIXWELL_BAD_REQUEST
        MIXWELL_NO_MEMORY

    ctypedef struct mixwell_api:
        int version
        int (*figures)(
            const mixwell_draws* draws,
            const mixwell_request* requests,
            size_t request_count,
            double* out,
            int threads,
        ) noexcept nogil

    const mixwell_api* mixwell_import() except NULL
