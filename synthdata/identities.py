"""Race and ethnicity: the nation's identities, and the households that carry them.

An *identity* is a race with an ethnicity, numbered race * 2 + ethnicity. Each household has one,
which its children take. Where it has several races, an adult takes it only as often as 2010's
adults of that sex and age did, and otherwise takes one of those races: hence mixed couples with
children of both races. The households of one race make up the rest of each age pyramid.

Identities fall into nine *groups*, which differ in age structure and in where they live.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from censuslab.census.schema import RACE_SETS, SINGLE_RACES
from synthdata import census2010
from synthdata.families import ADULT, AGES

GROUPS = (*SINGLE_RACES, "two_or_more", "hispanic", "hispanic_two_or_more")

_RACE, _HISPANIC = np.divmod(np.arange(2 * len(RACE_SETS)), 2)
_MIXED = len(SINGLE_RACES) <= _RACE
GROUP_OF = np.where(_HISPANIC, 7 + _MIXED, np.minimum(_RACE, 6))
_IS_ADULT = np.tile(np.arange(AGES) >= ADULT, 2)
_ADULTS_PER_CHILD_IF_MIXED = 2.8
_SURVIVAL_PAST_100 = 0.57

# Every number of races divides this, so a uniform turn gives each of them the same chance.
TURNS = 60


class Identities(NamedTuple):
    """`persons[identity]` live in households of an identity, and `pyramids[group, member]` in
    those of a group. A member takes the household's with the chance `kept[identity, member]`, and
    otherwise `parts[identity, turn]`, where members take successive turns.
    """

    persons: np.ndarray
    pyramids: np.ndarray
    kept: np.ndarray
    parts: np.ndarray


@cache
def identities() -> Identities:
    target = _national_counts()
    children = target[:, ~_IS_ADULT].sum(axis=1)
    # Adults in mixed households lie between the nation's and the much younger mixed-race adults.
    adults = _shares(target.sum(axis=0) * _IS_ADULT) + _shares(target[_MIXED].sum(0) * _IS_ADULT)
    housed = target * ~_IS_ADULT + np.outer(children * _ADULTS_PER_CHILD_IF_MIXED, adults / 2)
    kept = np.where(_MIXED[:, None], np.minimum(1, target / housed), 1)

    parts = _parts()
    chance_of_part = np.array([np.bincount(row, minlength=len(parts)) for row in parts]) / TURNS
    from_mixed = chance_of_part.T @ (housed * (1 - kept))
    housed[~_MIXED] = np.maximum(target - from_mixed, 0.1 * target)[~_MIXED]
    pyramids = np.array([housed[group == GROUP_OF].sum(axis=0) for group in range(len(GROUPS))])
    return Identities(housed.sum(axis=1), pyramids, kept, parts)


def _national_counts() -> np.ndarray:
    """Persons by identity and member: each identity's children and adults, spread over sex and
    age as those of its group are.
    """
    # The age file has no "other" race. Its non-Hispanic persons are young, like the mixed-race.
    stand_ins = {"other": "two_or_more", "hispanic_two_or_more": "hispanic"}
    shapes = np.array([_pyramid(stand_ins.get(group, group)) for group in GROUPS])[GROUP_OF]
    children, adults = np.ravel(census2010.CHILDREN, "F"), np.ravel(census2010.ADULTS, "F")
    return (
        _shares(shapes * ~_IS_ADULT) * children[:, None]
        + _shares(shapes * _IS_ADULT) * adults[:, None]
    )


def _pyramid(group: str) -> np.ndarray:
    """A group's persons by sex and year. Years within a band follow the nation's."""
    listed = np.array(census2010.SINGLE_YEARS)
    past_100 = _shares(_SURVIVAL_PAST_100 ** np.arange(AGES - 100))
    years = np.hstack([listed[:, :100], np.outer(listed[:, 100], past_100)])
    band = np.searchsorted(census2010.AGE_BANDS, np.arange(AGES), side="right") - 1
    within_band = years / np.add.reduceat(years, census2010.AGE_BANDS, axis=1)[:, band]
    return (np.array(census2010.PYRAMIDS[group])[:, band] * within_band).ravel()


def _parts() -> np.ndarray:
    """Identities of one race that make up each identity. Of two Hispanic parts, one is of the
    "other" race if the identity has it; otherwise the ethnicity too comes from one side.
    """
    parts = np.empty((len(_RACE), TURNS), np.int64)
    for identity, (race, hispanic) in enumerate(zip(_RACE, _HISPANIC, strict=True)):
        races = RACE_SETS[race]
        carriers = {"other", "white"} if "other" in races else {races[0]}
        singles = [2 * SINGLE_RACES.index(r) + (hispanic and r in carriers) for r in races]
        parts[identity] = np.resize(singles, TURNS)
    return parts


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)
