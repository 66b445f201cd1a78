from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from toy import STREET_TABLES, TOY, random_population

from censuslab import MISSING, InputError, Reconstruction, Resolution, tabulate
from experiments import calibration, hits, reliability, score, top_precision
from experiments.scoring.bootstrap import ratio_interval
from experiments.scoring.completion import completed


def guess(seed, persons=60):
    records, rng = random_population(seed, persons), np.random.default_rng(seed)
    confidence = np.where(rng.random(persons) < 0.2, np.nan, rng.random(persons))
    return Reconstruction(
        TOY,
        records.geography,
        records.block,
        records.point,
        confidence=confidence,
        certain=rng.random(persons) < 0.3,
        block_unique=records.block == 1,
    )


def classes(records, tables=STREET_TABLES):
    """Each record's block, and the cells that count it."""
    cells = tables.layouts["street"].weights.toarray().T
    return [(b, cells[p].tobytes()) for b, p in zip(records.block, records.point, strict=True)]


@pytest.mark.parametrize("seed", range(10))
def test_hits_and_proofs_equal_a_count_by_hand(seed):
    truth, records = random_population(seed + 100, 60), guess(seed)
    left, keys, expected = Counter(classes(truth)), classes(records), np.zeros(60, bool)
    rank = 2 * records.certain + np.nan_to_num(records.confidence, nan=-0.5)
    for i in sorted(range(60), key=lambda i: -rank[i]):
        expected[i] = left[keys[i]] > 0
        left[keys[i]] -= 1
    release = tabulate(truth, STREET_TABLES)
    assert hits(records, truth, release).tolist() == expected.tolist()

    scores = score(records, truth, release, on="tenure")
    assert scores.proofs.certain_share == (expected & records.certain).sum() / 60
    assert scores.proofs.false_certain == (~expected & records.certain).sum()
    assert scores.proofs.unique_blocks == 1
    assert scores.proofs.unique_persons == (truth.block == 1).sum()
    assert sum(part.certain for part in scores.proofs.by_size.values()) == scores.proofs.certain
    rated = ~records.certain & ~np.isnan(records.confidence)
    squares = (records.confidence - expected)[rated] ** 2
    assert scores.calibration.brier == pytest.approx(squares.mean())


def test_a_table_that_is_withheld_everywhere_tells_no_records_apart():
    truth, records = random_population(1, 60), guess(2)
    release = tabulate(truth, STREET_TABLES)
    release.counts["street"][:, STREET_TABLES.layouts["street"].table_of != "T1"] = MISSING
    first = STREET_TABLES.select(["T1"])
    shared = Counter(classes(truth, first)) & Counter(classes(records, first))
    assert hits(records, truth, release).sum() == shared.total()


def test_an_attack_that_claims_nothing_has_no_claims_scored():
    silent = replace(guess(1), confidence=None, certain=None, block_unique=None)
    scores = score(silent, random_population(2))
    assert (scores.proofs, scores.calibration) == (None, None)


def test_ties_give_the_mean_precision_over_all_their_orders():
    confidence, hit = np.array([0.9, 0.5, 0.5, 0.5, 0.2, np.nan]), np.array([1, 0, 1, 0, 1, 1])
    orders = [[0, *tied, 4] for tied in permutations([1, 2, 3])]
    expected = np.mean([hit[order].cumsum() / np.arange(1, 6) for order in orders], axis=0)
    top = top_precision(confidence, hit, range(1, 6))
    assert top.precision == pytest.approx(expected)
    assert top.confidence[2] == pytest.approx(1.9 / 3)
    with pytest.raises(InputError, match="from 1 to 5"):
        top_precision(confidence, hit, 6)


def test_calibration_of_a_worked_example():
    confidence, hit = np.array([0.2, 0.25, 0.9, 1.0]), np.array([0, 1, 1, 1])
    bins, fit = reliability(confidence, hit), calibration(confidence, hit)
    assert (bins.bin_from.tolist(), bins.precision.tolist()) == ([0.2, 0.9], [0.5, 1])
    assert fit.error == pytest.approx((0.275 + 0.05) / 2)
    assert fit.brier == pytest.approx((0.04 + 0.5625 + 0.01) / 4)
    assert fit.constant_brier == pytest.approx(3 / 16)
    assert calibration(np.array([np.nan]), np.array([1])) is None
    with pytest.raises(InputError, match="probability"):
        calibration(confidence * 100, hit)


def test_intervals_count_blocks_and_not_their_records():
    block = np.repeat(np.arange(400), 25)
    hit, confidence = block % 2 == 0, np.full(len(block), 0.5)
    bins = reliability(confidence, hit, block=block)
    assert bins.high - bins.low == pytest.approx(2 * 1.96 * 0.5 / 400**0.5, rel=0.12)
    assert np.isnan(reliability(confidence, hit, block=block % 4).low).all()


def test_a_difference_is_resampled_in_pairs():
    first = np.random.default_rng(0).random(50)
    low, high = ratio_interval(np.stack([first, first + 0.1], 1), np.ones((50, 2)), 0, [0, 0])
    assert (low[1], high[1]) == pytest.approx((0.1, 0.1))


def test_completion_keeps_what_is_known_and_improves_the_rest():
    truth = random_population(3, 200)
    known = Resolution.from_labels(TOY, TOY.codes(np.arange(TOY.size), "language"))
    exact = Resolution.from_labels(TOY, np.arange(TOY.size))
    blank = known.first_points[known.class_of[truth.point]]
    records = Reconstruction(TOY, truth.geography, truth.block, blank)
    full = completed(records, truth, known, exact)
    assert (full.codes("language") == truth.codes("language")).all()
    before, after = (hits(r, truth, resolution=exact).mean() for r in (records, full))
    assert before < 0.25 < 0.6 < after < 0.9
