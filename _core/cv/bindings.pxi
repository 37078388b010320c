cdef extern from "cv/kernels.hpp" namespace "mixwell" nogil:
    const size_t kDensityFields

    cdef struct FoldSums:
        double* densities
        double* moments
        size_t blocks, block_length, batch_size, draws_seen

    cdef struct FoldBlocks:
        const double* moments
        const int64_t* lengths
        size_t folds, chains, blocks

    void c_add_fold_draws "mixwell::add_fold_draws"(DrawsView, FoldSums, Job) except +
    void c_shuffle_fold_blocks "mixwell::shuffle_fold_blocks"(
        FoldBlocks, size_t, cbool, uint64_t, double*, double*, Job) except +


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
