"""Match rate and table error against epsilon, drawn from the rows of results.csv.

Colour and marker tell defenses apart, and dashes tell attacks apart. A release stands at the
epsilon of its own guarantee. One without a guarantee has no place on that axis: it is a level line
or, if it is swept, has an axis of its own in a figure of its own.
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
from matplotlib.ticker import FixedLocator, LogLocator, PercentFormatter

from experiments.figures.style import (
    BASELINE,
    COLOURS,
    GREY,
    INK,
    PAGE_WIDTH,
    TIMED_OUT,
    add_legend,
    add_note,
    display,
    interval_note,
    plain_ticks,
    resolution_title,
    styled,
)
from experiments.scoring.areas import SIZE_CLASSES
from experiments.scoring.guarantees import off_axis, shared_terms
from experiments.scoring.intervals import over_trials
from experiments.studies.study import RAW
from experiments.wording import count_of, parameter_name

_DASHES = ("-", (0, (4, 1.6)), (0, (5, 1.5, 1, 1.5)), (0, (2, 2)))
_MARKERS = "os^Dv"
_BAND: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}
_RELEASE = ["defense", "setting", "trial"]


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
    _finish_rates(figure, table, *_notes(table))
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
    _finish_rates(figure, table, *_notes(table))
    return figure


@styled
def table_error(table: pd.DataFrame) -> Figure:
    """The mean absolute error of a published cell, and of a total, against epsilon."""
    releases = table[(table["defense"] != RAW) & ~off_axis(table)].drop_duplicates(_RELEASE)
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
            points = over_trials(rows, column, ["setting"])
            _series(axis, points, _defense_looks(table)[defense] | {"clip_on": False})
        if releases.empty:
            where = axis.transAxes
            axis.text(0.5, 0.5, "no defense on this axis", color=GREY, ha="center", transform=where)
        _epsilon_axis(axis, table)
        axis.set_title(titles[column])
    axes[0].set_ylabel("Mean absolute error (persons)")
    axes[0].set_ylim(0, 2 * max([0.5, *releases[columns].max().dropna()]))
    plain_ticks(axes[0].yaxis)
    add_legend(figure, _defense_keys(table)[1:])
    scale = (
        "Means over all numbers, with empty areas, and withheld numbers as 0. "
        "The scale is linear below 0.01."
    )
    add_note(figure, " ".join([scale, *_notes(table)]))
    return figure


@styled
def by_parameter(table: pd.DataFrame) -> Figure:
    """Match rate and error of each swept defense without a guarantee, against its own parameter."""
    lead = table[
        (table["block_size"] == "all") & (table["resolution"] == table["resolution"].iloc[0])
    ]
    raw, swept = lead[lead["defense"] == RAW], lead[off_axis(lead)]
    panels = swept.groupby("defense", sort=False)
    figure = Figure((max(PAGE_WIDTH, 1.8 * panels.ngroups), 5.2), layout="constrained")
    grid = figure.subplots(2, panels.ngroups, sharex="col", sharey="row", squeeze=False)
    for (risk, error), (defense, rows) in zip(grid.T, panels, strict=True):
        _rates(risk, raw, raw)
        look = _defense_looks(table)[defense]
        for attack, series in rows.groupby("attack", sort=False):
            points = over_trials(series, "match_rate", ["setting"])
            _curve(risk, points, "setting", look | _attack_looks(table)[attack])
        points = over_trials(rows.drop_duplicates(_RELEASE), "cell_error", ["setting"])
        _curve(error, points, "setting", look)
        risk.set_title(f"{display(defense)} (no guarantee)")
        values = points["setting"]
        error.set_xscale("log" if 0 < 20 * values.min() < values.max() else "linear")
        error.set_xlabel(parameter_name(rows["parameter"].iloc[0]))
        error.xaxis.set_major_locator(FixedLocator(values.tolist(), nbins=8))
        plain_ticks(error.xaxis)
    grid[0, 0].set_ylabel(f"Match rate\n{resolution_title(lead)}")
    grid[1, 0].set(ylabel="Mean absolute error\nof a cell (persons)", ylim=(0, None))
    bands = interval_note("Bands", table["trial"].nunique())
    _finish_rates(figure, pd.concat([raw, swept]), bands, "A withheld cell is read as 0.")
    return figure


def _rates(axis: Axes, rows: pd.DataFrame, table: pd.DataFrame, scale: float = 1) -> None:
    """One panel: the baseline, and each attack on each defense."""
    axis.axhspan(-1, rows["baseline"].max(), -0.1, 1.1, **BASELINE, zorder=0.8)
    for (defense, attack), series in rows[~off_axis(rows)].groupby(
        ["defense", "attack"], sort=False
    ):
        look = _defense_looks(table)[defense] | _attack_looks(table)[attack]
        points = over_trials(series, "match_rate", ["setting"])
        _series(axis, points, look | {"markersize": 3.8 * scale, "linewidth": 1.4 * scale})
    _epsilon_axis(axis, table)
    axis.set_ylim(0, 1.02)
    axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _series(axis: Axes, points: pd.DataFrame, look: dict[str, Any]) -> None:
    placed = _on_axis(points)
    for point in points[~placed].itertuples():
        line = axis.axhline(point.mean, **look, zorder=1.9)
        line.set_marker("")
        if np.isfinite(point.low):
            axis.axhspan(point.low, point.high, color=look["color"], **_BAND)
    _curve(axis, points[placed], "epsilon", look)


def _curve(axis: Axes, points: pd.DataFrame, along: str, look: dict[str, Any]) -> None:
    curve, colour = points.sort_values(along), look["color"]
    if len(curve):
        axis.plot(curve[along], curve["mean"], **look)
        axis.fill_between(curve[along], curve["low"], curve["high"], color=colour, **_BAND)
    if len(curve) == 1:
        axis.vlines(curve[along], curve["low"], curve["high"], color=colour, linewidth=0.8)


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
    plain_ticks(axis.xaxis)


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
        elif not off_axis(table[table["defense"] == defense]).any():
            remark = "tables" if defense == RAW else "(no guarantee)"
            keys.append(Line2D([], [], color=look["color"], label=f"{display(defense)} {remark}"))
    return keys


def _finish_rates(figure: Figure, table: pd.DataFrame, *remarks: str) -> None:
    attacks = [
        Line2D([], [], color=GREY, marker="o", label=f"{attack} attack", **look)
        for attack, look in _attack_looks(table).items()
    ]
    add_legend(figure, [*_defense_keys(table), *attacks, Patch(**BASELINE, label="baseline")])
    first = table.iloc[0]
    fields = first["scored_on"].replace(" ", ", ") if pd.notna(first["scored_on"]) else ""
    notes = [
        f"{count_of(first['persons'], 'person')}, matched within each {first['level']} on "
        f"{fields or 'no attribute'}.",
        f"Baseline: the best guess from true {first['level']} sizes and the region's distribution.",
        *remarks,
    ]
    if table["timed_out_blocks"].sum():
        notes.append(TIMED_OUT)
    add_note(figure, " ".join(notes))


def _notes(table: pd.DataFrame) -> list[str]:
    """What the bands are, and what epsilon means."""
    notes = [interval_note("Bands", table["trial"].nunique())]
    if terms := shared_terms(table):
        notes.append(
            f"Smaller ε means more noise; it holds for {terms[0]} neighbours at δ = {terms[1]:g}."
        )
    if len(elsewhere := table.loc[off_axis(table), "defense"].unique()):
        names = ", ".join(map(display, elsewhere))
        notes.append(f"Without a guarantee, and drawn by their own parameters elsewhere: {names}.")
    for invariants, rows in table.groupby("invariants", sort=False):
        notes.append(
            f"Not protected by {' or '.join(map(display, rows['defense'].unique()))}: {invariants}."
        )
    return notes
