"""Precision against k, and reliability diagrams, from the confidence experiment's CSV files.

Each takes its own file's rows, and those of confidence.csv, which say which runs to draw.
"""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from experiments.figures.style import (
    COLOURS,
    GREY,
    INK,
    PAGE_WIDTH,
    TIMED_OUT,
    add_legend,
    add_note,
    display,
    styled,
)
from experiments.scoring.guarantees import shared_terms
from experiments.studies.study import RAW
from experiments.wording import count_of

_PER_ROW = 3
# The precision of fewer records is mostly chance.
_FEWEST_RECORDS = 20


@styled
def top_k(table: pd.DataFrame, overall: pd.DataFrame) -> Figure:
    """The precision of the k most confident records, with a panel for each attack and defense."""
    attacks = overall["attack"].unique()
    defenses = [name for name in overall["defense"].unique() if name != RAW] or [RAW]
    width = max(PAGE_WIDTH, 2.8 * len(defenses))
    figure = Figure((width, 1.3 + 2.9 * len(attacks)), layout="constrained")
    grid = figure.subplots(len(attacks), len(defenses), sharex=True, sharey=True, squeeze=False)
    settings = sorted(overall["setting"].dropna().unique(), reverse=True)
    colours = dict(zip(settings, cycle(COLOURS)))
    floor = (
        np.floor(10 * min([0.8, *table[["low", "precision", "confidence"]].min().dropna()])) / 10
    )
    for axes, attack in zip(grid, attacks, strict=True):
        for axis, defense in zip(axes, defenses, strict=True):
            runs = overall[(overall["attack"] == attack) & overall["defense"].isin([RAW, defense])]
            ends = []
            for _, run in runs.iterrows():
                colour = INK if run["defense"] == RAW else colours.get(run["setting"], COLOURS[1])
                if len(rows := _rows_of(table, run)):
                    _precision_curve(axis, rows, colour)
                    ends.append((rows["precision"].iloc[-1], _level(run), colour))
            _label_curves(axis, ends, floor)
            axis.axvline(runs["persons"].max(), color=GREY, linewidth=0.7, linestyle=":", zorder=1)
            noise = "" if defense == RAW else f" and {display(defense)}"
            axis.set_title(f"The {attack} attack on raw{noise} tables")
        axes[0].set_ylabel("Precision of the top k")
    for axis in grid[-1]:
        axis.set_xlabel("k, the number of most confident records")
    axis.set(xlim=(0, 1.02 * max([overall["persons"].max(), *table["k"]])), ylim=(floor, 1.01))
    axis.yaxis.set_major_locator(MaxNLocator(8, steps=[1, 5, 10]))
    axis.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axis.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    keys: list[Artist] = [
        Line2D([], [], color=INK, label="measured"),
        Line2D([], [], color=INK, linewidth=0.8, linestyle="--", label="expected from confidence"),
        Line2D([], [], color=GREY, linewidth=0.9, linestyle=":", label="number of true persons"),
    ]
    add_legend(figure, keys)
    add_note(figure, _note(overall, "Certain records come first. Bands"))
    return figure


@styled
def reliability_diagram(table: pd.DataFrame, overall: pd.DataFrame) -> Figure:
    """The share of right records against their confidence, with a panel for each run."""
    columns = min(len(overall), _PER_ROW)
    rows = -(-len(overall) // columns)
    figure = Figure((PAGE_WIDTH, 1.05 + 2.45 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    defenses = [name for name in overall["defense"].unique() if name != RAW]
    colours = {RAW: INK} | dict(zip(defenses, cycle(COLOURS)))
    for axis in axes[len(overall) :]:
        axis.remove()
    for i, (axis, (_, run)) in enumerate(zip(axes, overall.iterrows(), strict=False)):
        _reliability_panel(axis, _rows_of(table, run), run, colours[run["defense"]])
        name = "Raw tables" if run["defense"] == RAW else display(run["defense"])
        level = f", {_level(run)}" if run[["epsilon", "setting"]].notna().any() else ""
        attack = f" ({run['attack']})" if overall["attack"].nunique() > 1 else ""
        axis.set_title(name + level + attack)
        if i % columns == 0:
            axis.set_ylabel("Share that are right")
        if i >= len(overall) - columns:
            axis.set_xlabel("Confidence")
    keys: list[Artist] = [
        Line2D([], [], color=INK, marker="o", label="a bin of confidence"),
        Line2D([], [], color=GREY, linewidth=0.8, linestyle="--", label="perfect calibration"),
        Line2D([], [], color="#DDDDDD", linewidth=7, label="share of the records in the bin"),
    ]
    add_legend(figure, keys)
    about = (
        f"Records of the {' and '.join(overall['attack'].unique())} attack that are not certain; a "
        f"bin of fewer than {_FEWEST_RECORDS} has no point. ECE: expected calibration error. In "
        "brackets: the best constant's Brier score. Whiskers"
    )
    add_note(figure, _note(overall, about))
    return figure


def _precision_curve(axis: Axes, rows: pd.DataFrame, colour: str) -> None:
    look: dict[str, Any] = {"color": colour, "zorder": 3 if colour == INK else 2}
    axis.fill_between(rows["k"], rows["low"], rows["high"], **look, alpha=0.16, linewidth=0)
    axis.plot(rows["k"], rows["precision"], **look, marker="o" if len(rows) == 1 else "")
    axis.plot(rows["k"], rows["confidence"], **look, linewidth=0.8, linestyle="--")


def _label_curves(axis: Axes, ends: list[tuple[float, str, str]], floor: float) -> None:
    """Names in the margin, each as near to the end of its curve as the others allow."""
    gap, height = (1 - floor) * min(0.055, 1 / max(len(ends), 1)), np.inf
    for rank, (end, text, colour) in enumerate(sorted(ends, key=lambda end: -end[0])):
        height = max(min(end, height - gap), floor + (len(ends) - 1 - rank) * gap)
        where = axis.get_yaxis_transform()
        axis.text(1.01, height, text, transform=where, va="center", size=8, color=colour)


def _reliability_panel(axis: Axes, bins: pd.DataFrame, run: pd.Series, colour: str) -> None:
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    axis.set(xlim=(0, 1.02), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=np.linspace(0, 1, 5))
    axis.set_box_aspect(1)
    for scale in (axis.xaxis, axis.yaxis):
        scale.set_major_formatter(PercentFormatter(1, decimals=0))
    text = "No record is in doubt" if run["records"] else "No records"
    if len(bins):
        widths, shares = bins["bin_to"] - bins["bin_from"], bins["records"] / bins["records"].sum()
        axis.bar(bins["bin_from"], shares, widths, align="edge", color="#DDDDDD", edgecolor="white")
        shown = bins[bins["records"] >= _FEWEST_RECORDS]
        axis.vlines(shown["confidence"], shown["low"], shown["high"], color=colour, linewidth=0.9)
        axis.plot(shown["confidence"], shown["precision"], color=colour, marker="o", linewidth=1)
        text = (
            f"{count_of(run['rated'], 'record')}\nECE {run['calibration_error']:.3f}\n"
            f"Brier {run['brier']:.3f} ({run['constant_brier']:.3f})"
        )
    axis.text(0.04, 0.985, text, va="top", size=7.2, color=INK, linespacing=1.25)


def _rows_of(table: pd.DataFrame, run: pd.Series) -> pd.DataFrame:
    own = table["setting"].isna() if pd.isna(run["setting"]) else table["setting"] == run["setting"]
    return table[own & (table["defense"] == run["defense"]) & (table["attack"] == run["attack"])]


def _level(run: pd.Series) -> str:
    """How much noise a run had, as far as its release says."""
    if pd.notna(run["epsilon"]):
        return f"ε = {run['epsilon']:.4g}"
    return f"{run['parameter']} {run['setting']:g}" if pd.notna(run["setting"]) else run["defense"]


def _note(overall: pd.DataFrame, start: str) -> str:
    first = overall.iloc[0]
    notes = [
        f"{start}: 95% intervals from resampling {first['level']}s, if five or more.",
        f"{count_of(first['persons'], 'person')}, {count_of(first['trials'], 'trial')} pooled.",
        f"A record is right if its {first['level']} holds such a person at the tables' resolution, "
        "counting copies.",
    ]
    if terms := shared_terms(overall):
        notes.append(f"ε holds for {terms[0]} neighbours at δ = {terms[1]:g}.")
    return " ".join([*notes, TIMED_OUT] if overall["timed_out_blocks"].sum() else notes)
