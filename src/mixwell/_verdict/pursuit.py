"""When to look at a growing run, and when to end it."""

import math

from mixwell._verdict.target import GROWTH_WITHOUT_AN_ESTIMATE


class Pursuit:
    """Says how long the chains should grow next, until a rule is met or out of reach."""

    def __init__(self, first_check: int, max_draws: int) -> None:
        self.length, self.max_draws = min(first_check, max_draws), max_draws
        self.is_over = False

    def heed(self, decision: object, draws: int) -> None:
        """Set `length` and `is_over` from what a rule said of chains of this many `draws`."""
        wanted = getattr(decision, "next_check", draws * GROWTH_WITHOUT_AN_ESTIMATE)
        # Counting what was asked for, and not only what came, ends a run that has stopped growing.
        reached = max(draws, self.length)
        self.is_over = bool(decision) or wanted == math.inf or reached >= self.max_draws
        self.length = math.ceil(min(max(wanted * reached / draws, reached + 1), self.max_draws))
