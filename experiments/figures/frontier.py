"""Risk against error, drawn from frontier.csv and frontier_trials.csv.

Each defense is a curve along its own parameter. Filled markers on solid lines have a formal
guarantee, and open markers on dashed lines have none. No axis is epsilon.
"""

from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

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
from experiments.scoring.guarantees import shared_terms
from experiments.studies.study import RAW
from experiments.wording import count_of, parameter_name

# Three more from Paul Tol's muted palette, since there are more defenses than shared colours.
_COLOURS = (*COLOURS, "#882255", "#999933", "#332288")
_MARKERS = "os^Dv^><Dsoh"
_LABEL_SIZE = 6.3


class _Label(NamedTuple):
    x: float
    y: float
    text: str
    colour: str


@styled
def frontier(points: pd.DataFrame, trials: pd.DataFrame) -> Figure:
    """Match rate against the error of a cell, with each point's setting beside it."""
    figure = Figure((PAGE_WIDTH, 5.6), layout="constrained")
    axis = figure.subplots()
    labels = _panel(axis, points, trials, "cell_error", "match_rate")
    _error_axis(axis, points, "cell_error", trials["mean_count"].iloc[0])
    axis.set(
        xlabel="Error: mean absolute error of a cell (persons)",
        ylabel=f"Risk: match rate ({resolution_title(trials).lower()})",
    )
    small: dict[str, Any] = {"size": 7.2, "color": "#555555", "textcoords": "offset points"}
    nothing = trials["mean_count"].iloc[0]
    axis.axvline(nothing, color=GREY, linewidth=0.7, linestyle=(0, (5, 3)), zorder=0.9)
    top = axis.get_xaxis_transform()
    axis.annotate("error of publishing only zeros", (nothing, 1), (4, -16), xycoords=top, **small)
    edge = axis.get_yaxis_transform()
    baseline = trials["baseline"].max()
    axis.annotate(f"baseline, {baseline:.0%}", (0, baseline), (5, -10), xycoords=edge, **small)
    axis.annotate("↙ safer and more accurate", (0, 0), (5, 5), xycoords="axes fraction", **small)
    _finish(figure, points, trials, "The number beside a point is its setting.")
    _place(axis, labels)
    return figure


@styled
def frontier_measures(points: pd.DataFrame, trials: pd.DataFrame) -> Figure:
    """The same settings, by the other measures of risk and of usefulness."""
    level = trials["level"].iloc[0].replace("_", " ")
    panels = [
        ("cell_error", "certain_share", "Mean absolute error\nof a cell"),
        ("cell_rmse", "match_rate", "Root mean square error\nof a cell"),
        ("population_error", "match_rate", f"Mean absolute error of a\npopulated {level}'s total"),
        ("segregation_error", "match_rate", f"Error of the {level}\nsegregation index"),
        ("five_point_share", "match_rate", "Large areas that pass\nthe five-point test"),
        ("inconsistent_share", "match_rate", "Sums that\ndo not add up"),
    ]
    measured = set(points.dropna(subset="mean")["measure"])
    panels = [panel for panel in panels if measured.issuperset(panel[:2])]
    rows = -(-len(panels) // 3)
    figure = Figure((PAGE_WIDTH, 1.5 + 2.5 * rows), layout="constrained")
    for i, (cost, risk, title) in enumerate(panels, start=1):
        axis = figure.add_subplot(rows, min(len(panels), 3), i)
        _panel(axis, points, trials, cost, risk, scale=0.75)
        if cost.endswith("_share"):
            axis.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axis.set_xlim(-0.04, 1.04)
        elif cost != "segregation_error":
            _error_axis(axis, points, cost, stretch=0.8)
            axis.locator_params("x", numticks=5)
        axis.set(xlabel=title, ylabel="Match rate" if risk == "match_rate" else "Proved certain")
    _finish(figure, points, trials, "The grey region lies below the baseline.")
    return figure


def _panel(
    axis: Axes, points: pd.DataFrame, trials: pd.DataFrame, cost: str, risk: str, scale: float = 1
) -> list[_Label]:
    """Draw each defense's curve, and return the labels that its points could have."""
    if risk == "match_rate":
        axis.axhspan(-1, trials["baseline"].max(), -0.1, 1.1, **BASELINE, zorder=0.8)
    labels = []
    for defense, look in _looks(points).items():
        own = points[points["defense"] == defense]
        x, y = (own[own["measure"] == measure] for measure in (cost, risk))
        size = {"markersize": look["markersize"] * scale, "linewidth": 1.1 * scale}
        axis.plot(x["mean"], y["mean"], **look | size)
        bars: dict[str, Any] = {
            "color": look["color"],
            "linewidth": 0.6,
            "alpha": 0.6,
            "zorder": 1.5,
        }
        axis.vlines(x["mean"], y["low"], y["high"], **bars)
        axis.hlines(y["mean"], x["low"], x["high"], **bars)
        texts = [display(defense) if pd.isna(value) else f"{value:g}" for value in x["setting"]]
        labels += [
            _Label(error, rate, text, look["color"])
            for error, rate, text in zip(x["mean"], y["mean"], texts, strict=True)
        ]
    rates = points.loc[points["measure"] == risk, ["mean", "low"]].min().min()
    floor = np.floor(10 * min(trials["baseline"].max() - 0.05, rates - 0.02)) / 10
    axis.set_ylim(max(floor, 0) if risk == "match_rate" else -0.03, 1.01)
    axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return labels


def _error_axis(
    axis: Axes, points: pd.DataFrame, measure: str, *also: float, stretch: float = 0.4
) -> None:
    """Logarithmic, but for a short linear stretch that holds 0."""
    errors = np.append(points.loc[points["measure"] == measure, "mean"], also)
    errors = errors[errors > 0] if (errors > 0).any() else np.ones(1)
    least = 10 ** np.floor(np.log10(max(errors.min(), errors.max() / 1000)) + 0.3)
    axis.set_xscale("symlog", linthresh=least, linscale=stretch, subs=range(2, 10))
    axis.set_xlim(-0.25 * least, 1.6 * errors.max())
    plain_ticks(axis.xaxis)


def _looks(points: pd.DataFrame) -> dict[str, dict[str, Any]]:
    looks = {RAW: {"color": INK, "marker": "*", "markersize": 9, "linestyle": "", "zorder": 3}}
    colours, markers = cycle(_COLOURS), cycle(_MARKERS)
    for defense, rows in points[points["defense"] != RAW].groupby("defense", sort=False):
        promised, swept = rows["epsilon"].notna().all(), rows["setting"].notna().all()
        looks[str(defense)] = {
            "color": next(colours) if swept else INK,
            "marker": next(markers),
            "markersize": 4.2 if swept else 5,
            "markerfacecolor": None if promised else "white",
            "linestyle": "" if not swept else "-" if promised else (0, (3, 1.5)),
            "zorder": 2 if swept else 3,
        }
    return looks


def _finish(figure: Figure, points: pd.DataFrame, trials: pd.DataFrame, remark: str) -> None:
    keys: list[Artist] = []
    for defense, look in _looks(points).items():
        own = trials[trials["defense"] == defense].iloc[:1]
        terms = [parameter_name(name) for name in own["parameter"].dropna()]
        terms = terms or [f"ε = {epsilon:.3g}" for epsilon in own["epsilon"].dropna()]
        label = display(defense) + "".join(f" ({term})" for term in terms)
        keys.append(Line2D([], [], **look, linewidth=1.1, label=label))
    add_legend(figure, keys, most_columns=4)
    first, attacks = trials.iloc[0], trials["attack"].unique()
    notes = [
        "Open markers: no formal guarantee.",
        remark,
        f"{count_of(first['persons'], 'person')}, matched within each {first['level']} by the "
        + (f"strongest of {', '.join(attacks)}." if len(attacks) > 1 else f"{attacks[0]} attack."),
        f"Baseline: the best guess from true {first['level']} sizes and the region's distribution.",
        "A withheld number is read as 0. Logarithmic axes are linear next to zero.",
        interval_note("Bars", trials["trial"].nunique()),
    ]
    if shared := shared_terms(trials):
        notes.append(f"ε holds for {shared[0]} neighbours at δ = {shared[1]:g}.")
    add_note(figure, " ".join([*notes, TIMED_OUT] if trials["timed_out_blocks"].sum() else notes))


def _place(axis: Axes, labels: list[_Label]) -> None:
    """Put each label on the side of its point where it covers the least, or nowhere."""
    figure = axis.figure
    assert isinstance(figure, Figure)
    figure.draw_without_rendering()
    in_points = axis.transData + figure.dpi_scale_trans.inverted()
    labels = [label for label in labels if np.isfinite(label.x + label.y)]
    spots = 72 * in_points.transform([(label.x, label.y) for label in labels])
    taken = [Bbox.from_bounds(x - 2.6, y - 2.6, 5.2, 5.2) for x, y in spots]
    curves = [line.get_xydata() for line in axis.lines if line.get_marker() != "None"]
    paths = [Path(72 * in_points.transform(curve)) for curve in curves]
    frame = Bbox(72 * in_points.transform(np.transpose([axis.get_xlim(), axis.get_ylim()])))
    for label, spot in zip(labels, spots, strict=True):
        size = np.array([0.62 * _LABEL_SIZE * len(label.text), _LABEL_SIZE])
        choices = []
        for side in filter(any, product((1, -1, 0), repeat=2)):
            offset = side * (size / 2 + (2.7 if all(side) else 4.2))
            box = Bbox([spot + offset - size / 2, spot + offset + size / 2])
            inside = frame.contains(*box.min) and frame.contains(*box.max)
            if inside and not box.count_overlaps(taken):
                crossed = sum(path.intersects_bbox(box, filled=False) for path in paths)
                # A label that lies nearer to another point would be read as that point's.
                strays = (np.hypot(*(spots - spot - offset).T) < np.hypot(*offset) + 2).sum()
                choices.append((crossed + 2 * strays, offset, box))
        if choices:
            _, offset, box = min(choices, key=lambda choice: choice[0])
            taken.append(box)
            axis.annotate(
                label.text,
                (label.x, label.y),
                tuple(offset),
                textcoords="offset points",
                ha="center",
                va="center_baseline",
                size=_LABEL_SIZE,
                color=label.colour,
            )
