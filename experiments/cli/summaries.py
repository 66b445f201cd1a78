"""Each experiment's findings as a short table for the terminal."""

from functools import singledispatch

import pandas as pd

from experiments.cli.terminal import columns, percent
from experiments.studies.ablation import AblationResults
from experiments.studies.confidence import ConfidenceResults
from experiments.studies.families import CUMULATIVE
from experiments.studies.findings import Findings
from experiments.studies.frontier import FrontierResults
from experiments.studies.results import Results
from experiments.studies.study import RAW
from experiments.wording import count_of


@singledispatch
def summary_lines(findings: Findings) -> list[str]:
    return findings.summary().to_string(index=False).splitlines()


@summary_lines.register
def _sweep(results: Results) -> list[str]:
    summary, first = results.summary(), results.table.iloc[0]
    rows = [["release", "epsilon", "cell error", *summary["attack"].unique(), "certain"]]
    for _, attacks in summary.groupby(["defense", "setting"], sort=False, dropna=False):
        release = attacks.iloc[0]
        rates = map(_percent, [*attacks["match_rate"], attacks["certain_share"].max()])
        rows.append([*_release(release), _number(release["cell_error"]), *rates])
    return [
        f"Match rate ({first['resolution']}) of {first['persons']:,} persons, "
        f"mean of {count_of(results.study.trials, 'trial')}:",
        "",
        *columns(rows),
        "",
        "Certain: the share of persons whose record an attack proves, at the tables' resolution.",
        f"Baseline, from {first['level']} sizes and the region's distribution alone: "
        f"{_percent(first['baseline'])}.",
        *_unpromised(summary),
    ]


@summary_lines.register
def _confidence(results: ConfidenceResults) -> list[str]:
    fit = {"calibration_error": "calibration error", "brier": "Brier", "constant_brier": "constant"}
    rows = [["release", "epsilon", "attack", "precision", "certain", *fit.values()]]
    for _, row in results.overall.iterrows():
        precision = row["right"] / row["records"] if row["records"] else None
        rates = percent(precision), _percent(row["certain_share"])
        rows.append([*_release(row), row["attack"], *rates, *(_number(row[name]) for name in fit)])
    return [
        f"Records of {count_of(results.overall['persons'].iloc[0], 'person')} at the tables' "
        f"resolution, over {count_of(results.study.trials, 'trial')}:",
        "",
        *columns(rows),
        "",
        "The last three are of records that are not certain. Lower is better, and the last is the",
        "Brier score of the best constant confidence.",
    ]


@summary_lines.register
def _ablation(results: AblationResults) -> list[str]:
    persons = count_of(results.table["persons"].iloc[0], "person")
    lines = [f"Match rate at each resolution, and the share that is certain, of {persons}:", ""]
    for order, steps in results.summary().groupby("order", sort=False):
        adding = order == CUMULATIVE
        measures = steps.drop_duplicates(["measure", "resolution"])
        names = measures["resolution"].where(measures["measure"] == "match_rate", "certain")
        rows = [["adding in turn" if adding else "all without (change in points)", *names]]
        for family, own in steps.groupby("family", sort=False):
            changes = (f"{100 * change:+.1f}" for change in own["change"])
            rows.append([str(family), *(map(_percent, own["value"]) if adding else changes)])
        lines += [*columns(rows), ""]
    return [*lines, "Every row is scored at the resolution of all the tables."]


@summary_lines.register
def _frontier(results: FrontierResults) -> list[str]:
    summary, first = results.summary(), results.table.iloc[0]
    errors = {"cell_error": "cell error", "population_error": f"{first['level']} error"}
    rows = [["release", "epsilon", "match rate", "certain", *errors.values(), "withheld"]]
    for _, row in summary.iterrows():
        rates = _percent(row["match_rate"]), _percent(row["certain_share"])
        costs = *(_number(row[name]) for name in errors), _percent(row["withheld_share"])
        rows.append([*_release(row), *rates, *costs])
    return [
        f"Risk ({first['resolution']}) and error for {count_of(first['persons'], 'person')}, "
        f"mean of {count_of(results.study.trials, 'trial')}:",
        "",
        *columns(rows),
        "",
        "The match rate is that of the strongest attack on each release. The errors are mean "
        "absolute",
        f"errors of a cell and of a populated {first['level']}'s total, with a withheld number "
        "read as 0.",
        f"Baseline, from {first['level']} sizes and the region's distribution alone: "
        f"{_percent(first['baseline'])}.",
        *_unpromised(summary),
    ]


def _release(row: pd.Series) -> list[str]:
    """A release's name, and its epsilon."""
    name, promised = row["defense"], pd.notna(row["epsilon"])
    if pd.notna(row["setting"]) and not (promised and row["parameter"] == "epsilon"):
        name += f" ({row['parameter']} {row['setting']:g})"
    return [name, f"{row['epsilon']:.4g}" if promised else "-"]


def _unpromised(rows: pd.DataFrame) -> list[str]:
    names = rows.loc[rows["epsilon"].isna() & (rows["defense"] != RAW), "defense"].unique()
    return [f"No formal guarantee, and so no epsilon: {', '.join(names)}."] if len(names) else []


def _percent(rate: float) -> str:
    return percent(None if pd.isna(rate) else rate)


def _number(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:.3f}"
