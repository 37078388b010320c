cdef extern from "predict/tape.hpp" namespace "mixwell" nogil:
    const int32_t kOperations
    const size_t kTapeLanes

    cdef struct TapeView:
        const int32_t* links
        const double* numbers
        size_t inputs, output

    void c_differentiate "mixwell::differentiate"(
        TapeView, const double*, size_t, double*, double*, double*)


cdef class Formula:
    """The steps of predict/tape.hpp, checked once for many gradients. One thread may use it."""

    cdef const int32_t[:, ::1] links
    cdef const double[:, ::1] numbers
    cdef double[::1] scratch
    cdef Py_ssize_t inputs

    def __init__(self, links, numbers, Py_ssize_t inputs):
        links = np.array(links, dtype=np.int32, order="C")
        steps = len(links)
        require_that(links.shape == (steps, 3) and numbers.shape == (steps, 2), "a row per step")
        require_that(0 < inputs <= steps, "a step for each input")
        require_that(links.min() >= 0 and links[:, 0].max() < kOperations, "known operations")
        later = np.arange(inputs, steps)[:, np.newaxis]
        require_that((links[inputs:, 1:] < later).all(), "links to earlier steps")
        self.links, self.numbers, self.inputs = links, np.array(numbers, order="C"), inputs
        self.scratch = np.zeros(2 * steps * kTapeLanes)

    def __call__(self, const double[:, ::1] points, Py_ssize_t output):
        """Return the value of step `output` at `points` (point, input), and its gradients."""
        require_that(points.shape[0] > 0 and points.shape[1] == self.inputs, "whole points")
        require_that(0 <= output < self.links.shape[0], "an output among the steps")
        cdef TapeView tape
        tape.links, tape.numbers = &self.links[0, 0], &self.numbers[0, 0]
        tape.inputs, tape.output = self.inputs, output
        values, gradients = np.empty(points.shape[0]), np.empty((points.shape[0], self.inputs))
        cdef const double* first = &points[0, 0]
        cdef double* value = doubles_of(values)
        cdef double* gradient = doubles_of(gradients)
        cdef double* scratch = &self.scratch[0]
        with nogil:
            c_differentiate(tape, first, points.shape[0], value, gradient, scratch)
        return values, gradients
