"""The attack on the agencies' defenses, at the census's scale."""

import numpy as np
import pytest
from scipy.stats import binom, poisson

from attack import METHODS, cell_bounds, explain, reconstruct
from attack.retabulated import _reach
from censuslab import MISSING, load_tables, tabulate
from defense import CellKey, Round, Suppress, Swap, TopDown, publish
from experiments import score
from synthdata import generate

TABLES = load_tables("sf1-block")


@pytest.mark.parametrize(
    "defense",
    [Round(3), CellKey(2, 1), Suppress(3), Suppress(4, complementary=True), Suppress(rules="1980")],
    ids=["round", "cellkey", "threshold", "complementary", "1980"],
)
def test_bounded_numbers_prove_records_and_none_is_false(defense):
    people = generate(800, 2)
    release, truth = publish(people, TABLES, defense, 1), tabulate(people, TABLES).counts["block"]
    ilp, bayes = (
        score(reconstruct(release, 1, method=m), people, release) for m in ("ilp", "bayes")
    )
    assert ilp.proofs.false_certain == bayes.proofs.false_certain == 0
    assert bayes.proofs.certain > 50
    assert bayes["binned"].match_rate > max(
        bayes["binned"].baseline, ilp["binned"].match_rate - 0.01
    )
    low, high = cell_bounds(release)
    assert (low <= truth).all() and (truth <= high).all()


def test_complementary_suppression_gives_fewer_small_cells_away():
    people = generate(800, 2)
    releases = [publish(people, TABLES, Suppress(3, complementary=c), 1) for c in (False, True)]
    primary = releases[0].counts["block"] == MISSING
    plain, guarded = (np.equal(*cell_bounds(release))[primary].mean() for release in releases)
    assert plain > max(guarded, 0.4)


@pytest.mark.parametrize(
    "defense", [Swap(0.05), Swap(0.5), TopDown(preset="das2020")], ids=["5%", "50%", "das2020"]
)
def test_what_is_proved_of_protected_records_is_not_claimed_of_true_ones(defense):
    people = generate(5000, 2)
    release = publish(people, TABLES, defense, 1)
    records = {method: reconstruct(release, 1, method=method) for method in METHODS}
    for found in records.values():
        assert found.block_unique.any() and not found.certain.any()
        assert not (found.confidence >= 1).any()
    assert (tabulate(records["ilp"], TABLES).counts["block"] == release.counts["block"]).all()
    literal, bayes = (score(records[method], people, release) for method in ("ilp", "bayes"))
    assert bayes["binned"].match_rate >= max(literal["binned"].match_rate, bayes["binned"].baseline)
    assert bayes.calibration.error < 0.05

    ambiguous = people.geography.blocks[records["ilp"].block[~records["ilp"].block_unique][0]]
    shown = explain(release, ambiguous, 1, method="ilp")
    assert shown.other is not None and not shown.records.certain.any()


def test_a_true_count_is_kept_records_plus_fresh_ones():
    reach = _reach(np.array([0, 3, 3]), np.full(3, 0.6), np.array([1.5, 0.4]), np.array([6, 2]))
    mass = np.convolve(binom.pmf(range(4), 3, 0.6), poisson.pmf(range(6), 1.5))
    assert reach == pytest.approx([*(1 - np.cumsum(mass)[:6]), *poisson.sf([0, 1], 0.4)])


@pytest.mark.parametrize(
    ("defense", "tables"),
    [
        (
            TopDown(
                rho=50,
                levels={"block": 1},
                queries=[{"sex*age:binned*race*ethnicity": 1000}, {"detailed": 0.1}],
            ),
            "sf1-block",
        ),
        (Swap(0.5), "PCT12,PCT12A,PCT12H"),
    ],
    ids=["a precise coarse query", "tables that swapping keeps"],
)
def test_bayes_trusts_tables_that_the_protection_leaves_nearly_true(defense, tables):
    people = generate(1500, 2)
    release = publish(people, load_tables(tables), defense, 1)
    ilp, bayes = (
        score(reconstruct(release, 1, method=m), people, release) for m in ("ilp", "bayes")
    )
    assert bayes[bayes.lead].match_rate > ilp[ilp.lead].match_rate - 0.005 > 0.85
