cdef extern from "monitor/kernels.hpp" namespace "mixwell" nogil:
    cdef struct MonitorState "mixwell::monitor::State":
        double* values
        const int64_t* draws
        size_t variables

    void c_monitor_update "mixwell::monitor_update"(DrawsView, MonitorState, Job) except +


cdef extern from "monitor/kernels.hpp" namespace "mixwell::monitor" nogil:
    const size_t kOrigin, kTravel, kLevelMeans, kLevelSquares, kLevels
    const size_t kSegmentMeans, kSegmentSquares, kSegments, kRows


MONITOR_ROWS = kRows


def monitor_update(block, double[:, :, ::1] values, const int64_t[::1] seen, size_t first, int threads):
    """Add `block` to the variables from `first` on of `values` (chain, row, variable)."""
    cdef DrawsView view = view_of(block)
    # An update that was abandoned halfway would leave the state beyond repair.
    cdef Job job = Job(threads, NULL)
    cdef size_t chains = values.shape[0], rows = values.shape[1], variables = values.shape[2]
    if not view.chains == chains == <size_t>seen.shape[0] or rows != kRows:
        raise ValueError("the state does not have the block's chains")
    if first + view.variables > variables:
        raise ValueError("the state does not have the block's variables")
    cdef size_t chain
    for chain in range(chains):
        if seen[chain] < 0 or seen[chain] >> 62:
            raise ValueError("the state's counts are wrong")
    cdef MonitorState state = MonitorState(&values[0, 0, first], &seen[0], variables)
    with nogil:
        c_monitor_update(view, state, job)


def monitor_rows():
    """Say which rows of the state hold what."""
    return {
        "origin": slice(kOrigin, kOrigin + 1),
        "travel": slice(kTravel, kTravel + 1),
        "level_means": slice(kLevelMeans, kLevelMeans + kLevels),
        "level_squares": slice(kLevelSquares, kLevelSquares + kLevels),
        "segment_means": slice(kSegmentMeans, kSegmentMeans + kSegments),
        "segment_squares": slice(kSegmentSquares, kSegmentSquares + kSegments),
    }
