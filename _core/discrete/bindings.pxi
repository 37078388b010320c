cdef extern from "discrete/kernels.hpp" namespace "mixwell" nogil:
    cdef enum Metric:
        kEuclidean, kHamming, kManhattan, kSameCluster

    void c_distances_from "mixwell::distances_from"(
        const double*, const double*, size_t, const int64_t*, size_t, Metric, double*, Job) except +
    void c_canonical_labels "mixwell::canonical_labels"(DrawsView, double*, Job) except +


def canonical_labels(labels, int threads):
    """Rename the clusters of each row of `labels` (state, item) after their first items."""
    block = labels.T[np.newaxis]
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty(labels.shape)
    cdef double* out = doubles_of(result)
    with nogil:
        c_canonical_labels(view, out, job)
    return result


cdef class DistanceTable:
    """States (state, entry) and a metric, checked once for many rows of distances."""

    cdef object states
    cdef Metric metric

    def __init__(self, states, metric):
        metrics = {
            "euclidean": kEuclidean,
            "hamming": kHamming,
            "manhattan": kManhattan,
            "same_cluster": kSameCluster,
        }
        self.metric = metrics[metric]
        table = np.array(states, dtype=np.float64, order="C")
        require_that(table.ndim == 2 and table.size > 0, "a table of states")
        require_that(np.isfinite(table).all(), "finite states")
        self.states = canonical_labels(table, 1) if self.metric == kSameCluster else table

    def row(self, origin, rows, int threads):
        """Return the distances from the state at `origin` to those at `rows`."""
        cdef Job job = job_of(threads)
        cdef const double* start = doubles_of(self.states[origin])
        cdef const double* states = doubles_of(self.states)
        cdef const int64_t* wanted = integers_below(rows, len(self.states))
        cdef size_t size = self.states.shape[1], count = rows.size
        result = np.empty(count)
        cdef double* out = doubles_of(result)
        with nogil:
            c_distances_from(start, states, size, wanted, count, self.metric, out, job)
        return result
