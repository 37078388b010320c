"""The one table of what each finding means. A cause comes before its symptoms."""

from typing import Literal, NamedTuple, TypeAlias

Severity: TypeAlias = Literal["fail", "warn"]
NextStep: TypeAlias = Literal[
    "none", "fix_run", "drop_start", "run_longer", "retune", "change_model"
]


class Code(NamedTuple):
    """What a finding usually means. The finding itself may be milder, or know better."""

    severity: Literal["fail", "warn", "note"]
    """A note is no finding, except under `strict`."""
    next_step: NextStep
    is_symptom: bool = False
    """It says that chains mix badly and not why, so a cause can explain it."""
    explains: bool = False
    """It is such a cause."""
    is_lasting: bool = False
    """More draws from the same run cannot undo it."""


CODES = {
    "incomplete": Code("fail", "fix_run"),
    "unequal_chains": Code("fail", "fix_run"),
    "chain_count": Code("fail", "fix_run"),
    "identical_chains": Code("fail", "fix_run", is_lasting=True),
    "identical_superchains": Code("fail", "fix_run"),
    "dependent_chains": Code("fail", "fix_run"),
    "interleaved_chains": Code("fail", "fix_run", explains=True),
    "interleaved_superchains": Code("fail", "fix_run"),
    "axis_order": Code("warn", "fix_run"),
    "non_finite": Code("fail", "fix_run", is_lasting=True),
    "all_constant": Code("fail", "fix_run"),
    "stuck_chain": Code("fail", "fix_run", explains=True),
    "too_few_draws": Code("fail", "run_longer"),
    "heavy_weights": Code("fail", "change_model", explains=True),
    "short_warmup": Code("fail", "retune", explains=True),
    "lost_chain": Code("fail", "retune", explains=True),
    "funnel": Code("fail", "change_model", explains=True),
    "runaway": Code("fail", "change_model", explains=True),
    "label_switching": Code("fail", "change_model", explains=True),
    "ridge": Code("fail", "change_model", explains=True),
    "separate_modes": Code("fail", "change_model", explains=True),
    "divergences": Code("fail", "retune", explains=True, is_lasting=True),
    "wild_end": Code("fail", "fix_run", explains=True),
    "initial_transient": Code("fail", "drop_start", explains=True),
    "biased": Code("fail", "retune", is_lasting=True),
    "stalled_chain": Code("fail", "retune", is_symptom=True),
    "short_chains": Code("fail", "run_longer", is_symptom=True),
    "high_rhat_nested": Code("fail", "retune", is_symptom=True),
    "shared_drift": Code("fail", "retune", is_symptom=True),
    "high_rhat": Code("fail", "run_longer", is_symptom=True),
    "high_rhat_inf": Code("fail", "run_longer", is_symptom=True),
    "low_ess": Code("fail", "run_longer", is_symptom=True),
    "undefined": Code("fail", "run_longer", is_symptom=True),
    "slow_combination": Code("fail", "run_longer", is_symptom=True),
    "unequal_correlation": Code("fail", "change_model", is_symptom=True),
    "high_joint_rhat_inf": Code("fail", "change_model", is_symptom=True),
    "high_rstar": Code("fail", "run_longer", is_symptom=True),
    "joint_undecided": Code("fail", "run_longer", is_symptom=True),
    "stopped_short": Code("warn", "fix_run"),
    "bias_unchecked": Code("warn", "fix_run"),
    "slight_disagreement": Code("warn", "run_longer", is_symptom=True),
    "wild_draw": Code("warn", "fix_run"),
    "tree_depth": Code("warn", "retune"),
    "low_ebfmi": Code("warn", "change_model"),
    "low_acceptance": Code("warn", "retune"),
    "high_acceptance": Code("warn", "retune"),
    "heavy_tails": Code("warn", "change_model"),
    "few_chains": Code("warn", "fix_run"),
    "dependent_walkers": Code("warn", "fix_run"),
    "rhat_by_chance": Code("note", "run_longer", is_symptom=True),
    "ess_by_chance": Code("note", "run_longer", is_symptom=True),
}
