"""Match rate and table error against epsilon, drawn from the rows of results.csv.

Colour and marker tell defenses apart, and dashes tell attacks apart. A release stands at the
epsilon of its own guarantee. One without a guarantee has no place on that axis: it is a level line.
"""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from experiments.figures.style import (
    COLOURS,
    GREY,
    INK,
    PAGE_WIDTH,
    TIMED_OUT,
    add_legend,
    add_note,
    display,
    resolution_title,
    styled,
)
from experiments.scoring.areas import SIZE_CLASSES
from experiments.scoring.guarantees import shared_terms
from experiments.scoring.intervals import over_trials
from experiments.studies.study import RAW
from experiments.wording import count_of

_DASHES = ("-", (0, (4, 1.6)), (0, (5, 1.5, 1, 1.5)), (0, (2, 2)))
_MARKERS = "os^Dv"
_BASELINE: dict[str, Any] = {
    "facecolor": (0.5, 0.5, 0.5, 0.14),
    "edgecolor": INK,
    "linewidth": 0.9,
    "linestyle": ":",
}
_PLAIN_NUMBER = "{:g}".format


@styled
def match_rate(table: pd.DataFrame) -> Figure:
    """Match rate against epsilon, with a panel for each resolution."""
    overall = table[table["block_size"] == "all"]
    panels = overall.groupby("resolution", sort=False)
    figure = Figure((PAGE_WIDTH, 4.1), layout="constrained")
    axes = figure.subplots(1, panels.ngroups, sharex=True, sharey=True, squeeze=False)[0]
    for axis, (_, rows) in zip(axes, panels, strict=True):
        _rates(axis, rows, table)
        axis.set_title(resolution_title(rows))
    axes[0].set_ylabel("Match rate")
    _finish_rates(figure, table)
    return figure


@styled
def match_rate_by_size(table: pd.DataFrame) -> Figure:
    """The same, with a row for each resolution and a column for each class of block size."""
    inhabited = table[table["persons"] > 0]
    sizes = [size for size in SIZE_CLASSES if (inhabited["block_size"] == size).any()]
    panels = inhabited.groupby("resolution", sort=False)
    width = max(PAGE_WIDTH, 1.4 * len(sizes))
    figure = Figure((width, 1.5 + 1.9 * panels.ngroups), layout="constrained")
    grid = figure.subplots(panels.ngroups, len(sizes), sharex=True, sharey=True, squeeze=False)
    for axes, (_, rows) in zip(grid, panels, strict=True):
        for axis, size in zip(axes, sizes, strict=True):
            _rates(axis, rows[rows["block_size"] == size], table, scale=0.7)
        axes[0].set_ylabel(f"Match rate\n{resolution_title(rows)}")
    for top, size in zip(grid[0], sizes, strict=True):
        first = inhabited[inhabited["block_size"] == size].iloc[0]
        top.set_title(f"{size} persons\n{count_of(first['blocks'], first['level'])}", fontsize=8.5)
    _finish_rates(figure, table)
    return figure


@styled
def table_error(table: pd.DataFrame) -> Figure:
    """The mean absolute error of a published cell, and of a total, against epsilon."""
    releases = table[table["defense"] != RAW].drop_duplicates(["defense", "budget", "trial"])
    titles = {
        "cell_error": "A cell",
        "subtotal_error": "A subtotal",
        "total_error": f"A {table['level'].iloc[0]}'s population",
    }
    columns = [column for column in titles if table[column].notna().any()] or ["cell_error"]
    figure = Figure((PAGE_WIDTH, 3.5), layout="constrained")
    axes = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False)[0]
    for axis, column in zip(axes, columns, strict=True):
        axis.set_yscale("symlog", linthresh=0.01, linscale=0.5)
        for defense, rows in releases.groupby("defense", sort=False):
            points = over_trials(rows, column, ["budget"])
            _series(axis, points, _defense_looks(table)[defense] | {"clip_on": False})
        _epsilon_axis(axis, table)
        axis.set_title(titles[column])
    axes[0].set_ylabel("Mean absolute error (persons)")
    axes[0].set_ylim(0, 2 * max([0.5, *releases[columns].max().dropna()]))
    axes[0].yaxis.set_major_formatter(FuncFormatter(lambda y, _: _PLAIN_NUMBER(y)))
    add_legend(figure, _defense_keys(table)[1:])
    scale = (
        "Means over all published numbers, empty areas included; the scale is linear below 0.01."
    )
    add_note(figure, " ".join([scale, *_notes(table)]))
    return figure


def _rates(axis: Axes, rows: pd.DataFrame, table: pd.DataFrame, scale: float = 1) -> None:
    """One panel: the baseline, and each attack on each defense."""
    axis.axhspan(-1, rows["baseline"].max(), -0.1, 1.1, **_BASELINE, zorder=0.8)
    for (defense, attack), series in rows.groupby(["defense", "attack"], sort=False):
        look = _defense_looks(table)[defense] | _attack_looks(table)[attack]
        points = over_trials(series, "match_rate", ["budget"])
        _series(axis, points, look | {"markersize": 3.8 * scale, "linewidth": 1.4 * scale})
    _epsilon_axis(axis, table)
    axis.set_ylim(0, 1.02)
    axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _series(axis: Axes, points: pd.DataFrame, look: dict[str, Any]) -> None:
    colour = look["color"]
    band: dict[str, Any] = {"color": colour, "alpha": 0.18, "linewidth": 0}
    placed = _on_axis(points)
    levels = points[~placed]
    for point in levels.itertuples():
        line = axis.axhline(point.mean, **look, zorder=1.9)
        line.set_marker("")
        if len(levels) > 1:
            # Many bands would hide each other, and a label inside would seem to claim an epsilon.
            line.set_linewidth(0.6)
            where, text = axis.get_yaxis_transform(), f"{point.budget:g}"
            axis.text(1.01, point.mean, text, transform=where, va="center", size=6, color=colour)
        elif np.isfinite(point.low):
            axis.axhspan(point.low, point.high, **band)
    curve = points[placed].sort_values("epsilon")
    if len(curve):
        axis.plot(curve["epsilon"], curve["mean"], **look)
        axis.fill_between(curve["epsilon"], curve["low"], curve["high"], **band)
    if len(curve) == 1:
        axis.vlines(curve["epsilon"], curve["low"], curve["high"], color=colour, linewidth=0.8)


def _on_axis(rows: pd.DataFrame) -> pd.Series:
    return rows["epsilon"].between(0, np.inf, inclusive="neither")


def _epsilon_axis(axis: Axes, table: pd.DataFrame) -> None:
    epsilons = table["epsilon"][_on_axis(table)]
    if epsilons.empty:
        axis.set_xticks([])
        return
    low, high = epsilons.min() / 1.4, epsilons.max() * 1.4
    axis.set(xscale="log", xlim=(low, high), xlabel="Privacy loss ε")
    axis.label_outer()
    steps = (1,) if high > 100 * low else (1, 3) if high > 12 * low else (1, 2, 3, 5, 7)
    axis.xaxis.set_major_locator(LogLocator(subs=steps, numticks=8))
    axis.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _PLAIN_NUMBER(x)))
    axis.xaxis.set_minor_formatter(NullFormatter())


def _defense_looks(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    defenses = [name for name in table["defense"].unique() if name != RAW]
    return {RAW: {"color": INK}} | {
        defense: {"color": colour, "marker": marker}
        for defense, colour, marker in zip(defenses, cycle(COLOURS), cycle(_MARKERS))
    }


def _attack_looks(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    attacks, fills = table["attack"].unique(), cycle((None, "white"))
    return {
        attack: {"linestyle": dashes, "markerfacecolor": fill}
        for attack, dashes, fill in zip(attacks, cycle(_DASHES), fills)
    }


def _defense_keys(table: pd.DataFrame) -> list[Artist]:
    keys: list[Artist] = []
    for defense, look in _defense_looks(table).items():
        if _on_axis(table[table["defense"] == defense]).any():
            keys.append(Line2D([], [], **look, markersize=5, label=display(defense)))
        else:
            remark = "tables" if defense == RAW else "(no guarantee)"
            keys.append(Line2D([], [], color=look["color"], label=f"{defense} {remark}"))
    return keys


def _finish_rates(figure: Figure, table: pd.DataFrame) -> None:
    attacks = [
        Line2D([], [], color=GREY, marker="o", label=f"{attack} attack", **look)
        for attack, look in _attack_looks(table).items()
    ]
    add_legend(figure, [*_defense_keys(table), *attacks, Patch(**_BASELINE, label="baseline")])
    first = table.iloc[0]
    fields = first["scored_on"].replace(" ", ", ") if pd.notna(first["scored_on"]) else ""
    notes = [
        f"{count_of(first['persons'], 'person')}, matched within each {first['level']} on "
        f"{fields or 'no attribute'}.",
        f"Baseline: the best guess from true {first['level']} sizes and the region's distribution.",
        *_notes(table),
    ]
    if table["timed_out_blocks"].sum():
        notes.append(TIMED_OUT)
    add_note(figure, " ".join(notes))


def _notes(table: pd.DataFrame) -> list[str]:
    """What the bands are, and what epsilon means."""
    trials = table["trial"].nunique()
    bands = f"Bands: 95% t intervals for the mean of {trials} trials on this one population."
    notes = [bands if trials > 1 else "One trial, so no intervals."]
    if terms := shared_terms(table):
        notes.append(
            f"Smaller ε means more noise; it holds for {terms[0]} neighbours at δ = {terms[1]:g}."
        )
    if table["budget"][~_on_axis(table)].nunique() > 1:
        notes.append("Thin level lines have no bands; the number beside each is its budget.")
    for invariants, rows in table.groupby("invariants", sort=False):
        notes.append(
            f"Not protected by {' or '.join(map(display, rows['defense'].unique()))}: {invariants}."
        )
    return notes
