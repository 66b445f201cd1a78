"""How many of the true records a reconstruction recovers.

Records are matched one to one within a block, so a block with t_c true and r_c reconstructed
records of class c has sum_c min(t_c, r_c) matches. Every rate is a ratio of sums over blocks.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from censuslab import InputError, Level, Reconstruction, Records, Release, Resolution
from experiments.scoring.baseline import guessed_copies
from experiments.scoring.classes import counted, resolutions, undisclosed

if TYPE_CHECKING:
    import pandas as pd

# The classes of the 2010 study, by true population. "0" holds the records put in empty blocks.
SIZE_CLASSES = {
    "0": 0,
    "1-9": 1,
    "10-49": 10,
    "50-99": 50,
    "100-249": 100,
    "250-499": 250,
    "500-999": 500,
    "1000+": 1000,
}
RATES = ("match_rate", "agreement", "precision", "baseline")


@dataclass(frozen=True)
class Matches:
    """Counts of records in some blocks, and their rates. A rate with no one under it is None."""

    blocks: int
    persons: int
    records: int
    matched: int
    baseline_matched: int
    by_size: Mapping[str, "Matches"] = field(default_factory=dict, repr=False)

    @property
    def match_rate(self) -> float | None:
        return _ratio(2 * self.matched, self.persons + self.records)

    @property
    def agreement(self) -> float | None:
        return _ratio(self.matched, self.persons)

    @property
    def precision(self) -> float | None:
        return _ratio(self.matched, self.records)

    @property
    def baseline(self) -> float | None:
        """All three rates of the guess without tables, which has the right number of records."""
        return _ratio(self.baseline_matched, self.persons)

    def to_dict(self) -> dict[str, Any]:
        counts = {name: value for name, value in asdict(self).items() if name != "by_size"}
        return counts | {rate: getattr(self, rate) for rate in RATES}


@dataclass(frozen=True)
class Scores:
    """The matches at each resolution: `scores["binned"]`, `scores["exact"]` and, where the tables
    are coarser than the bins, `scores["tables"]`.

    Records were compared on the attributes `on`, within areas of `level`. `notes` says in words
    where that is less than the whole record within its block.
    """

    resolutions: Mapping[str, Matches]
    on: tuple[str, ...]
    level: str
    notes: tuple[str, ...]

    def __getitem__(self, resolution: str) -> Matches:
        return self.resolutions[resolution]

    @property
    def lead(self) -> str:
        """The resolution that measures what the tables disclose."""
        return next(iter(self.resolutions))

    def rows(self) -> list[dict[str, Any]]:
        """One row for each resolution and block size, with "all" sizes first."""
        return [
            {"resolution": resolution, "block_size": size, **matches.to_dict()}
            for resolution, overall in self.resolutions.items()
            for size, matches in {"all": overall, **overall.by_size}.items()
        ]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows()).astype(dict.fromkeys(RATES, float))

    def to_dict(self) -> dict[str, Any]:
        about = {"lead": self.lead, "on": self.on, "level": self.level, "notes": self.notes}
        return about | {
            resolution: overall.to_dict()
            | {"by_size": {size: matches.to_dict() for size, matches in overall.by_size.items()}}
            for resolution, overall in self.resolutions.items()
        }


def score(
    reconstruction: Reconstruction,
    truth: Records,
    release: Release | None = None,
    on: str | Iterable[str] | None = None,
) -> Scores:
    """Match a reconstruction with the true records, on all attributes or on those in `on`.

    With the `release` that was attacked, the score knows exactly what its tables disclose. Without
    it, the score goes by the reconstruction's empty fields and ranges.
    """
    schema = truth.schema
    if reconstruction.schema != schema or (release is not None and release.schema != schema):
        raise InputError("the reconstruction, the truth and the release must share one schema")
    if isinstance(on, str):
        on = on.replace(",", " ").split()
    wanted = schema.names if on is None else {schema.attribute(name).name for name in on}
    left_out = sorted(undisclosed(reconstruction, release).intersection(wanted))
    names = tuple(name for name in schema.names if name in wanted and name not in left_out)
    if on is not None and not names:
        raise InputError("nothing to score on: name an attribute that the tables disclose")

    level = _level(reconstruction, release)
    true_ids, true_area = _areas(truth, level)
    guessed_ids, guessed_area = _areas(reconstruction, level)
    ids = np.union1d(true_ids, guessed_ids)
    if len(truth) and len(reconstruction) and len(ids) == len(true_ids) + len(guessed_ids):
        raise InputError(
            f"the reconstruction and the truth have no {level.name} in common: one starts at "
            f"{guessed_ids[0]} and the other at {true_ids[0]}"
        )
    true = np.searchsorted(ids, true_ids)[true_area], truth.point
    guessed = np.searchsorted(ids, guessed_ids)[guessed_area], reconstruction.point
    sizes = np.bincount(true[0], minlength=len(ids))
    universe = counted(schema, release)
    if not universe.all():
        true, guessed = (
            (a[universe[point]], point[universe[point]]) for a, point in (true, guessed)
        )
    matches = {
        name: _match(true, guessed, sizes, resolution)
        for name, resolution in resolutions(reconstruction, release, names).items()
    }

    notes = []
    if left_out:
        notes.append(f"Left out of the match, because not disclosed: {', '.join(left_out)}.")
    if uncounted := len(truth) - len(true[1]):
        notes.append(f"Left out of the match, because no table counts them: {uncounted:,} persons.")
    if "tables" in matches:
        notes.append(
            "The tables are coarser than the bins. The 'tables' score matches on what they tell "
            "apart; the others also count guesses at what they do not."
        )
    if level != schema.levels[-1]:
        notes.append(f"Records are matched within each {level.name}, the finest area disclosed.")
    if release is not None:
        outside = int((~np.isin(ids, release.areas(level.name).ids))[true[0]].sum())
        if outside:
            notes.append(f"{outside:,} true persons live outside the release, and count as missed.")
    return Scores(matches, names, level.name, tuple(notes))


def _level(reconstruction: Reconstruction, release: Release | None) -> Level:
    """The finest level that both the reconstruction and the release speak of."""
    schema, blocks = reconstruction.schema, reconstruction.geography.blocks
    levels = [schema.levels[-1]]
    if len(blocks):
        width = np.strings.str_len(blocks).max()
        levels += [level for level in schema.levels if level.width == width]
    if release is not None:
        levels.append(schema.level(next(iter(release.tables.layouts))))
    return min(levels, key=lambda level: level.width)


def _areas(records: Records, level: Level) -> tuple[np.ndarray, np.ndarray]:
    """The identifiers of a level's areas, and each record's position among them."""
    areas = records.geography.areas(level)
    return areas.ids, areas.of_block[records.block]


def _match(
    true: tuple[np.ndarray, np.ndarray],
    guessed: tuple[np.ndarray, np.ndarray],
    sizes: np.ndarray,
    resolution: Resolution,
) -> Matches:
    """The matches between two sets of records, each given as its areas and its points.

    `sizes` is each area's whole population, which decides its size class.
    """
    (keys, copies), (guessed_keys, guessed_counts) = (
        np.unique(area * len(resolution) + resolution.class_of[point], return_counts=True)
        for area, point in (true, guessed)
    )
    position = np.searchsorted(guessed_keys, keys)
    found = np.append(guessed_keys, -1)[position] == keys
    matched = np.minimum(copies, np.append(guessed_counts, 0)[position]) * found

    persons, records = (np.bincount(area, minlength=len(sizes)) for area, _ in (true, guessed))
    area, class_ = np.divmod(keys, len(resolution))
    totals = np.bincount(class_, copies, len(resolution))
    baseline = np.minimum(copies, guessed_copies(persons[area], class_, totals))

    size = np.searchsorted(list(SIZE_CLASSES.values()), sizes, side="right") - 1
    columns = [
        (size, persons + records > 0),
        (size, persons),
        (size, records),
        (size[area], matched),
        (size[area], baseline),
    ]
    sums = np.array([np.bincount(*column, len(SIZE_CLASSES)) for column in columns], np.int64)
    by_size = {name: Matches(*row) for name, row in zip(SIZE_CLASSES, sums.T.tolist(), strict=True)}
    blocks, true_total, guessed_total, matched_total, baseline_total = sums.sum(axis=1).tolist()
    return Matches(blocks, true_total, guessed_total, matched_total, baseline_total, by_size)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
