"""The attack on a shard of noisy tables."""

from dataclasses import dataclass, replace

import numpy as np

from attack.arrays import starts_of
from attack.classes import Classes
from attack.guess import MOST_CONFIDENT, Found, Options, PointMenu, deal
from attack.noisy.chain import pack_kinds
from attack.noisy.evidence import read_evidence
from attack.noisy.misfit import Fitted, fit_blocks, least_misfit
from attack.noisy.moves import Kinds
from attack.noisy.posterior import Posterior, most_probable, sample_posterior
from attack.noisy.problem import Problem
from attack.prior.space import Space
from attack.settings import Settings
from attack.shards import units
from censuslab import Exact, InputError, Perturbed, Release, Status

# The best fit lies closer to the numbers than the truth does.
_OVERFIT = 1.5
_ILP_SCALE_LIMIT = 10_000


@dataclass(frozen=True, eq=False)
class NoisyAttack:
    classes: Classes
    space: Space
    kinds: Kinds
    menu: PointMenu
    settings: Settings

    @classmethod
    def of(cls, classes: Classes, settings: Settings) -> "NoisyAttack":
        space = Space.of(classes)
        return cls(classes, space, pack_kinds(space, classes), PointMenu.of(classes), settings)

    def __call__(self, shard: Release, rng: np.random.Generator) -> Found:
        class_of = self.classes.block.class_of[self.space.points]
        evidence = read_evidence(shard, self.classes)
        problem = Problem(self.space, self.kinds, class_of, shard, evidence)
        unit_of_block = units(shard).of_block
        if self.settings.method == "ilp":
            if (scale := max(c.scale.max(initial=0) for c in evidence.values())) > _ILP_SCALE_LIMIT:
                raise InputError(
                    f"at a noise scale of {scale:,.0f}, ilp would make tens of thousands of "
                    f"persons a block out of noise; its limit is {_ILP_SCALE_LIMIT:,}, so use bayes"
                )
            block, kind, status = least_misfit(problem, self.settings, rng)
            fine = self.classes.fine.class_of[self.space.points[kind]]
            return Found.unproved(block, self.menu.choose(block, fine), status[unit_of_block])
        start, status = None, np.where(problem.housing, Status.FEASIBLE, Status.OPTIMAL)
        laws = {type(law) for law in shard.noise.values()}
        if laws & {Exact, Perturbed} or not self.settings.compiled:
            fitted = least_misfit(problem, self.settings, rng)
            start, failed = fitted[:2], fitted.status * (fitted.status > Status.FEASIBLE)
            status = np.maximum(status, failed[unit_of_block])
            if Perturbed in laws:
                evidence = read_evidence(shard, self.classes, _apparent_scale(problem, fitted))
                problem = replace(problem, evidence=evidence)
        elif problem.small_noise:  # a chain would not find its way to the tables
            start = fit_blocks(problem, rng)
        posterior = sample_posterior(problem, start, rng)
        keep = most_probable(posterior)
        block, item = posterior.block[keep], posterior.item[keep]
        fine = self._details(problem, posterior, block, item)
        confidence = np.minimum(posterior.probability[keep], MOST_CONFIDENT)
        return Found.unproved(
            block, self.menu.choose(block, fine), status.astype(np.int8), confidence
        )

    def _details(
        self, problem: Problem, posterior: Posterior, block: np.ndarray, item: np.ndarray
    ) -> np.ndarray:
        """A fine class for each record, from the chain's persons in the area around its block."""
        classes, shard = self.classes, problem.shard
        if len(classes.fine) == len(classes.block):
            return classes.fine.class_of[classes.block.first_points[item]]
        area = shard.areas(list(problem.evidence)[1]).of_block.astype(np.int64)
        sample_block, sample_kind = map(np.concatenate, zip(*posterior.samples, strict=True))
        width = len(classes.fine)
        sampled = area[sample_block] * width + classes.fine.class_of[self.space.points[sample_kind]]
        parent = classes.block.class_of[classes.fine.first_points]
        children = np.argsort(parent, kind="stable")
        child_starts = starts_of(parent, len(classes.block))
        menus, menu = np.unique(area[block] * width + item, return_inverse=True)
        menu_area, menu_item = np.divmod(menus, width)
        sizes = np.diff(child_starts)[menu_item]
        starts = np.append(0, np.cumsum(sizes))
        fine = children[
            np.repeat(child_starts[menu_item] - starts[:-1], sizes) + np.arange(starts[-1])
        ]
        keys = np.repeat(menu_area, sizes) * width + fine
        sampled.sort()
        seen = np.searchsorted(sampled, keys, "right") - np.searchsorted(sampled, keys)
        public = np.bincount(classes.fine.class_of, classes.public_shares)
        public = public / np.bincount(parent, public)[parent]
        return fine[deal(block, item, menu, Options(starts, seen + public[fine]))]


def _apparent_scale(problem: Problem, fitted: Fitted) -> float:
    """The scale of unstated noise, from how far the best records stay from the numbers."""
    level, errors = next(iter(problem.errors(fitted.block, fitted.kind).items()))
    # Rounding and its kin leave zeros alone, so only cells that count someone show the noise.
    cells = problem.evidence[level]
    active = (cells.published & ((cells.numbers != 0) | (errors > 0)))[problem.housing]
    mean_error = _OVERFIT * errors[problem.housing].sum() / max(active.sum(), 1)
    # Discrete Laplace noise of scale b has the mean size 1 / sinh(1 / b).
    return float(1 / np.arcsinh(1 / max(mean_error, 1e-4)))
