# cython: language_level=3, auto_pickle=False
"""Compiled kernels. A binding guards memory and releases the GIL, and does no statistics."""

include "runtime/bindings.pxi"
include "diagnostics/bindings.pxi"
include "classic/bindings.pxi"
include "multivariate/bindings.pxi"
include "bnn/bindings.pxi"
include "ecdf/bindings.pxi"
include "cv/bindings.pxi"
include "discrete/bindings.pxi"
include "monitor/bindings.pxi"
include "importance/bindings.pxi"
include "io/bindings.pxi"
