"""The schema of the 2010 reconstruction study: sex, age, race and ethnicity by census block."""

from bisect import bisect_right
from itertools import combinations

import numpy as np

from censuslab.schema import Attribute, Grouping, Level, Schema

MAX_AGE = 115
SINGLE_RACES = ("white", "black", "aian", "asian", "nhpi", "other")
RACE_SETS = tuple(races for size in range(1, 7) for races in combinations(SINGLE_RACES, size))

# What anyone knows of the United States, in percent.
_ROUGH_SINGLE_RACES = (70, 15, 1, 5, 0.3, 5)
_P12_STARTS = (0, 5, 10, 15, 18, 20, 21, 22, *range(25, 61, 5), 62, 65, 67, *range(70, 86, 5))


def _age_bins(name: str, starts: tuple[int, ...]) -> Grouping:
    ends = [start - 1 for start in starts[1:]]
    labels = [str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=False)]
    codes = tuple(bisect_right(starts, age) - 1 for age in range(MAX_AGE + 1))
    return Grouping(name, (*labels, f"{starts[-1]}+"), codes)


def _rough_age_curve() -> tuple[float, ...]:
    """What anyone knows of a rich country: level to 55, a half by 72, and few past 100."""
    ages = np.arange(MAX_AGE + 1)
    logs = np.interp(ages, [55, 72, 85, 100, MAX_AGE], np.log([1, 0.5, 0.25, 0.005, 1e-5]))
    return tuple(float(f"{share:.3g}") for share in np.exp(logs))


SEX = Attribute("sex", ("male", "female"), roles=("known",))
AGE = Attribute(
    "age",
    tuple(str(age) for age in range(MAX_AGE + 1)),
    roles=("ordered", "known"),
    groupings=(
        _age_bins("binned", (*range(20), *_P12_STARTS[5:])),
        _age_bins("p12", _P12_STARTS),
        _age_bins("pct12", (*range(100), 100, 105, 110)),
        _age_bins("voting", (0, 18)),
    ),
    public_shares=_rough_age_curve(),
)
RACE = Attribute(
    "race",
    tuple("+".join(races) for races in RACE_SETS),
    roles=("clustered", "sensitive"),
    groupings=(
        Grouping(
            "major",
            (*SINGLE_RACES, "two_or_more"),
            tuple(min(code, len(SINGLE_RACES)) for code in range(len(RACE_SETS))),
        ),
    ),
    public_shares=(*_ROUGH_SINGLE_RACES, *(2 / 10 ** (len(s) - 1) for s in RACE_SETS[6:])),
)
ETHNICITY = Attribute(
    "ethnicity",
    ("not_hispanic", "hispanic"),
    roles=("clustered", "sensitive"),
    public_shares=(5, 1),
)

CENSUS = Schema(
    "census",
    (SEX, AGE, RACE, ETHNICITY),
    (
        Level("state", 2),
        Level("county", 5),
        Level("tract", 11),
        Level("block_group", 12),
        Level("block", 15),
    ),
)
