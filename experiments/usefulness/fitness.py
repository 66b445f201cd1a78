"""Two uses of the tables: the share of an area's largest group, and a segregation index.

The five-point test is the Census Bureau's: in areas of 500 persons or more, the share of the
largest group should be within 5 percentage points at least 95% of the time.

The index of dissimilarity is D = 1/2 sum_i |g_i / G - r_i / R|, where area i holds g_i of the
region's largest group and r_i of everybody else. It is 0 if all areas are alike, and 1 if none is
mixed. Negative and withheld counts are read as 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from experiments.usefulness.groups import Groups
from experiments.usefulness.shared import Counts, SharedTable

SMALLEST_AREA = 500
POINTS = 5
TARGET = 0.95


@dataclass(frozen=True)
class LargestGroup:
    """Of the `areas` of a level that are large enough, those that `passed` the five-point test.

    A withheld number is read as 0, and an area without a positive population fails.
    """

    level: str
    areas: int
    passed: int
    share: float


@dataclass(frozen=True)
class Segregation:
    """The dissimilarity of `group` and everybody else over the areas of a level.

    `error` is `release` less `reference`. A release that shows only one of the two sides has no
    index, and is wrong by all of the reference's.
    """

    level: str
    group: str
    reference: float
    release: float | None
    error: float


def largest_group(groups: Groups, population: SharedTable) -> tuple[LargestGroup, ...]:
    found = []
    for true, given, true_total, total in _by_level(groups, population):
        largest = true.values.argmax(axis=1)[:, None]
        true_count, count = (np.take_along_axis(c.values, largest, axis=1) for c in (true, given))
        tested = (true_total.values >= SMALLEST_AREA) & ~true_total.withheld
        # A reference that withholds some of an area's groups may still show which is the largest.
        unshown = true_total.values - true.values.sum(axis=1, keepdims=True)
        tested &= ~true.withheld.any(axis=1, keepdims=True) | (true_count >= unshown)
        tested &= ~np.take_along_axis(true.withheld, largest, axis=1)
        # Without division, so that exactly five points pass.
        gap = np.abs(1.0 * count * true_total.values - 1.0 * true_count * total.values)
        near = 100 * gap <= float(POINTS) * true_total.values * total.values
        passed = tested & near & (total.values > 0)
        if areas := int(tested.sum()):
            good = int(passed.sum())
            found.append(LargestGroup(true.level.name, areas, good, good / areas))
    return tuple(found)


def segregation(groups: Groups, population: SharedTable) -> tuple[Segregation, ...]:
    found, group = [], int(groups.table.reference.values.sum(axis=0).argmax())
    for true, given, true_total, total in _by_level(groups, population):
        reference = _dissimilarity(true.values[:, group], true_total.values[:, 0])
        if reference is not None and len(true.ids) > 1:
            index = _dissimilarity(given.values[:, group], total.values[:, 0])
            error = (index or 0) - reference
            label = groups.labels[group]
            found.append(Segregation(true.level.name, label, reference, index, error))
    return tuple(found)


def _dissimilarity(group: np.ndarray, total: np.ndarray) -> float | None:
    group = group.clip(min=0)
    rest = (total - group).clip(min=0)
    if not group.any() or not rest.any():
        return None
    return float(np.abs(group / group.sum() - rest / rest.sum()).sum() / 2)


def _by_level(groups: Groups, population: SharedTable) -> Iterator[list[Counts]]:
    """The groups in the reference and in the release, and then the two populations."""
    totals = {pair[0].level: pair for pair in population.by_level()}
    for pair in groups.table.by_level():
        if (level := pair[0].level) in totals:
            ids = np.intersect1d(pair[0].ids, totals[level][0].ids, assume_unique=True)
            yield [counts.within(ids) for counts in (*pair, *totals[level])]
