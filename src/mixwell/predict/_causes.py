"""Explain what the probes met: the cause, its line and its cure. No probability depends on this."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mixwell._base.cached import cached_property
from mixwell._base.text import some_of
from mixwell._base.types import FloatArray
from mixwell.predict._budget import spend
from mixwell.predict._density import Density, Parameter
from mixwell.predict._probes import Survey
from mixwell.predict._tape import Op

_FAR = 10.0  # on the unconstrained scale; Stan starts within 2
_ABSURD = 1e15  # a size that no parameter is meant to have, nor its inverse
_SEVERE_RIDGE, _RIDGE = 100, 15  # in steps to cross it
_MODE_GAP = 2.0  # between probes, in their own standard deviations
_STANDARD = 2.0  # more than the spread of any effect with a standard prior
_ENOUGH_STUMBLES = 10


class Cause(NamedTuple):
    code: str  # of the finding that the verdict would give
    line: int
    reason: str
    cure: str


def _named(names: Iterable[str]) -> str:
    return some_of([f"`{name}`" for name in dict.fromkeys(names)], 4)


def undefined(code: str, density: Density, points: FloatArray) -> Cause:
    """Blame the line that is most often not finite at `points`."""
    values = {line: density.of_step(step, points)[0] for line, step in density.line_outputs.items()}
    counts = {line: np.sum(~np.isfinite(found)) for line, found in values.items()}
    line = max(counts, key=counts.__getitem__, default=density.parameters[0].line)
    if values and density.lines[line].has_upper_tail and np.isneginf(values[line]).any():
        return Cause(
            code,
            line,
            "Stan's `normal_lccdf` is minus infinity from 8.25 standard deviations above the mean",
            "write `normal_lccdf(y | mu, sigma)` as `normal_lcdf(-y | -mu, sigma)`",
        )
    return Cause(
        code,
        line,
        "the density is undefined here at values that the declarations allow",
        "declare bounds that match this line, and check that the data lie within its support",
    )


class Explanation:
    def __init__(self, density: Density, survey: Survey) -> None:
        self.density, self.survey = density, survey
        self.points = survey.points.reshape(-1, survey.points.shape[-1])
        self.spread = self.points.std(axis=0) + 1e-100
        self.sample = np.ascontiguousarray(self.points[:: len(self.points) // 32])
        self.is_positive = np.zeros(len(self.spread), bool)
        for parameter in density.parameters:
            self.is_positive[parameter.coordinates] = parameter.is_positive
        # For each line, the median size of its gradient along each coordinate.
        self.slopes = {
            line: np.median(abs(density.gradients_of(line, self.sample)), axis=0)
            for line in density.line_outputs
        }

    def cause_of(self, symptom: str) -> Cause:
        """The deepest cause that can give `symptom`, which is a field of `Symptoms`."""
        if self.runaway:
            return self.runaway
        if symptom == "long_paths" or self.survey.steps_to_cross > _SEVERE_RIDGE:
            return self.ridge
        if symptom == "slow_mixing":
            # A probe in the neck of a funnel looks like one in another mode.
            is_funnel = self.roughness and self.roughness.code == "funnel"
            return (None if is_funnel else self.modes) or self.roughness or self.ridge
        return self.roughness or self.modes or self.ridge

    def _steepest_line(self, slopes: dict[int, FloatArray], weights: FloatArray) -> int:
        force = {line: np.sum((slope * weights) ** 2) for line, slope in slopes.items()}
        return max(force, key=force.__getitem__, default=self.density.parameters[0].line)

    def _element(self, coordinate: int) -> str:
        return self.density.owner(coordinate).element(coordinate)

    def _tighten(self, coordinate: int) -> str:
        name = self.density.owner(coordinate).name
        for line, slope in self.slopes.items():
            does = self.density.lines[line]
            if does.is_prior and not does.is_hierarchy and slope[coordinate]:
                return f"tighten the prior on `{name}` (line {line})"
        return f"give `{name}` an informative prior"

    @cached_property
    def _scaled_effects(self) -> list[tuple[Parameter, np.ndarray]]:
        """The non-centred containers, each with the coordinates of the scales that multiply it."""
        density, found = self.density, []
        links = density.tape.links[: density.tape.length]
        factors = links[links[:, 0] == Op.MULTIPLY, 1:]
        for parameter in density.parameters:
            spend(20 * factors.size)
            own = np.isin(factors, parameter.coordinates)
            others = factors[:, ::-1][own & ~own[:, ::-1]]
            is_held = self.spread[parameter.coordinates].max(initial=0) < _STANDARD
            if parameter.coordinates.size > 1 and len(others) and is_held:
                ends = [density.of_step(int(step), self.sample[:1])[1] for step in others[[0, -1]]]
                moves = np.any(ends, axis=(0, 1))
                if (moves & self.is_positive).any():
                    found.append((parameter, np.flatnonzero(moves & self.is_positive)))
        return found

    @cached_property
    def runaway(self) -> Cause | None:
        pull = sum(self.slopes.values(), np.zeros_like(self.spread)) * self.spread.clip(1)
        distance = np.median(abs(self.points), axis=0)
        is_absurd = distance > np.where(self.is_positive, np.log(_ABSURD), _ABSURD)
        loose = np.flatnonzero(((pull < 0.01) & (distance > _FAR)) | is_absurd)
        if not len(loose):
            return None
        loose = loose[np.argsort(-distance[loose])].tolist()
        owner = self.density.owner(loose[0])
        return Cause(
            "runaway",
            owner.line,
            f"nothing bounds {_named(map(self._element, loose))}: neither a prior nor the data set "
            "a limit, as with separation or an empty category",
            f"give `{owner.name}` a proper prior",
        )

    @cached_property
    def ridge(self) -> Cause:
        loading = abs(self.survey.longest_axis[1])
        on_ridge = loading > 0.4 * loading.max()
        line = self._steepest_line(self.slopes, on_ridge * self.survey.scales)
        worst_first = [int(j) for j in np.argsort(-loading) if on_ridge[j]]
        names = [self.density.owner(j).name for j in worst_first]
        if self.survey.steps_to_cross < _RIDGE or len(worst_first) < 2:
            slowest = int(np.argmax(self.survey.points.mean(axis=1).std(axis=0) / self.spread))
            reason = f"`{self._element(slowest)}` mixes slowly"
            return Cause("low_ess", line, reason, f"{self._tighten(slowest)}, or run longer")
        for effects, _ in self._scaled_effects:
            if effects.name in names[:1]:
                reason = f"the data pin down each non-centred effect in `{effects.name}`"
                return Cause("ridge", line, reason, "use the centred form")
        shown = names if len(set(names)) > 1 else map(self._element, sorted(worst_first))
        return Cause(
            "ridge",
            line,
            f"a ridge: the data fix only a combination of {_named(shown)}",
            "drop or anchor a redundant term (`sum_to_zero_vector`), centre the predictors, or "
            "tighten the priors",
        )

    @cached_property
    def modes(self) -> Cause | None:
        means, sds = self.survey.points.mean(axis=1), np.median(self.survey.points.std(axis=1), 0)
        ordered = np.sort(means, axis=0)
        gaps = np.diff(ordered, axis=0) / (sds + 1e-100)
        place, j = map(int, np.unravel_index(np.argmax(gaps), gaps.shape))
        if gaps[place, j] < _MODE_GAP:
            return None
        upper, heights = means[:, j] > ordered[place, j], self.survey.log_density.mean(axis=1)
        are_twins = abs(np.median(heights[upper]) - np.median(heights[~upper])) < 1
        name, lines = self.density.owner(j).name, self.density.lines
        mixtures = [number for number, line in lines.items() if line.is_mixture]
        of_data = {n: slope for n, slope in self.slopes.items() if not lines[n].is_prior}
        along = (np.arange(len(sds)) == j).astype(float)
        line = mixtures[0] if mixtures else self._steepest_line(of_data, along)
        if are_twins and mixtures:
            reason = f"label switching: the components of `{name}` can trade places"
            cure = "declare the components' locations `ordered`"
            return Cause("label_switching", line, reason, cure)
        low, high = np.median(means[~upper], axis=0), np.median(means[upper], axis=0)
        apart = abs(high - low) > (high - low)[j] / sds[j] * sds / 2
        if not mixtures and np.all(abs(low + high)[apart] < 0.5 * abs(high - low)[apart]):
            reason = f"`{name}` fits as well with the opposite sign"
            return Cause(
                "separate_modes", line, reason, f"bound one element of `{name}` with `<lower=0>`"
            )
        reason = f"separate modes: where `{self._element(j)}` settles depends on the start"
        return Cause("separate_modes", line, reason, f"{self._tighten(j)}, or give initial values")

    @cached_property
    def roughness(self) -> Cause | None:
        stumbles = self.survey.stumbles
        if len(stumbles) < _ENOUGH_STUMBLES or not self.slopes:
            return None
        before, after = stumbles[:: 1 + len(stumbles) // 64].swapaxes(0, 1).copy()
        if np.mean(np.isfinite(self.density(after)[0])) < 0.8:
            return undefined("divergences", self.density, after)
        shift = (stumbles[:, 0].mean(axis=0) - self.points.mean(axis=0)) / self.spread

        def bend(line: int) -> float:
            ends = np.split(self.density.gradients_of(line, np.vstack([before, after])), 2)
            return float(np.median(abs(np.sum((ends[1] - ends[0]) * (after - before), axis=1))))

        line = max(self.slopes, key=bend)
        j = int(np.argmax(abs(shift) * (self.slopes[line] > 0)))
        driver = f"`{self._element(j)}` {'grows' if shift[j] > 0 else 'falls'}"
        if self.density.lines[line].is_hierarchy:
            return Cause(
                "funnel",
                line,
                f"a funnel: the data say little about each effect, so they squeeze up as {driver}",
                "use the non-centred form, or a prior that keeps the effects' spread from zero",
            )
        for effects, scales in self._scaled_effects:
            if j in scales and shift[j] > 0:
                reason = f"the data pin down the non-centred `{effects.name}` as {driver}"
                cure = f"{self._tighten(j)}; with much data per group, use the centred form"
                return Cause("divergences", line, reason, cure)
        return Cause(
            "divergences",
            line,
            f"the curvature rises sharply as {driver}, which the data do not rule out",
            f"{self._tighten(j)}, simplify this line, or raise adapt_delta",
        )
