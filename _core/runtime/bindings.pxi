from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBUF_WRITABLE
from cpython.buffer cimport PyBuffer_Release, PyObject_GetBuffer
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libcpp cimport bool as cbool

import os
import threading

import numpy as np


cdef extern from "Python.h":
    int PyErr_CheckSignals()
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size) except NULL


cdef extern from "runtime/draws_view.hpp" namespace "mixwell" nogil:
    cdef struct DrawsView:
        const char* data
        size_t chains, draws, variables
        ptrdiff_t chain_stride, draw_stride, variable_stride
        cbool is_float32

    const size_t kMaxDrawsPerVariable
    cbool has_valid_size(DrawsView)


cdef extern from "runtime/parallel.hpp" namespace "mixwell" nogil:
    cdef struct Job:
        int threads
        cbool (*interrupted)() noexcept nogil


cdef extern from "runtime/dispatch.hpp" namespace "mixwell" nogil:
    cdef enum InstructionSet:
        pass

    InstructionSet best_instruction_set()
    InstructionSet c_instruction_set "mixwell::instruction_set"()
    void c_use_instruction_set "mixwell::use_instruction_set"(InstructionSet)


cdef cbool signal_raised() noexcept nogil:
    # The exception stays set, and `except +` raises it once the kernel has unwound.
    with gil:
        return PyErr_CheckSignals() != 0


cdef Job job_of(int threads) except *:
    cdef Job job
    job.threads = threads
    job.interrupted = NULL
    if threading.get_ident() == threading.main_thread().ident:
        job.interrupted = signal_raised
    return job


cdef object NDARRAY = np.ndarray, FLOAT64 = np.dtype(np.float64), FLOAT32 = np.dtype(np.float32)


cdef DrawsView view_of(block) except *:
    """View a (chain, draw, variable) float array. The caller keeps `block` alive."""
    if not isinstance(block, NDARRAY) or block.ndim != 3 or block.dtype not in (FLOAT64, FLOAT32):
        raise TypeError("a block is a float32 or float64 array of shape (chain, draw, variable)")
    cdef Py_buffer buffer
    cdef DrawsView view
    PyObject_GetBuffer(block, &buffer, PyBUF_STRIDES)
    view.data = <const char*>buffer.buf
    view.chains, view.draws, view.variables = buffer.shape[0], buffer.shape[1], buffer.shape[2]
    view.chain_stride = buffer.strides[0]
    view.draw_stride = buffer.strides[1]
    view.variable_stride = buffer.strides[2]
    view.is_float32 = buffer.itemsize == 4
    PyBuffer_Release(&buffer)
    if not has_valid_size(view):
        raise ValueError(f"a block needs 1 to {kMaxDrawsPerVariable} draws per variable")
    return view


cdef double* doubles_of(array) except? NULL:
    """Point at a writable, C-ordered float64 array. The caller keeps `array` alive."""
    if array.dtype != FLOAT64:
        raise ValueError(f"the array holds {array.dtype}, not float64")
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    cdef double* first = <double*>buffer.buf if buffer.len else NULL
    PyBuffer_Release(&buffer)
    if <size_t>first % sizeof(double):
        raise ValueError("the array is not aligned")
    return first


MAX_DRAWS_PER_VARIABLE = kMaxDrawsPerVariable


def instruction_sets():
    """Name the builds of the kernels that this CPU can run, slowest first."""
    return ["portable", "avx2", "avx512"][: <int>best_instruction_set() + 1]


def instruction_set():
    """Name the build of the kernels in use."""
    return instruction_sets()[<int>c_instruction_set()]


def use_instruction_set(name):
    """Switch between builds of the kernels. They give identical results."""
    if name not in instruction_sets():
        raise ValueError(f"instruction set {name!r} is not one of {instruction_sets()}")
    c_use_instruction_set(<InstructionSet><int>instruction_sets().index(name))


use_instruction_set(os.environ.get("MIXWELL_ISA") or instruction_sets()[-1])


cdef require_that(condition, what):
    if not condition:
        raise ValueError(f"the kernel needs {what}")


cdef int64_t* integers_below(array, end) except NULL:
    """Point at a C-ordered int64 array with entries from 0 to `end` - 1. The caller keeps it."""
    require_that(array.flags.c_contiguous and array.size > 0, "a C-ordered array of integers")
    cdef const int64_t[::1] flat = array.reshape(-1)
    cdef int64_t limit = end
    cdef Py_ssize_t i
    for i in range(flat.shape[0]):
        if not 0 <= flat[i] < limit:
            raise ValueError(f"the kernel needs integers from 0 to {end - 1}, not {flat[i]}")
    return <int64_t*>&flat[0]
