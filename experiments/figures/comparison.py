"""One release against another: where its errors lie, and what they do to two common uses."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from experiments.figures.style import COLOURS, GREY, INK, PAGE_WIDTH, add_legend, add_note, styled
from experiments.scoring.areas import SIZE_CLASSES
from experiments.usefulness.comparison import Comparison
from experiments.usefulness.errors import ALL
from experiments.usefulness.fitness import POINTS, SMALLEST_AREA, TARGET

_MEASURES = {
    "mae": ("mean absolute error", COLOURS[0], "o"),
    "rmse": ("root mean square error", COLOURS[1], "s"),
    "bias": ("bias", COLOURS[2], "^"),
}
_FLAWS = {
    "negative": "negative",
    "withheld": "withheld",
    "subtotals": "subtotal ≠ parts",
    "tables": "tables differ",
    "levels": "levels differ",
}
_MOST_TABLES = 40


@styled
def comparison(found: Comparison, reference: str = "reference", release: str = "release") -> Figure:
    """Errors by table, block size and level; flaws; the five-point test; and segregation."""
    figure = Figure((PAGE_WIDTH, 8.2), layout="constrained")
    axes = figure.subplot_mosaic("TTTTTT;SSSLLL;FFGGDD", height_ratios=[1, 1, 0.85])
    errors = found.errors
    cells = "leaves" if len(found.pooled()) else "subtotals"
    own = errors[(errors["cells"] == cells) & (errors["block_size"] == ALL)]
    tables = own[own["table"] != ALL].drop_duplicates("table")
    worst = tables.nlargest(_MOST_TABLES, "mae").sort_index()
    cut = f" (the {_MOST_TABLES} worst)" if len(worst) < len(tables) else ""
    _errors(axes["T"], worst, "table", f"A cell, by table{cut}")

    what = "population" if len(found.pooled("population")) else cells
    pooled = errors[(errors["table"] == ALL) & (errors["cells"] == what)]
    subject = "Total population" if what == "population" else "A cell"
    sizes, level = pooled[pooled["block_size"].isin(SIZE_CLASSES)], _words(pooled["level"].iloc[0])
    _errors(axes["S"], sizes, "block_size", f"{subject}, by {level} size")
    _errors(axes["L"], found.pooled(what).drop_duplicates("level"), "level", f"{subject}, by level")

    shares = {_FLAWS[n]: tally.share for n, tally in found.flaws.items() if tally.share is not None}
    _shares(axes["F"], shares, "Flawed numbers\nand sums")
    passed = {f"{_words(t.level)} ({t.areas:,})": t.share for t in found.largest_group}
    title = f"Largest group within {POINTS}\npoints (areas of {SMALLEST_AREA}+)"
    _shares(axes["G"], passed, title)
    if passed:
        axes["G"].axhline(TARGET, color=INK, linewidth=0.8, linestyle=":")
    _segregation(axes["D"], found)

    keys = _MEASURES.values()
    add_legend(figure, [Line2D([], [], color=c, marker=m, ls="", label=t) for t, c, m in keys])
    notes = [f"{release} against {reference}. A withheld number is read as 0."]
    notes += [f"Dotted: the target of {TARGET:.0%}."] * bool(passed)
    notes += [f"Segregation: {s.group} against everybody else." for s in found.segregation[:1]]
    add_note(figure, " ".join([*notes, *found.notes]))
    return figure


def _errors(axis: Axes, rows: pd.DataFrame, by: str, title: str) -> None:
    if _start(axis, list(map(_words, rows[by])), title):
        axis.axhline(0, color=GREY, linewidth=0.7)
        for shift, (measure, (_, colour, marker)) in enumerate(_MEASURES.items(), start=-1):
            x = np.arange(len(rows)) + 0.2 * shift
            axis.vlines(x, 0, rows[measure], color=colour, linewidth=0.8)
            axis.plot(x, rows[measure], color=colour, marker=marker, linestyle="", markersize=3.2)
        axis.set_ylabel("Persons")


def _shares(axis: Axes, shares: dict[str, float], title: str) -> None:
    if _start(axis, list(shares), title, slanted=True):
        bars = axis.bar(range(len(shares)), list(shares.values()), 0.6, color=GREY)
        # A rare flaw must not read as none, nor a rare failure as a full pass.
        texts = [
            "<1%" if 0 < s < 0.01 else ">99%" if 0.99 < s < 1 else f"{s:.0%}"
            for s in shares.values()
        ]
        axis.bar_label(bars, texts, size=7, padding=1.5)
        axis.set_ylim(0, 1.12)
        axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _segregation(axis: Axes, found: Comparison) -> None:
    levels = [_words(index.level) for index in found.segregation]
    if _start(axis, levels, "Segregation\n(index of dissimilarity)", slanted=True):
        for shift, side, colour in ((-0.18, "reference", INK), (0.18, "release", GREY)):
            heights = np.array([getattr(index, side) for index in found.segregation], float)
            axis.bar(np.arange(len(levels)) + shift, heights, 0.34, color=colour, label=side)
        axis.set_ylim(0, 1.12)
        axis.legend(loc="upper right", fontsize=7, handlelength=1, borderaxespad=0)


def _start(axis: Axes, names: list[str], title: str, slanted: bool = False) -> bool:
    """Lay out a panel of these categories, and say whether it has any."""
    axis.set_title(title)
    if not names:
        axis.set_axis_off()
        axis.text(0.5, 0.5, "not measured", color=GREY, ha="center", transform=axis.transAxes)
        return False
    axis.set_xticks(range(len(names)), names, size=7.2)
    axis.set_xlim(-0.6, len(names) - 0.4)
    if slanted or len(names) > 5:
        for label in axis.get_xticklabels():
            label.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
    return True


def _words(name: str) -> str:
    return name.replace("_", " ")
