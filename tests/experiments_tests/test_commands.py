import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

HEADER = "block,sex,age,race,ethnicity\n"
PERSON = "390599771001000,female,7,black+asian,hispanic\n"
SLOW_ATTACK = """
import numpy as np
from censuslab import Reconstruction, Status

def gives_up(release, rng):
    nobody, status = np.zeros(0, int), np.full(len(release.geography), Status.TIMED_OUT)
    return Reconstruction(release.schema, release.geography, nobody, nobody, status=status)
"""


@pytest.fixture
def people(censuslab):
    censuslab("generate --persons 300 --seed 1 -o people.csv")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def modules_after(line):
    code = (
        "import sys\nfrom experiments.cli import main\n"
        f"try: main({line.split()})\n"
        "except SystemExit as ending: assert not ending.code\n"
        "print(*sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return set(ran.stdout.splitlines()[-1].split())


def test_noise_hides_what_raw_tables_give_away(censuslab, people):
    rates = []
    for defense in ("none", "laplace --epsilon 2 --seed 1"):
        censuslab(f"publish people.csv --tables sf1-block --defense {defense} -o release")
        summary = json.loads(censuslab("reconstruct release -o records.csv --json").out)
        assert sum(summary["status"].values()) > 0
        scores = json.loads(censuslab("score records.csv --truth people.csv --json").out)
        assert scores["binned"]["records"] == summary["records"]
        rates.append(scores["binned"]["match_rate"])
    assert rates[0] > 0.85 > 0.6 > rates[1]


def test_a_block_of_one_gives_its_person_away(censuslab):
    Path("one.csv").write_text(HEADER + PERSON)
    censuslab("publish one.csv -o release")
    censuslab("reconstruct release -o records.csv")
    assert Path("records.csv").read_text().splitlines()[1].startswith(PERSON.strip())
    shown = censuslab("score records.csv --truth one.csv --release release").out
    assert "100.0%" in shown
    assert "390599771001000" not in shown


def test_an_empty_population_has_no_records_and_no_rates(censuslab):
    censuslab("generate --persons 0 -o nobody.csv")
    censuslab("publish nobody.csv -o release")
    assert json.loads(censuslab("reconstruct release --json").out)["records"] == 0
    scores = json.loads(censuslab("score records.csv --truth nobody.csv --json").out)
    assert scores["binned"]["match_rate"] is None


def test_redistricting_tables_are_scored_on_what_they_disclose(censuslab, people):
    censuslab("publish people.csv --tables pl94 --format csv -o release")
    assert "mentions it: sex" in censuslab("reconstruct release").out
    for release in ("", "--release release"):
        scores = json.loads(censuslab(f"score records.csv --truth people.csv {release} --json").out)
        assert scores["lead"] == "tables"
        assert scores["tables"]["match_rate"] == 1


def test_tract_tables_are_scored_within_tracts(censuslab, people):
    censuslab("publish people.csv --tables PCT12 -o release")
    censuslab("reconstruct release")
    scores = json.loads(censuslab("score records.csv --truth people.csv --json").out)
    assert (scores["level"], scores["on"]) == ("tract", ["sex", "age"])
    assert scores["binned"]["match_rate"] == 1


def test_only_a_seed_repeats_the_noise(censuslab, people):
    publish = "publish people.csv --tables P12 --defense gaussian --rho 0.1 --json"
    options = {"a": "", "b": "", "c": "--seed 987654", "d": "--seed 987654"}
    ran = {name: censuslab(f"{publish} {seed} -o {name}").out for name, seed in options.items()}
    assert contents("a") != contents("b")
    assert contents("c") == contents("d")
    assert [json.loads(ran[name])["mechanism"]["simulation"] for name in "ac"] == [False, True]
    assert json.loads(ran["a"])["guarantee"]["epsilon"] == pytest.approx(2.881828)
    assert "987654" not in ran["c"]


def test_one_core_or_two_give_the_same_records(censuslab, people):
    censuslab("publish people.csv --defense laplace --epsilon 30 -o release")
    for jobs in (1, 2):
        censuslab(f"reconstruct release --jobs {jobs} -o {jobs}/records.csv")
    assert contents("1") == contents("2")


def test_private_releases_need_public_blocks(censuslab):
    Path("one.csv").write_text(HEADER + PERSON)
    publish = "publish one.csv --defense laplace --epsilon 1"
    assert "--blocks" in censuslab(publish, status=2).err
    assert "inhabited blocks" in censuslab(f"{publish} --blocks occupied").out


def test_programs_are_exported(censuslab, people):
    censuslab("publish people.csv --tables sf1-block")
    summary = json.loads(censuslab("reconstruct release --method ilp --export lp --json").out)
    assert summary["programs"] == len(list(Path("lp").glob("*.lp"))) > 0


def test_timed_out_blocks_bring_a_warning(censuslab, people):
    Path("slow.py").write_text(SLOW_ATTACK)
    censuslab("publish people.csv --tables P1")
    assert "understates the risk" in censuslab("reconstruct release --method slow.py:gives_up").err


def test_plain_tables_are_read_and_unused_columns_named(censuslab):
    Path("p1.csv").write_text("GEOID,P012001,P012003,[bold]note\n390599771001000,2,2,x\n")
    ended = censuslab("reconstruct p1.csv")
    assert "Reconstructed 2 records" in ended.out
    assert "[bold]note" in ended.out


def test_guernsey_county(censuslab, reference_data):
    ended = censuslab(f"reconstruct {reference_data / 'guernsey_sf1_2010'} --method ilp")
    assert "40,087 records" in ended.out
    assert "P043" in ended.out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("publish people.csv --defense laplace --epsilon 0", "epsilon"),
        ("publish people.csv --defense laplace --epsilon -1", "epsilon"),
        ("publish people.csv --defense gaussian --epsilon inf", "epsilon"),
        ("publish people.csv --defense gaussian --epsilon nan", "epsilon"),
        ("publish people.csv --defense laplace", "epsilon"),
        ("publish people.csv --defense laplace --rho 1", "rho"),
        ("publish people.csv --epsilon 1", "--epsilon needs --defense"),
        ("publish people.csv --defense [red]swap", "unknown defense '[red]swap'"),
        ("publish people.csv --defense absent.py:mine", "no file absent.py"),
        ("publish people.csv --defense absent_module:mine", "cannot import absent_module"),
        ("publish people.csv --defense json:mine", "no function or class 'mine'"),
        ("publish people.csv --tables P8,P99", "unknown table 'P99'"),
        ("publish people.csv --format xlsx", "unknown format"),
        ("publish people.csv -o people.csv", "people.csv is a file"),
        ("publish absent.csv", "absent.csv"),
        ("reconstruct absent", "absent"),
        ("reconstruct absent -o people.csv/records.csv", "people.csv"),
        ("reconstruct people.csv -o people.csv", "is an input"),
        ("score absent.csv --truth people.csv", "absent.csv"),
        ("score people.csv --truth people.csv --on height", "unknown attribute 'height'"),
        ("generate --preset lunar -o more.csv", "unknown preset"),
        ("generate -o people.xlsx", "people.xlsx"),
        ("sweep absent.toml", "absent.toml"),
        ("sweep --trials 0", "trials"),
        ("sweep -o people.csv", "people.csv is a file"),
        ("run absent", "unknown experiment"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(censuslab, people, line, cause):
    before = sorted(Path().iterdir()), contents(".")
    ended = censuslab(line, status=2)
    assert cause in ended.err
    assert (ended.out, ended.err.count("\n")) == ("", 1)
    assert (sorted(Path().iterdir()), contents(".")) == before


def test_version_and_list_of_experiments(censuslab):
    assert censuslab("--version").out == f"censuslab {version('censuslab')}\n"
    assert "accuracy_vs_epsilon" in json.loads(censuslab("run --json").out)["experiments"]


def test_quick_commands_leave_heavy_libraries_alone(censuslab, people):
    assert not modules_after("sweep --help") & {"numpy", "rich"}
    censuslab("publish people.csv --tables sf1-block")
    assert not modules_after("reconstruct release --method ilp") & {"pandas", "matplotlib"}


def test_what_compiled_code_prints_stays_out_of_the_json(censuslab, people):
    censuslab("publish people.csv --tables P1 -o release")
    Path("chatty.py").write_text(f"import os\nos.write(1, b'from C')\n{SLOW_ATTACK}")
    line = "-m experiments.cli reconstruct release --method chatty.py:gives_up --json"
    ran = subprocess.run([sys.executable, *line.split()], capture_output=True, check=True)
    assert json.loads(ran.stdout)["records"] == 0
    assert b"from C" in ran.stderr
