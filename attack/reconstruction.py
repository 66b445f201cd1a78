"""The attack as one call: from a release to records."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from attack.classes import Classes
from attack.exact.attack import ExactAttack
from attack.exact.contradiction import contradiction
from attack.guess import Found
from attack.settings import Settings
from attack.shards import at_base_level, cut, shard_bounds
from censuslab import InputError, Reconstruction, Release, Status
from censuslab.parallel import Progress, run_tasks


def reconstruct(
    release: Release,
    rng: np.random.Generator | int | None = None,
    *,
    method: str = "bayes",
    solver: str = "auto",
    time_limit: float = 60.0,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Reconstruction:
    """Recover person records from a release.

    `method` is "ilp" (any solution of exact tables, or the least misfit to noisy ones) or "bayes"
    (the most probable records). `solver` is "auto" (the compiled search, with HiGHS for the rest),
    "highs", or a solver that PuLP finds; each of its programs gets `time_limit` seconds. `jobs`
    threads give the same result as one. Raises ContradictionError if exact tables have no solution.
    """
    settings = Settings(method, solver, time_limit)
    if isinstance(rng, int) and rng < 0:
        raise InputError(f"the seed must not be negative, and is {rng}")
    release = at_base_level(release)
    classes = Classes.of(release)
    attack = _attack_on(release, classes, settings)
    bounds = shard_bounds(release)

    def attack_shard(task: tuple[tuple[int, int], np.random.Generator]) -> Found:
        (start, stop), shard_rng = task
        found = attack(cut(release, start, stop), shard_rng)
        return found._replace(block=found.block + start)

    tasks = zip(bounds, np.random.default_rng(rng).spawn(len(bounds)), strict=True)
    results = [Found(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int8))]
    # Threads only slow matrices this small, and their number would change the rounding.
    with threadpool_limits(1):
        outcomes = run_tasks(attack_shard, tasks, jobs, threads=True)
        for (_, stop), found in zip(bounds, outcomes, strict=True):
            results.append(found)
            if progress:
                progress(stop, len(release.geography))
    block, point, status = map(np.concatenate, zip(*results, strict=True))
    if (status == Status.INFEASIBLE).any():
        raise contradiction(release, status, _impossible)
    item = classes.block.class_of[point]
    unseen = classes.fine.unseen
    ranges = {}
    for attribute in release.schema.with_role("ordered"):
        if attribute.name not in unseen:
            lowest, highest = classes.block.code_range(attribute.name)
            ranges[attribute.name] = (lowest[item], highest[item])
    return Reconstruction(release.schema, release.geography, block, point, unseen, ranges, status)


def _attack_on(
    release: Release, classes: Classes, settings: Settings
) -> Callable[[Release, np.random.Generator], Found]:
    if release.exact:
        return ExactAttack.of(release, classes, settings)
    from attack.noisy.attack import NoisyAttack

    return NoisyAttack.of(classes, settings)


def _impossible(release: Release) -> bool:
    attack = ExactAttack.of(release, Classes.of(release), Settings("ilp", "auto", 10.0))
    return bool((attack(release, np.random.default_rng(0)).status == Status.INFEASIBLE).any())
