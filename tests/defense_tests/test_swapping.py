from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from toy import ALL_TABLES, random_population

from censuslab import CENSUS, Geography, InputError, Population, load_tables, tabulate
from censuslab.noise import Retabulated
from defense import Swap
from synthdata import generate


@pytest.fixture(scope="module")
def people():
    return generate(20_000, rng=1)


def homes(population):
    """The block and the members' points of each household."""
    members = {}
    for block, label, point in zip(
        population.block, population.household, population.point, strict=True
    ):
        members.setdefault((block, label), []).append(point)
    return [(block, tuple(sorted(points))) for (block, _), points in members.items()]


def marked(sizes, blocks, block_of):
    """Households that can be followed: all members of household i are at point i."""
    household = np.repeat(np.arange(len(sizes)), sizes)
    return Population(CENSUS, Geography.of(blocks), block_of[household], household, household)


@pytest.fixture(scope="module")
def region():
    rng = np.random.default_rng(0)
    blocks = [f"0100{c}00000{t}100{b}" for c in range(5) for t in range(5) for b in range(8)]
    return marked(rng.integers(1, 5, 8000), blocks, rng.integers(len(blocks), size=8000))


def moves(before, after):
    """The old and the new block identifier of each marked household that moved."""
    old, new = (p.block[np.unique(p.point, return_index=True)[1]] for p in (before, after))
    return before.geography.blocks[old[old != new]], before.geography.blocks[new[old != new]]


def share_within(old, new, width):
    return np.mean(old.astype(f"U{width}") == new.astype(f"U{width}"))


@pytest.mark.parametrize("targeted", [False, True])
@pytest.mark.parametrize("rate", [0.05, 0.5, 0.9])
def test_the_rate_is_the_share_of_households_that_move(region, rate, targeted):
    old, new = moves(region, Swap(rate, targeted).protect(region, np.random.default_rng(1)))
    assert len(old) == rate * 8000
    assert share_within(old, new, 11) == 1


def test_the_presets_choose_partners_where_they_say(region):
    rng = np.random.default_rng(1)
    protected = Swap(preset="bureau50").protect(region, rng)
    old, new = moves(region, protected)
    assert len(old) == 4000
    # A partner from the wider area lies in the narrower one by chance.
    assert share_within(old, new, 11) == pytest.approx(0.3 + 0.4 * 7 / 39 + 0.3 * 7 / 199, abs=0.04)
    assert share_within(old, new, 5) == pytest.approx(0.7 + 0.3 * 39 / 199, abs=0.04)
    change = protected.block_sizes() - region.block_sizes()
    # Each of the 1,000 uneven pairs changes two blocks by one person.
    assert (change**2).sum() == pytest.approx(2000, rel=0.3)
    assert share_within(*moves(region, Swap(preset="ballesteros").protect(region, rng)), 11) == 0


@pytest.mark.parametrize(
    ("swap", "fixed", "changed"),
    [
        (Swap(0.3), ["P001001", "PCT012A003", "PCT012H030"], "P010001"),
        (Swap(0.3, preset="ballesteros"), ["P001001", "P010001"], "PCT012A001"),
        (Swap(0.3, same=["sex", "age:voting"]), ["P010001", "P012002"], "P008003"),
        (Swap(preset="bureau50"), [], "P001001"),
    ],
)
def test_households_stay_whole_and_the_invariants_hold(people, swap, fixed, changed):
    tables = load_tables("P1,P8,P10,P12,PCT12A,PCT12H")
    protected = swap.protect(people, np.random.default_rng(1))
    for part in (0, 1):
        assert Counter(h[part] for h in homes(protected)) == Counter(h[part] for h in homes(people))
    exact, release = tabulate(people, tables), swap(people, tables, np.random.default_rng(1))
    assert np.array_equal(release.counts["block"], swap.release(protected, tables).counts["block"])
    assert swap.release(protected, tables).mechanism.simulation
    assert release.noise["P8"] == Retabulated(kept=1 - swap.rate)
    same = {
        name: np.array_equal(exact.counts[level][:, i], release.counts[level][:, i])
        for level, layout in tables.layouts.items()
        for i, name in enumerate(layout.names)
    }
    assert all(same[name] for name in fixed) and not same[changed]


def test_targeting_moves_the_locally_rare(people):
    def lone_race_moved(swap):
        def races(population):
            return Counter(
                (b, tuple(sorted(CENSUS.codes(np.array(p), "race")))) for b, p in homes(population)
            )

        after = races(swap.protect(people, np.random.default_rng(1)))
        return np.mean([home not in after for home, count in races(people).items() if count == 1])

    assert lone_race_moved(Swap(0.1, targeted=True)) > 2 * lone_race_moved(Swap(0.1)) > 0.1


def test_labels_and_order_do_not_show_who_moved(region):
    protected = Swap(0.5).protect(region, np.random.default_rng(1))
    assert (np.diff(protected.block) >= 0).all() and (np.diff(protected.household) >= 0).all()
    within_block = np.diff(protected.point)[np.diff(protected.block) == 0]
    assert np.mean(within_block[within_block != 0] > 0) == pytest.approx(0.5, abs=0.03)


def test_labels_may_start_again_in_each_block():
    population = replace(random_population(0), household=np.zeros(20, int))
    assert Counter(homes(Swap(0).protect(population))) == Counter(homes(population))


def test_a_swap_that_cannot_be_done_is_refused(region):
    with pytest.raises(InputError, match="`household` column"):
        Swap()(random_population(0), ALL_TABLES)
    with pytest.raises(InputError, match="not swapped"):
        Swap().release(region, load_tables("P1"))
    one_block = replace(region, block=np.zeros_like(region.block))
    with pytest.raises(InputError, match="only 0 found a partner"):
        Swap().protect(one_block)
    with pytest.raises(InputError, match="coarser level"):
        Swap(across="county").protect(region)
