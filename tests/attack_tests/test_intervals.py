"""Rounded, keyed and withheld cells, against enumeration. The releases are built here, by hand."""

from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
import pytest
from enumeration import TINY, class_counts, membership, tiny_release
from random_tables import cell_weights, random_table

from attack import METHODS, cell_bounds, reconstruct
from censuslab import MISSING, CellKeyNoise, ContradictionError, Rounded, Suppressed

KEY = CellKeyNoise(((0, 1, 0), (0.25, 0.5, 0.25)))


def rounded(counts, rng):
    return (
        counts + rng.integers(2, size=counts.shape)
    ) // 2 * 2, lambda true, shown: abs(true - shown) < 2


def keyed(counts, rng):
    shown = counts + (counts > 0) * rng.integers(-1, 2, size=counts.shape)
    return shown, lambda true, shown: (abs(true - shown) <= 1) & ((true > 0) | (shown == 0))


def withheld(counts, _):
    shown = np.where((counts == 1) | (counts == 2), MISSING, counts)
    return shown, lambda true, shown: np.where(
        shown == MISSING, (true == 1) | (true == 2), true == shown
    )


def zeroed(counts, _):
    return counts * (counts > 1), lambda true, shown: true * (true > 1) == shown


RULES = {
    "rounded": (Rounded(2), rounded),
    "keyed": (KEY, keyed),
    "withheld": (Suppressed(least=1, most=2), withheld),
    "zeroed": (Suppressed(hidden=1), zeroed),
}


@cache
def all_blocks():
    """Every block of up to six persons. None with a total of at most 4 can look larger."""
    lists = np.array(list(combinations_with_replacement(range(TINY.size + 1), 6)))
    return (lists[:, :, None] == np.arange(TINY.size)).sum(axis=1)


def protected(name, seed):
    """A release, and each block's solutions by points."""
    rng, (law, rule) = np.random.default_rng(seed), RULES[name]
    exact = tiny_release(seed, [random_table(rng, TINY, f"T{i}", "block") for i in range(4)])
    shown, allows = rule(exact.counts["block"], rng)
    release = replace(
        exact, counts={"block": shown.astype(np.int32)}, noise=dict.fromkeys(exact.noise, law)
    )
    cells = all_blocks() @ cell_weights(exact.tables.layouts["block"])
    return exact, release, [all_blocks()[allows(cells, row).all(axis=1)] for row in shown]


@pytest.mark.parametrize("name", RULES)
def test_small_programs_are_proved_as_enumeration_proves_them(name):
    certain = 0
    for seed in range(8):
        exact, release, solutions = protected(name, seed)
        records, classes = reconstruct(release, seed, method=METHODS[seed % 2]), membership(exact)
        least = [(own @ classes).min(axis=0) for own in solutions]
        assert (class_counts(records, classes, records.certain) == least).all(), seed
        for block in np.unique(records.block[records.block_unique]):
            assert (solutions[block] @ classes == class_counts(records, classes)[block]).all(), seed
        certain += records.certain.sum()
    assert certain


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("solver", ["auto", "highs"])
def test_ilp_finds_records_within_every_interval(name, solver):
    for seed in range(4):
        exact, release, solutions = protected(name, seed)
        records, classes = (
            reconstruct(release, seed, method="ilp", solver=solver),
            membership(exact),
        )
        for own, counts in zip(solutions, class_counts(records, classes), strict=True):
            assert (own @ classes == counts).all(axis=1).any(), seed


@pytest.mark.parametrize("name", RULES)
def test_cell_bounds_hold_for_every_solution(name):
    for seed in range(6):
        exact, release, solutions = protected(name, seed)
        weights = cell_weights(exact.tables.layouts["block"])
        for own, low, high in zip(solutions, *cell_bounds(release), strict=True):
            assert (low <= (own @ weights).min(axis=0)).all()
            assert (high >= (own @ weights).max(axis=0)).all()


def test_a_subtotal_gives_a_withheld_cell_away():
    exact = tiny_release(0)
    layout, counts = exact.tables.layouts["block"], exact.counts["block"].copy()
    last_leaves = [layout.names.index(t.cells[-1].name) for t in layout.tables if len(t.cells) > 1]
    counts[:, last_leaves] = MISSING
    release = replace(
        exact,
        counts=exact.counts | {"block": counts},
        noise=dict.fromkeys(exact.noise, Suppressed()),
    )
    low, high = cell_bounds(release)
    assert exact.counts["block"][:, last_leaves].any()
    assert (low == exact.counts["block"]).all() and (high == low).all()


def test_rounded_numbers_that_no_population_has_are_refused():
    _, release, _ = protected("rounded", 1)
    release.counts["block"][1, 0] += 40
    with pytest.raises(ContradictionError, match="block Aa2"):
        reconstruct(release, 1)
