cdef extern from "predict/plan.hpp" namespace "mixwell" nogil:
    const size_t kTapeLanes

    cdef struct TapeView:
        const int32_t* links
        const double* numbers
        size_t inputs, output

    cdef struct PlanView:
        pass

    cdef cppclass Plan:
        size_t inputs, slots, steps_used
        PlanView view()
        double cost()

    Plan plan_of(TapeView) except +
    void c_differentiate "mixwell::differentiate"(
        PlanView, const double*, size_t, double*, double*, double*)


cdef class Formula:
    """Step `output` of a tape (predict/tape.hpp), planned once. One thread may use it."""

    cdef Plan plan
    cdef object scratch
    cdef double cost_of_lanes
    cdef readonly size_t steps_used

    def __cinit__(self, const int32_t[:, ::1] links, const double[:, ::1] numbers,
                  Py_ssize_t inputs, Py_ssize_t output):
        steps = links.shape[0]
        require_that(links.shape[1] == 3 and numbers.shape[1] == 2, "whole steps")
        require_that(numbers.shape[0] == steps < 2**29, "numbers for each step")
        require_that(0 < inputs <= steps, "a step for each input")
        require_that(0 <= output < steps, "an output among the steps")
        cdef TapeView tape
        tape.links, tape.numbers = &links[0, 0], &numbers[0, 0]
        tape.inputs, tape.output = inputs, output
        with nogil:
            self.plan = plan_of(tape)
        self.cost_of_lanes, self.steps_used = self.plan.cost(), self.plan.steps_used

    def cost(self, size_t points):
        """Return the work of a call with that many points, in units of about a nanosecond."""
        return self.cost_of_lanes * ((points + kTapeLanes - 1) // kTapeLanes)

    def __call__(self, const double[:, ::1] points):
        """Return the values at `points` (point, input), and the gradients."""
        cdef Py_ssize_t inputs = self.plan.inputs
        require_that(points.shape[0] > 0 and points.shape[1] == inputs, "whole points")
        if self.scratch is None:
            self.scratch = np.empty((4 * self.plan.slots + 1) * kTapeLanes)
        values, gradients = np.empty(points.shape[0]), np.empty((points.shape[0], inputs))
        cdef const double* first = &points[0, 0]
        cdef double* value = doubles_of(values)
        cdef double* gradient = doubles_of(gradients)
        cdef double* scratch = doubles_of(self.scratch)
        with nogil:
            c_differentiate(self.plan.view(), first, points.shape[0], value, gradient, scratch)
        return values, gradients
