"""Uniqueness, certainty and variability against enumeration, a plain solver and real tables."""

from dataclasses import replace

import numpy as np
import pytest
from enumeration import TINY, all_solutions, block_solutions, class_counts, membership, tiny_release
from random_tables import cell_weights, random_case, reproduces, withhold
from scipy.optimize import LinearConstraint, milp

import attack.exact.proofs
import attack.search.minima
from attack import METHODS, explain, reconstruct, variability
from censuslab import MISSING, InputError, Status, crosstab, load_tables, read_release, tabulate
from censuslab.solver import Answer
from defense import Gaussian, Laplace, publish
from synthdata import generate


@pytest.fixture(scope="module")
def enumerated():
    nested = [
        crosstab(TINY, "A", ["x"]),
        crosstab(TINY, "B", ["y"]),
        crosstab(TINY, "C", ["x"], "region"),
        crosstab(TINY, "D", ["x"], "region", {"y": ["0"]}),
    ]
    releases = [tiny_release(seed, None if seed < 60 else nested) for seed in range(70)]
    cases = [(release, all_solutions(release)) for release in releases]
    return [(release, solutions) for release, solutions in cases if solutions is not None]


def unique_blocks(records):
    return np.bincount(records.block, records.block_unique, len(records.geography)) > 0


@pytest.mark.parametrize(
    ("method", "solver"), [("ilp", "auto"), ("bayes", "auto"), ("ilp", "highs")]
)
def test_certainty_and_uniqueness_equal_enumeration(enumerated, method, solver):
    partly_certain = 0
    for release, solutions in enumerated:
        records, classes = (
            reconstruct(release, 1, method=method, solver=solver),
            membership(release),
        )
        counts = solutions @ classes
        assert (class_counts(records, classes, records.certain) == counts.min(axis=0)).all()
        unique = (counts == counts[0]).all(axis=(0, 2)) & (records.block_sizes() > 0)
        assert (unique_blocks(records) == unique).all()
        assert ((records.confidence == 1) == records.certain).all()
        partly_certain += (records.certain & ~records.block_unique).any()
    assert len(enumerated) > 40 and partly_certain > 5


def test_variability_equals_enumeration(enumerated):
    between = 0
    for release, _ in enumerated:
        records, classes = reconstruct(release, 1, method="ilp"), membership(release)
        found, centre = variability(release, records), class_counts(records, classes)
        assert (found.status == Status.OPTIMAL).all()
        for block, size in enumerate(records.block_sizes()):
            solutions = block_solutions(release, block)
            for level, layout in list(release.tables.layouts.items())[1:]:
                bounds = release.counts[level][release.areas(level).of_block[block]]
                solutions = solutions[(solutions @ cell_weights(layout) <= bounds).all(axis=1)]
            farthest = np.abs(solutions @ classes - centre[block]).sum(axis=1).max()
            expected = farthest / (2 * size) if size else np.nan
            assert found.share[block] == pytest.approx(expected, nan_ok=True)
            between += 0 < expected < 1
    assert between > 10


def extremes(release, classes):
    """The least and the most of each class in each block, by one plain program for each."""
    matrices, numbers = [], []
    for level, layout in release.tables.layouts.items():
        areas = release.areas(level)
        matrices.append(np.kron(np.eye(len(areas.ids))[areas.of_block], cell_weights(layout)).T)
        numbers.append(release.counts[level].ravel())
    matrix, numbers = np.vstack(matrices), np.concatenate(numbers)
    blocks = len(release.geography)
    counted = matrix.reshape(len(matrix), blocks, -1).any(axis=(0, 1))
    matrix, numbers = matrix[numbers != MISSING], numbers[numbers != MISSING]
    common = {
        "constraints": LinearConstraint(matrix, numbers, numbers),
        "integrality": np.ones(matrix.shape[1]),
        "bounds": (0, np.tile(counted * 50, blocks)),
    }
    goals = np.kron(np.eye(blocks), classes.T)
    return [
        np.array([round(sign * milp(sign * goal, **common).fun) for goal in goals]).reshape(
            blocks, -1
        )
        for sign in (1, -1)
    ]


def test_proofs_hold_where_cells_are_withheld():
    checked = 0
    for seed in range(40):
        release = withhold(tabulate(*random_case(seed, 12)), seed, 0.15)
        classes = membership(release)
        if "block" not in release.counts or classes.shape[1] > 8:
            continue
        least, most = extremes(release, classes)
        records = reconstruct(release, seed, method=METHODS[seed % 2])
        assert (class_counts(records, classes, records.certain) == least).all(), seed
        unique = (least == most).all(axis=1) & (records.block_sizes() > 0)
        assert (unique_blocks(records) == unique).all(), seed
        checked += 1
    assert checked > 10


def test_highs_finishes_the_proofs_and_a_time_out_is_none(monkeypatch):
    people = generate(8000, 1)
    release = tabulate(people, load_tables("sf1"))
    whole = reconstruct(release, 1, method="ilp")
    monkeypatch.setattr(attack.search.minima, "prove_minima", lambda *_: None)
    assert (reconstruct(release, 1, method="ilp").certain == whole.certain).all()
    monkeypatch.setattr(attack.exact.proofs, "solve", lambda *_: Answer(Status.TIMED_OUT))
    cut_short = reconstruct(release, 1, method="ilp")
    lost = whole.certain & ~cut_short.certain
    assert lost.any() and not (cut_short.certain & ~whole.certain).any()
    assert (cut_short.status[cut_short.block[lost]] == Status.TIMED_OUT).all()
    assert not cut_short.block_unique[lost].any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("defense", [Laplace(scale=0.01), Gaussian(sigma=0.05)])
def test_noise_proves_nothing_even_where_it_changed_nothing(method, defense):
    people, tables = generate(200, 1), load_tables("sf1-block")
    release = publish(people, tables, defense, 1)
    assert (release.counts["block"] == tabulate(people, tables).counts["block"]).all()
    records = reconstruct(release, 1, method=method)
    assert not records.certain.any() and not records.block_unique.any()
    assert not (records.confidence >= 1).any()
    with pytest.raises(InputError, match="exact"):
        variability(release, records)


def test_variability_refuses_records_that_are_no_solution():
    release = tiny_release(1)
    records = reconstruct(release, 1)
    with pytest.raises(InputError, match="do not reproduce"):
        variability(release, replace(records, block=np.zeros_like(records.block)))


def test_an_explanation_shows_the_same_records_and_a_true_second_solution(enumerated):
    ambiguous = 0
    for release, solutions in enumerated[:15]:
        records, classes = reconstruct(release, 3), membership(release)
        for block, name in enumerate(release.geography.blocks):
            shown = explain(release, name, 3)
            assert (shown.records.point == records.point[records.block == block]).all()
            possible = solutions[:, block] @ classes
            assert shown.unique == (possible == possible[0]).all() == (shown.other is None)
            if shown.other is not None:
                first, second = (class_counts(r, classes)[0] for r in (shown.records, shown.other))
                assert (first != second).any() and (possible == second).all(axis=1).any()
                ambiguous += 1
    assert ambiguous > 5
    with pytest.raises(InputError, match="no block 'Zz9'"):
        explain(release, "Zz9")


def test_guernsey_has_the_known_unique_blocks(reference_data):
    records = reconstruct(read_release(reference_data / "guernsey_sf1_2010"), 1, method="ilp")
    assert (unique_blocks(records).sum(), records.block_unique.sum()) == (2017, 31590)


def test_the_fourteen_tracts_need_their_tract_tables_for_23_blocks(reference_data):
    release = read_release(reference_data / "all_tables_14_tracts")
    assert reconstruct(release, 1, method="ilp").block_unique.all()
    records = reconstruct(release.select(load_tables("sf1-block").names), 1, method="ilp")
    assert ((~unique_blocks(records)).sum(), (~records.block_unique).sum()) == (23, 853)


def test_no_block_is_unique_while_a_withheld_cell_could_hide_persons():
    release = tabulate(generate(300, 1), load_tables("P12"))
    assert reconstruct(release, 1).block_unique.all()
    release.counts["block"][:, [0, 1, 25, 36]] = MISSING  # one leaf, and every subtotal
    assert not reconstruct(release, 1).block_unique.any()


@pytest.mark.parametrize(("seed", "persons", "share"), [(339, 300, 0.95), (1134, 40, 0.85)])
def test_a_count_that_nothing_limits_stays_small(seed, persons, share):
    release = withhold(tabulate(*random_case(seed, persons)), seed, share)
    for method in METHODS:
        records = reconstruct(release, seed, method=method)
        assert reproduces(records, release) and len(records) < 10_000


def test_generated_blocks_are_unique_as_often_as_in_2010_and_no_certain_record_is_false():
    people = generate(200_000, 7)
    release = tabulate(people, load_tables("sf1"))
    records, sizes = reconstruct(release, 1, method="ilp", jobs=2), people.block_sizes()
    unique, size_class = (
        unique_blocks(records)[sizes > 0],
        np.digitize(sizes[sizes > 0], [10, 50, 100, 250]),
    )
    assert unique.mean() == pytest.approx(0.694, abs=0.06)
    assert (np.diff(np.bincount(size_class, unique) / np.bincount(size_class)) < 0).all()

    binned = np.array(people.schema.attribute("age").grouping("binned").codes)

    def keys(persons):
        codes = [
            binned[persons.codes(n)] if n == "age" else persons.codes(n)
            for n in persons.schema.names
        ]
        return persons.block.astype(int) * persons.schema.size + persons.schema.points(codes)

    claimed, copies = np.unique(keys(records)[records.certain], return_counts=True)
    truth = np.sort(keys(people))
    assert (
        np.searchsorted(truth, claimed, "right") - np.searchsorted(truth, claimed) >= copies
    ).all()
    assert records.certain.sum() > 1.5 * records.block_unique.sum()
