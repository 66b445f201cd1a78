import csv
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toy import STREET_TABLES, TOY, random_population

import attack
from censuslab import (
    MISSING,
    Geography,
    Population,
    Status,
    read_reconstruction,
    tabulate,
    write_release,
)
from experiments import BlockSummary, explain

AMBIGUOUS, UNIQUE, EMPTY = (f"39059977100100{digit}" for digit in "012")
# The tables do not say which of the two girls is five.
PEOPLE = f"""block,sex,age,race,ethnicity
{AMBIGUOUS},female,5,white,not_hispanic
{AMBIGUOUS},female,8,black,not_hispanic
{AMBIGUOUS},male,41,white,not_hispanic
{AMBIGUOUS},male,43,white,not_hispanic
{UNIQUE},male,70,asian,hispanic
"""


@pytest.fixture
def release(censuslab):
    Path("people.csv").write_text(PEOPLE)
    Path("people.blocks.csv").write_text("\n".join(["block", AMBIGUOUS, UNIQUE, EMPTY]))
    censuslab("publish people.csv --tables sf1-block -o release")
    censuslab("publish people.csv --tables sf1-block --defense laplace --scale 1 --seed 1 -o noisy")


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_an_ambiguous_block_shows_both_solutions(censuslab, release):
    shown = censuslab(f"explain release --block {AMBIGUOUS}").out
    assert "male 40-44: 2 | female 5-9: 2" in shown
    assert "AMBIGUOUS" in shown
    assert sum(line.startswith("* female") for line in shown.splitlines()) == 4
    facts = json.loads(censuslab(f"explain release --block {AMBIGUOUS} --method ilp --json").out)
    girls = {
        frozenset((c["values"]["age"], c["values"]["race"]) for c in facts["classes"][1:] if c[n])
        for n in ("copies", "other")
    }
    assert girls == {
        frozenset({("5", "white"), ("8", "black")}),
        frozenset({("8", "white"), ("5", "black")}),
    }
    men = facts["classes"][0]
    assert (men["values"]["age"], men["certain"], men["confidence"]) == ("40-44", 2, [1, 1])
    assert {p for c in facts["classes"][1:] for p in c["confidence"]} == {None}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"release --block {UNIQUE}", "UNIQUE. No other"),
        (f"release --block {EMPTY}", "the block is empty"),
        (f"noisy --block {UNIQUE}", "nothing is proved"),
    ],
)
def test_verdicts(censuslab, release, line, words):
    assert words in censuslab(f"explain {line}").out


def test_a_time_out_is_no_verdict(censuslab, release, monkeypatch):
    finished = attack.explain

    def interrupted(*arguments, **options):
        found = finished(*arguments, **options)
        records = replace(found.records, status=np.array([Status.TIMED_OUT]))
        return replace(found, records=records, other=None)

    monkeypatch.setattr(attack, "explain", interrupted)
    ended = censuslab(f"explain release --block {AMBIGUOUS}")
    assert "TIMED OUT" in ended.out
    assert "understates the risk" in ended.err


def test_a_block_of_a_thousand_stays_short_and_equals_the_reconstruction(censuslab):
    censuslab("generate --persons 1000 --seed 1 -o many.csv")
    head, *persons = Path("many.csv").read_text().splitlines()
    Path("one.csv").write_text("\n".join([head, *(UNIQUE + row[15:] for row in persons)]))
    censuslab("publish one.csv --tables sf1-block")
    lines = censuslab(f"explain release --block {UNIQUE}").out.splitlines()
    assert len(lines) < 130
    assert max(map(len, lines)) <= 110
    assert len(censuslab(f"explain release --block {UNIQUE} --all").out.splitlines()) > 200

    censuslab("reconstruct release --seed 4")
    facts = json.loads(censuslab(f"explain release --block {UNIQUE} --seed 4 --json").out)
    explained = sorted(p for kind in facts["classes"] for p in kind["confidence"])
    assert explained == sorted(read_reconstruction("records.csv").confidence)


def test_own_tables_get_titles_and_withheld_cells_are_counted(censuslab):
    owner = TOY.points([np.array([code]) for code in (0, 3, 1)])
    release = tabulate(Population(TOY, Geography.of(["A01"]), np.array([0]), owner), STREET_TABLES)
    release.counts["street"][0, STREET_TABLES.layouts["street"].names.index("T2_003")] = MISSING
    evidence = explain(release, " A01 ")
    assert evidence.classes[0].values == {"tenure": "owner", "rooms": "3-4", "language": "south"}
    write_release(release, "island")
    shown = censuslab("explain island --block A01").out
    assert "language (tenure: owner)" in shown
    assert "total: 1 | 1 cell withheld" in shown


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("release --variability", "records.summary.csv"),
        ("--variability release", "records.summary.csv"),
        ("release --variability --method ilp -o r.csv", "r.summary.csv"),
        ("release --variability blocks.csv", "blocks.csv"),
    ],
)
def test_the_block_summary(censuslab, release, line, path):
    facts = json.loads(censuslab(f"reconstruct {line} --json").out)
    assert (facts["unique_blocks"], facts["unique_persons"], facts["certain"]) == (1, 1, 3)
    assert facts["variability"]["share"] == pytest.approx(2 / 5)
    assert [list(row.values()) for row in rows(path)] == [
        [AMBIGUOUS, "4", "optimal", "0", "2", "0.5", "exact"],
        [UNIQUE, "1", "optimal", "1", "1", "0", "exact"],
        [EMPTY, "0", "optimal", "", "0", "", ""],
    ]


def test_a_variability_that_timed_out_is_a_lower_bound():
    release = tabulate(random_population(1, 40), STREET_TABLES)
    records = attack.reconstruct(release, 1, method="ilp")
    measured = attack.variability(release, records)
    measured.status[2] = Status.TIMED_OUT
    summary = BlockSummary(records, measured)
    assert summary.totals()["timed_out_blocks"] == 1
    assert summary.to_frame()["variability_is"].tolist()[1:3] == ["exact", "lower_bound"]


def test_ilp_leaves_confidence_empty_and_its_proofs_are_scored(censuslab, release):
    assert "Certain: 3 records (60.0%)" in censuslab("reconstruct release --method ilp").out
    assert Counter(row["confidence"] for row in rows("records.csv")) == {"1": 3, "": 2}
    ended = censuslab("score records.csv --truth people.csv")
    assert "Certain: 60.0% of true persons (3), and 0 false records" in ended.out
    assert ("Brier" not in ended.out, ended.err) == (True, "")
    Path("other.csv").write_text(PEOPLE.replace("70", "30"))
    assert "1 false record" in censuslab("score records.csv --truth other.csv").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("explain release --block 390599771001009", "no block '390599771001009'"),
        ("explain release --block 39059", "15 digits"),
        (f"explain release --block {UNIQUE} --method best", "unknown method"),
        ("reconstruct noisy --variability", "needs exact tables"),
        ("reconstruct release --variability people.csv", "not an earlier output"),
        ("reconstruct release --variability ./records.csv", "cannot both go"),
        ("reconstruct release --variability blocks.xlsx", "blocks.xlsx"),
    ],
)
def test_mistakes_are_met_before_any_output(censuslab, release, line, cause):
    before = sorted(Path().iterdir())
    assert cause in censuslab(line, status=2).err
    assert sorted(Path().iterdir()) == before
