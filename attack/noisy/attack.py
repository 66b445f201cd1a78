"""The attack on a shard of noisy tables."""

from dataclasses import dataclass

import numpy as np

from attack.arrays import starts_of
from attack.classes import Classes
from attack.guess import Found, Options, PointMenu, deal
from attack.noisy.chain import pack_kinds
from attack.noisy.evidence import read_evidence
from attack.noisy.misfit import Fitted, least_misfit
from attack.noisy.moves import Kinds
from attack.noisy.posterior import Posterior, most_probable, sample_posterior
from attack.noisy.problem import Problem
from attack.noisy.space import Space
from attack.settings import Settings
from attack.shards import units
from censuslab import Perturbed, Release, Status

# Below this noise scale a chain cannot find its way to the tables, and starts from the best fit.
_SMALL_NOISE = 0.6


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
        problem = Problem(self.space, self.kinds, shard, read_evidence(shard, self.classes))
        unit_of_block = units(shard).of_block
        if self.settings.method == "ilp":
            block, kind, status = least_misfit(problem, self.settings, rng)
            fine = self.classes.fine.class_of[self.space.points[kind]]
            return Found(block, self.menu.choose(block, fine), status[unit_of_block])
        unstated = any(isinstance(law, Perturbed) for law in shard.noise.values())
        scale = next(iter(problem.evidence.values())).scale.min(initial=np.inf)
        start, status = None, np.where(problem.housing, Status.FEASIBLE, Status.OPTIMAL)
        if unstated or scale < _SMALL_NOISE or not self.settings.compiled:
            start = least_misfit(problem, self.settings, rng)
            status = np.maximum(
                status, np.where(start.status > Status.FEASIBLE, start.status, 0)[unit_of_block]
            )
        if start and unstated:
            evidence = read_evidence(shard, self.classes, _apparent_scale(problem, start))
            problem = Problem(self.space, self.kinds, shard, evidence)
        class_of = self.classes.block.class_of[self.space.points]
        posterior = sample_posterior(problem, class_of, start, rng)
        keep = most_probable(posterior)
        block, item = posterior.block[keep], posterior.item[keep]
        fine = self._details(problem, posterior, block, item)
        return Found(block, self.menu.choose(block, fine), status.astype(np.int8))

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
        public /= np.bincount(parent, public)[parent]
        return fine[deal(block, item, menu, Options(starts, seen + public[fine]))]


def _apparent_scale(problem: Problem, fitted: Fitted) -> float:
    """The scale of unstated noise, from how far the best records stay from the numbers."""
    level, errors = next(iter(problem.errors(fitted.block, fitted.kind).items()))
    published = problem.evidence[level].published[problem.housing]
    mean_error = errors[problem.housing].sum() / max(published.sum(), 1)
    # Discrete Laplace noise of scale b has the mean size 1 / sinh(1 / b).
    return float(1 / np.arcsinh(1 / max(mean_error, 1e-4)))
