"""One small block to look at: its true persons, lined up with an attack's records."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from censuslab import Population, Reconstruction, Records, Release, Resolution, Schema
from experiments.scoring.classes import resolutions, undisclosed

_WANTED_SIZE = 10
_LARGEST = 20


class Card(NamedTuple):
    """A record in words. `match` names the finest resolution at which it equals its person."""

    text: str
    match: str | Literal[False]


class View(NamedTuple):
    """The block as an attack saw it through one release.

    Card i stands beside person i. None marks a person who was missed, and surplus records follow.
    """

    defense: str
    epsilon: float | None
    cards: list[Card | None]


@dataclass(frozen=True)
class Example:
    """A block's `persons` in words, and the `attack`'s views of them."""

    persons: tuple[str, ...]
    attack: str
    views: tuple[View, ...]


def choose_block(population: Population) -> int | None:
    """The block nearest to ten persons, preferring one whose sensitive attributes vary.

    No attack's result has a say.
    """
    sizes = population.block_sizes()
    small = np.flatnonzero((sizes > 0) & (sizes <= _LARGEST))
    nearest = small[np.argsort(np.abs(sizes[small] - _WANTED_SIZE), kind="stable")[:8]]
    sensitive = [population.codes(a.name) for a in population.schema.with_role("sensitive")]

    def varies(block: int) -> bool:
        return any(np.ptp(codes[population.block == block]) for codes in sensitive)

    return max(nearest.tolist(), key=varies, default=None)


def points_of(records: Records, block: int) -> list[int]:
    """The block's points, in the order of the ordered attributes."""
    points, schema = records.point[records.block == block], records.schema
    keys = [schema.codes(points, attribute.name) for attribute in schema.with_role("ordered")]
    return points[np.lexsort([points, *keys])].tolist()


def describe(schema: Schema, point: int, hidden: frozenset[str] = frozenset()) -> str:
    codes = np.unravel_index(point, schema.shape)
    return ", ".join(
        "?" if attribute.name in hidden else attribute.categories[code].replace("_", " ")
        for attribute, code in zip(schema.attributes, codes, strict=True)
    )


def line_up(
    reconstruction: Reconstruction, release: Release, population: Population, block: int
) -> list[Card | None] | None:
    """The block's records beside its persons, or None if the reconstruction lacks that block."""
    schema = population.schema
    (position,) = reconstruction.geography.locate(population.geography.blocks[[block]])
    if position < 0:
        return None
    hidden = frozenset(undisclosed(reconstruction, release))
    shown = [name for name in schema.names if name not in hidden]
    persons = points_of(population, block)
    records = points_of(reconstruction, position)
    cards: list[Card | None] = [None] * len(persons)

    def pair(resolution: Resolution, match: str | Literal[False]) -> None:
        for row, person in enumerate(persons):
            alike = [r for r in records if resolution.class_of[r] == resolution.class_of[person]]
            if alike and cards[row] is None:
                records.remove(alike[0])
                cards[row] = Card(describe(schema, alike[0], hidden), match)

    for name, resolution in reversed(resolutions(reconstruction, release, shown).items()):
        pair(resolution, name)
    pair(Resolution.from_labels(schema, np.zeros(schema.size)), False)
    return cards + [Card(describe(schema, record, hidden), False) for record in records]
