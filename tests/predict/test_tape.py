"""The kernel, which merges and reorders the steps of a tape, against a plain walk along it."""

import numpy as np
import pytest
from scipy import special

from mixwell import _core
from mixwell.predict._tape import Op, Tape, Traced, lbeta, lgamma, log1m_exp, log_normal_cdf

RULES = {
    Op.CONSTANT: lambda a, b, c, d: c + 0 * a,
    Op.AFFINE: lambda a, b, c, d: c * a + d,
    Op.ADD: lambda a, b, c, d: a + c * b,
    Op.MULTIPLY: lambda a, b, c, d: a * b,
    Op.SIN: lambda a, b, c, d: np.sin(a),
}


def random_tape(rng, inputs):
    """Steps that often repeat and share their operands, and then a long sum of some of them."""
    tape = Tape(inputs)
    for _ in range(150):
        a, b = np.maximum(tape.length - rng.geometric(0.2, 2), 0)
        step = rng.choice([*RULES]), a, b, *rng.choice([0, 0.5, -0.7, 1], 2)
        for _ in range(rng.integers(1, 3)):
            tape.record(*step)
    for term in rng.integers(tape.length, size=90):
        tape.record(Op.ADD, tape.length - 1, term, rng.normal())
    return tape


def walk(tape, points):
    values = [*points.T]
    for step in range(tape.inputs, tape.length):
        op, a, b = tape.links[step]
        values.append(RULES[op](values[a], values[b], *tape.numbers[step]))
    return values


@pytest.mark.parametrize("seed", range(6))
def test_any_step_of_a_random_tape_has_the_value_and_gradient_of_a_plain_walk(
    seed, instruction_set
):
    rng = np.random.default_rng(seed)
    tape, points = random_tape(rng, 4), rng.uniform(-1, 1, (19, 4))
    # A tiny imaginary step gives a slope to the last digit.
    nudged = np.array([walk(tape, points + 1e-30j * axis) for axis in np.eye(4)])
    for output in (0, 3, 4, 100, tape.length - 1):
        values, gradients = tape.formula(output)(points)
        np.testing.assert_allclose(values, nudged[0, output].real, rtol=1e-9, atol=1e-11)
        np.testing.assert_allclose(
            gradients.T, 1e30 * nudged[:, output].imag, rtol=1e-9, atol=1e-11
        )


SIZES = np.concatenate([10.0 ** np.linspace(-300, 300, 121), np.linspace(0.01, 60, 300)])
BOTH_SIGNS = np.concatenate([SIZES, -SIZES, [0, np.inf, -np.inf, np.nan, 705, -720]])
FUNCTIONS = {
    "exp": (np.exp, BOTH_SIGNS),
    "expm1": (np.expm1, BOTH_SIGNS),
    "log": (np.log, BOTH_SIGNS),
    "log1p": (np.log1p, BOTH_SIGNS),
    "log1m_exp": (log1m_exp, BOTH_SIGNS),
    "log1p_exp": (lambda x: np.logaddexp(0, x), BOTH_SIGNS),
    "power": (lambda x: np.power(x, 0.7), BOTH_SIGNS[~np.isneginf(BOTH_SIGNS)]),
    "log_normal_cdf": (log_normal_cdf, BOTH_SIGNS),
    "lgamma": (lambda x: lgamma(x) + 1, np.append(BOTH_SIGNS[~np.isneginf(BOTH_SIGNS)], 1e303)),
    "lbeta": (lambda x: lbeta(x, 2.5) + 100, SIZES[(SIZES < 100) | (SIZES > 1e7)]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_equals_numpys_or_scipys_over_the_whole_range(name, instruction_set):
    function, x = FUNCTIONS[name]
    tape = Tape(1)
    values, _ = tape.formula(int(function(Traced(tape, 0)).steps))(x[:, None])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(values, function(x), rtol=1e-12, atol=1e-300)


def test_the_slope_of_lgamma_is_digamma(instruction_set):
    tape, x = Tape(1), np.concatenate([SIZES, [-0.5, -7.3]])
    _, slopes = tape.formula(int(lgamma(Traced(tape, 0)).steps))(x[:, None])
    np.testing.assert_allclose(slopes[:, 0], special.digamma(x), rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("step", [[2, 0, 1], [2, -1, 0], [99, 0, 0]])
def test_the_kernel_refuses_a_tape_that_points_outside_itself(step):
    with pytest.raises(ValueError, match="the kernel needs"):
        _core.Formula(np.array([[0, 0, 0], step], np.int32), np.zeros((2, 2)), 1, 1)
