cdef extern from "modern/kernels.hpp" namespace "mixwell" nogil:
    const size_t kCornersPerTile, kNestedFigures, kDensityFields

    cdef struct Orthants:
        const double* values
        size_t coordinates, chains, draws
        const int64_t* corners
        size_t corner_count
        const uint8_t* directions
        size_t direction_count
        const int64_t* edges
        size_t blocks
        const int64_t* deals
        size_t deal_count

    cdef struct EcdfGrid:
        size_t chains, draws, points
        int64_t* first
        double* tails
        size_t width

    cdef struct FoldSums:
        double* densities
        double* moments
        size_t blocks, block_length, batch_size, draws_seen

    cdef struct FoldBlocks:
        const double* moments
        const int64_t* lengths
        size_t folds, chains, blocks

    cdef enum Metric:
        kEuclidean, kHamming, kManhattan, kSameCluster

    void c_local_curve "mixwell::local_curve"(DrawsView, double*, Job) except +
    void c_local_ess "mixwell::local_ess"(DrawsView, const double*, size_t, double*, Job) except +
    void c_walk_labels "mixwell::walk_labels"(
        int64_t*, const uint64_t*, size_t, size_t, size_t, double, double*, Job) except +
    void c_orthant_peaks "mixwell::orthant_peaks"(Orthants, double*, double*, Job) except +
    void c_nested_figures "mixwell::nested_figures"(
        DrawsView, const int64_t*, size_t, cbool, double*, Job) except +
    void c_piece_rhat "mixwell::piece_rhat"(DrawsView, size_t, cbool, cbool, double*, Job) except +
    void c_variance_parts "mixwell::variance_parts"(DrawsView, double*, Job) except +
    void c_add_predictive "mixwell::add_predictive"(DrawsView, double*, Job) except +
    void c_ecdf_tails "mixwell::ecdf_tails"(EcdfGrid, Job) except +
    void c_ecdf_simulate "mixwell::ecdf_simulate"(EcdfGrid, size_t, uint64_t, double*, Job) except +
    void c_ecdf_coverage "mixwell::ecdf_coverage"(
        size_t, size_t, size_t, const int64_t*, const int64_t*, double*, Job) except +
    void c_ecdf_counts "mixwell::ecdf_counts"(DrawsView, size_t, uint64_t, double*, Job) except +
    void c_add_fold_draws "mixwell::add_fold_draws"(DrawsView, FoldSums, Job) except +
    void c_shuffle_fold_blocks "mixwell::shuffle_fold_blocks"(
        FoldBlocks, size_t, cbool, uint64_t, double*, double*, Job) except +
    void c_distances_from "mixwell::distances_from"(
        const double*, const double*, size_t, const int64_t*, size_t, Metric, double*, Job) except +
    void c_canonical_labels "mixwell::canonical_labels"(DrawsView, double*, Job) except +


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


def local_curve(block, int threads):
    """Return the sorted draws and the local R-hat after each, as (variable, 2, pooled draw)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(view.draws >= 2, "two draws per chain")
    result = np.empty((view.variables, 2, view.chains * view.draws))
    cdef double* out = doubles_of(result)
    with nogil:
        c_local_curve(view, out, job)
    return result


def local_ess(block, cuts, int threads):
    """Return the ESS and within-chain time of x <= cut, as (variable, 2, cut)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(view.draws >= 2 and len(cuts) == block.shape[2], "a row of cuts per variable")
    cdef size_t count = cuts.shape[1]
    cdef const double* first = doubles_of(cuts)
    result = np.empty((view.variables, 2, count))
    cdef double* out = doubles_of(result)
    with nogil:
        c_local_ess(view, first, count, out, job)
    return result


def walk_labels(starts, const uint64_t[::1] seeds, size_t draws, double level, int threads):
    """Walk on from the counts `starts` (walk, chain). Return where each stopped, and its peak."""
    cdef Job job = job_of(threads)
    ends = np.array(starts, dtype=np.int64, order="C")
    cdef size_t walks = ends.shape[0], chains = ends.shape[1]
    require_that(<size_t>seeds.shape[0] == walks, "a seed per walk")
    require_that(draws <= kMaxDrawsPerVariable // chains, "fewer draws")
    cdef int64_t* counts = integers_below(ends, draws + 1)
    cdef const uint64_t* first_seed = &seeds[0]
    peaks = np.empty(walks)
    cdef double* out = doubles_of(peaks)
    with nogil:
        c_walk_labels(counts, first_seed, walks, chains, draws, level, out, job)
    return ends, peaks


def orthant_peaks(block, corners, const uint8_t[:, ::1] directions, edges, deals, int threads):
    """Return the largest share in each direction under the first deal, and under each deal."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef Orthants orthants
    require_that(<size_t>directions.shape[1] == view.variables, "a side for each coordinate")
    require_that(np.max(directions) <= 1, "sides of 0 or 1")
    require_that(np.all(np.diff(edges) > 0), "increasing edges")
    require_that(deals.shape[1] == view.chains * (len(edges) - 1), "each deal to fill the chains")
    padded = np.concatenate([block.transpose(2, 0, 1).ravel(), np.zeros(8)])
    orthants.values = doubles_of(padded)
    orthants.coordinates, orthants.chains, orthants.draws = view.variables, view.chains, view.draws
    orthants.corners = integers_below(corners, view.chains * view.draws)
    orthants.corner_count = len(corners)
    orthants.directions, orthants.direction_count = &directions[0, 0], directions.shape[0]
    orthants.edges, orthants.blocks = integers_below(edges, view.draws + 1), len(edges) - 1
    orthants.deals, orthants.deal_count = integers_below(deals, deals.shape[1]), len(deals)
    tiles = (orthants.corner_count + kCornersPerTile - 1) // kCornersPerTile
    by_direction = np.zeros((tiles, orthants.direction_count))
    by_deal = np.zeros((tiles, orthants.deal_count))
    cdef double* direction_out = doubles_of(by_direction)
    cdef double* deal_out = doubles_of(by_deal)
    with nogil:
        c_orthant_peaks(orthants, direction_out, deal_out, job)
    return by_direction.max(axis=0), by_deal.max(axis=0)


def nested_figures(block, superchain_of, cbool ranked, int threads):
    """Return ratio, noise, damping, ESS and drift, as (view, figure, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    sizes = np.bincount(superchain_of)
    cdef size_t count = len(sizes)
    require_that(count > 1 and np.all(sizes * count == view.chains), "equal superchains")
    cdef const int64_t* ids = integers_below(superchain_of, count)
    result = np.empty((2 if ranked else 1, kNestedFigures, view.variables))
    cdef double* out = doubles_of(result)
    with nogil:
        c_nested_figures(view, ids, count, ranked, out, job)
    return result


def piece_rhat(block, size_t pieces, cbool ranked, cbool chainwise, int threads):
    """Return R-hat of the chains' pieces, as (chain, variable) or (variable,)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    require_that(pieces > 0 and view.draws % pieces == 0, "pieces of one length")
    result = np.empty(block.shape[::2] if chainwise else block.shape[2:])
    cdef double* out = doubles_of(result)
    with nogil:
        c_piece_rhat(view, pieces, ranked, chainwise, out, job)
    return result


def variance_parts(block, int threads):
    """Return the variance between and within chains, as (2, variable)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((2, view.variables))
    cdef double* out = doubles_of(result)
    with nogil:
        c_variance_parts(view, out, job)
    return result


def add_predictive(block, totals):
    """Add the log densities of some test points to `totals` (4, chain, draw)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(1)
    require_that(totals.shape == (4, view.chains, view.draws), "four totals per draw")
    cdef double* out = doubles_of(totals)
    with nogil:
        c_add_predictive(view, out, job)


cdef EcdfGrid ecdf_grid(size_t chains, size_t draws, first, tails) except *:
    cdef EcdfGrid grid
    require_that(chains > 0 and 0 < draws <= kMaxDrawsPerVariable // chains, "fewer draws")
    require_that(len(first) == len(tails) > 1 and tails.shape[1] > 0, "a row of tails per point")
    grid.chains, grid.draws, grid.points, grid.width = chains, draws, len(first) - 1, tails.shape[1]
    grid.first, grid.tails = integers_below(first, draws + 1), doubles_of(tails)
    return grid


def ecdf_tails(size_t chains, size_t draws, size_t points, size_t width, int threads):
    """Return the first count tabulated at each point, and the two-sided tails from there."""
    cdef Job job = job_of(threads)
    first, tails = np.zeros(points + 1, dtype=np.int64), np.zeros((points + 1, width))
    cdef EcdfGrid grid = ecdf_grid(chains, draws, first, tails)
    with nogil:
        c_ecdf_tails(grid, job)
    return first, tails


def ecdf_simulate(
    size_t chains, size_t draws, first, tails, size_t replicates, uint64_t seed, int threads
):
    """Return the smallest tail of each of `replicates` null data sets."""
    cdef Job job = job_of(threads)
    cdef EcdfGrid grid = ecdf_grid(chains, draws, first, tails)
    result = np.empty(replicates)
    cdef double* out = doubles_of(result)
    with nogil:
        c_ecdf_simulate(grid, replicates, seed, out, job)
    return result


def ecdf_coverage(size_t chains, size_t draws, lower, upper):
    """Return the null probability that all counts lie within the limits."""
    cdef Job job = job_of(1)
    require_that(chains in (1, 2) and len(lower) == len(upper) > 1, "one or two chains")
    require_that(0 < draws <= kMaxDrawsPerVariable // chains, "fewer draws")
    cdef const int64_t* lowest = integers_below(lower, draws + 1)
    cdef const int64_t* highest = integers_below(upper, draws + 1)
    cdef size_t points = len(lower) - 1
    cdef double coverage
    with nogil:
        c_ecdf_coverage(chains, draws, points, lowest, highest, &coverage, job)
    return coverage


def ecdf_counts(block, size_t points, uint64_t seed, int threads):
    """Return each chain's counts among the smallest pooled draws: (variable, chain, point)."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    result = np.empty((view.variables, view.chains, points + 1))
    cdef double* out = doubles_of(result)
    with nogil:
        c_ecdf_counts(view, points, seed, out, job)
    return result


def add_fold_draws(
    block, densities, moments, size_t block_length, size_t batch_size, size_t draws_seen, int threads
):
    """Add log densities (chain, draw, fold) to the running sums of those folds."""
    cdef DrawsView view = view_of(block)
    cdef Job job = job_of(threads)
    cdef FoldSums sums
    sums.blocks, sums.block_length = moments.shape[2], block_length
    sums.batch_size, sums.draws_seen = batch_size, draws_seen
    require_that(densities.shape == (view.variables, view.chains, kDensityFields), "sums per chain")
    require_that(moments.shape == (view.variables, view.chains, sums.blocks, 2), "sums per block")
    require_that(batch_size > 0 and draws_seen + view.draws <= sums.blocks * block_length, "room")
    sums.densities, sums.moments = doubles_of(densities), doubles_of(moments)
    with nogil:
        c_add_fold_draws(view, sums, job)


def shuffle_fold_blocks(
    moments, lengths, size_t replicates, cbool replace, uint64_t seed, int threads
):
    """Return each fold's R-hat, and the largest R-hat of each shuffle of the blocks."""
    cdef Job job = job_of(threads)
    cdef FoldBlocks blocks
    require_that(moments.shape[2:] == (len(lengths), 2), "a length per block")
    blocks.folds, blocks.chains, blocks.blocks = moments.shape[:3]
    blocks.moments, blocks.lengths = doubles_of(moments), integers_below(lengths, 2**62)
    observed, shuffled = np.empty(blocks.folds), np.empty(replicates)
    cdef double* observed_out = doubles_of(observed)
    cdef double* shuffled_out = doubles_of(shuffled)
    with nogil:
        c_shuffle_fold_blocks(blocks, replicates, replace, seed, observed_out, shuffled_out, job)
    return observed, shuffled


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
