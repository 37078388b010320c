"""What the verdict tells the fused kernel, for tests that call the kernel themselves."""

from mixwell._verdict.tuning import MEASURES

_OFF = ("stall_share", "pareto_floor", "peak_floor", "lone_floor", "folded_floor", "rhat_ceiling")


def criteria(**changes):
    """The verdict's own, but with no figure skipped."""
    return MEASURES._asdict() | dict.fromkeys((*_OFF, "start_ess_floor"), 0) | changes
