cdef extern from "multivariate/kernels.hpp" namespace "mixwell" nogil:
    const size_t kCornersPerTile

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

    void c_orthant_peaks "mixwell::orthant_peaks"(Orthants, double*, double*, Job) except +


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


cdef extern from "multivariate/stein.hpp" namespace "mixwell" nogil:
    const size_t kSteinFigures, kCombinations, kJointTails

    cdef struct SteinSample:
        const int64_t* columns
        const double* centres
        const double* sds
        size_t width
        double sign
        size_t batches
        double edge_width, ridge

    void c_stein_sample "mixwell::stein_sample"(
        DrawsView, DrawsView, SteinSample, double*, double*, double*) except +
    void c_stein_moments "mixwell::stein_moments"(
        DrawsView, DrawsView, size_t, double, double*, Job) except +
    void c_stein_kernel_sums "mixwell::stein_kernel_sums"(
        DrawsView, DrawsView, double, double*, Job) except +


def stein_moments(block, gradients, size_t batches, double edge_width, int threads):
    """Return the figures of `SteinFigure`, shaped (figure, variable)."""
    cdef DrawsView view = view_of(block), slopes = view_of(gradients)
    cdef Job job = job_of(threads)
    require_that(block.shape == gradients.shape, "a gradient for each value")
    require_that(2 <= batches <= view.chains * view.draws, "from 2 batches to one for each draw")
    figures = np.empty((kSteinFigures, view.variables))
    cdef double* out = doubles_of(figures)
    with nogil:
        c_stein_moments(view, slopes, batches, edge_width, out, job)
    return figures


def stein_sample(
    block, gradients, columns, centres, sds, *, sign, has_shapes, batches, edge_width, ridge
):
    """Return the figures of the combinations, their loadings, and those of the shapes or None."""
    cdef DrawsView view = view_of(block), slopes = view_of(gradients)
    require_that(block.shape == gradients.shape, "a gradient for each value")
    require_that(2 <= batches and 2 <= view.chains * view.draws, "two batches and two draws")
    require_that(columns.shape == centres.shape == sds.shape == (len(sds),), "one of each")
    cdef SteinSample sample = SteinSample(
        columns=integers_below(columns, view.variables), centres=doubles_of(centres),
        sds=doubles_of(sds), width=len(sds), sign=sign, batches=batches, edge_width=edge_width,
        ridge=ridge)
    combinations = np.empty((kSteinFigures, kCombinations))
    loadings = np.zeros((kCombinations, sample.width))
    shapes = np.empty((kSteinFigures, kJointTails * sample.width + 1)) if has_shapes else None
    cdef double* of_combinations = doubles_of(combinations)
    cdef double* weights = doubles_of(loadings)
    cdef double* of_shapes = doubles_of(shapes) if has_shapes else NULL
    with nogil:
        c_stein_sample(view, slopes, sample, of_combinations, weights, of_shapes)
    return combinations, loadings, shapes


def stein_kernel_sums(block, gradients, double scale, int threads):
    """Return a term for each draw. They add up to the Stein kernel's sum over all pairs."""
    cdef DrawsView view = view_of(block), slopes = view_of(gradients)
    cdef Job job = job_of(threads)
    require_that(block.shape == gradients.shape, "a gradient for each value")
    sums = np.zeros(view.chains * view.draws)
    cdef double* out = doubles_of(sums)
    with nogil:
        c_stein_kernel_sums(view, slopes, scale, out, job)
    return sums
