"""One block as lists side by side: its true persons, and the records that each attack gave."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from experiments.figures.style import GREY, INK, PAGE_WIDTH, display, styled
from experiments.studies.example import Card, Example

_MOST_SURPLUS = 4
_TRUE: dict[str, Any] = {"facecolor": "#EEEEEE", "edgecolor": "none"}
_MISSED: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "linestyle": ":"}
# A sign as well as a colour, for print in grey.
_KINDS: dict[str | bool, tuple[str, str, str]] = {
    "exact": ("=", "#8FC3E6", "exact match"),
    "binned": ("≈", "#D3E8F6", "match within the bins"),
    "tables": ("~", "#D5EFE6", "match at the tables' resolution"),
    False: ("≠", "#F8D2B4", "matches nobody"),
}


@styled
def example_block(example: Example) -> Figure:
    """The true persons of one block, with each reconstructed record beside its match."""
    size = len(example.persons)
    longest = max(len(view.cards) for view in example.views)
    rows = min(longest, size + _MOST_SURPLUS + 1)
    figure = Figure((PAGE_WIDTH, 1.0 + 0.24 * rows), layout="constrained")
    axes = figure.subplots(1, 1 + len(example.views), sharey=True)
    for axis in axes:
        axis.set(xlim=(0, 1), ylim=(rows, 0))
        axis.set_axis_off()

    axes[0].set_title(f"True persons\n{size} in one synthetic block")
    for row, person in enumerate(example.persons):
        _card(axes[0], row, person, _TRUE)
    for axis, (defense, epsilon, cards) in zip(axes[1:], example.views, strict=True):
        records = [card for card in cards if card]
        matched = sum(bool(card.match) for card in records)
        promise = "" if epsilon is None else f", ε = {epsilon:.3g}"
        tally = f"{matched} of {size} found, {len(records) - matched} wrong"
        axis.set_title(f"From {display(defense)} tables{promise}\n{tally}")
        _column(axis, cards, rows)

    kinds = {card.match for view in example.views for card in view.cards if card}
    keys = [
        Patch(facecolor=colour, label=f"{sign} {meaning}")
        for kind, (sign, colour, meaning) in _KINDS.items()
        if kind in kinds
    ]
    if any(None in view.cards for view in example.views):
        keys.append(Patch(**_MISSED, label="no record"))
    title = f"Records of the {example.attack} attack, each beside its match"
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), title=title)
    return figure


def _column(axis: Axes, cards: list[Card | None], rows: int) -> None:
    shown = cards if len(cards) <= rows else cards[: rows - 1]
    for row, card in enumerate(shown):
        if card is None:
            _card(axis, row, "", _MISSED)
        else:
            sign, colour, _ = _KINDS[card.match]
            _card(axis, row, f"{sign}  {card.text}", {"facecolor": colour, "edgecolor": "none"})
    if len(shown) < len(cards):
        rest = f"and {len(cards) - len(shown):,} more that match nobody"
        _card(axis, len(shown), rest, {"visible": False})


def _card(axis: Axes, row: int, text: str, look: dict[str, Any]) -> None:
    axis.add_patch(Rectangle((0.005, row + 0.07), 0.99, 0.86, linewidth=0.7, **look))
    size = min(7.8, 300 / max(len(text), 1))
    axis.text(0.03, row + 0.53, text, va="center", fontsize=size, color=INK, in_layout=False)
