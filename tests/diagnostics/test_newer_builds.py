"""The kernels in _core/modern agree to the last bit on every instruction set."""

import numpy as np

import mixwell
from mixwell import _core, bnn, cv, discrete, ecdf, multivariate
from support.chains import ar1


def figures(x):
    ids, tied = np.arange(len(x)) % 2, x.round(1)
    joint, seeds = multivariate.rhat_inf(tied[:, :, :3]), np.arange(50, dtype=np.uint64)
    return [
        mixwell.local_rhat(tied[:, :, 0]).ess,
        *_core.walk_labels(np.zeros((50, 3), np.int64), seeds, 40, 0.05, 2),
        mixwell.rhat_nested_test(x, ids).p_value,
        mixwell.rhat_nested_test(tied, ids, rank=True).p_value,
        [*joint.by_direction, joint.limit],
        ecdf.compare_chains(tied[:, :, 0]).ecdf,
        [ecdf.bands(77).coverage, ecdf.bands(77, chains=3).gamma],
        bnn.chainwise_rhat(tied),
        bnn.layerwise(x).between,
        bnn.function_space(x).ensemble_lppd,
        cv.score(x).fold_ess,
        cv.rhat_max(x).benchmark,
        discrete.nearest_neighbour(x).values,
        discrete.lanfear(x.round(), "partition").values,
    ]


def test_instruction_set_does_not_matter(instruction_set):
    x = ar1(np.random.default_rng(1), 0.3, (6, 151, 11))
    ours = figures(x)
    _core.use_instruction_set("portable")
    for actual, expected in zip(ours, figures(x), strict=True):
        np.testing.assert_array_equal(actual, expected)
