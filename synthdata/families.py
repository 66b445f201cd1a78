"""Who lives with whom: a catalogue of households, as the sexes and ages of their members.

A household grows around a householder, who may have a partner of a near age, the children of one
birth history who are still at home, a parent, grandchildren and roommates. The rates are modelling
choices that give about the mix of households in the American Community Survey. They need only be
plausible, since the catalogue is afterwards weighted to the census's age pyramids.
"""

from typing import NamedTuple

import numpy as np

from censuslab.census.schema import MAX_AGE

ADULT = 18
AGES = MAX_AGE + 1

# Each curve maps ages to a rate, with straight lines in between.
_HOUSEHOLDERS = {17: 0, 20: 0.3, 26: 0.85, 35: 0.9, 50: 1.1, 62: 0.9, 70: 0.6, 85: 0.35, 100: 0.04}
_PARTNERED = {18: 0.17, 25: 0.5, 35: 0.7, 60: 0.68, 75: 0.56, 85: 0.34, 100: 0.05}
_WOMEN_AMONG_SINGLES = {18: 0.56, 55: 0.58, 80: 0.76}
_AT_HOME = {17: 1, 18: 0.8, 20: 0.55, 24: 0.3, 30: 0.1, 40: 0.05, 70: 0.04}
_WITH_ROOMMATES = {18: 0.6, 24: 0.45, 32: 0.2, 50: 0.13, 80: 0.05}
_WITH_PARENT = {20: 0.02, 40: 0.06, 60: 0.04, 75: 0}
_WITH_GRANDCHILDREN = {40: 0, 50: 0.07, 65: 0.07, 85: 0.01}
_BIRTHS = (0.14, 0.17, 0.34, 0.21, 0.085, 0.035, 0.02)

Member = tuple[np.ndarray, np.ndarray, np.ndarray]
"""For each household: whether it has this member, whether that is a female, and the age."""


class Catalogue(NamedTuple):
    """Household i has `size[i]` members, householder first, at the start of `members[i]`.

    A member is the number sex * AGES + age.
    """

    size: np.ndarray
    members: np.ndarray


def by_age(curve: dict[int, float], ages: np.ndarray) -> np.ndarray:
    return np.interp(ages, list(curve), list(curve.values()))


def draw_catalogue(count: int, rng: np.random.Generator) -> Catalogue:
    """Households in the order of their householders' ages."""
    shares = by_age(_HOUSEHOLDERS | {110: 0}, np.arange(AGES))
    age = np.sort(rng.choice(AGES, count, p=shares / shares.sum()))
    partnered = rng.random(count) < by_age(_PARTNERED, age)
    female = rng.random(count) < np.where(partnered, 0.5, by_age(_WOMEN_AMONG_SINGLES, age))
    husband_older_by = rng.laplace(2.2, 3.0, count)
    partner_age = np.maximum(ADULT, np.round(age + np.where(female, 1, -1) * husband_older_by))
    partner_female = female == (rng.random(count) < 0.01)

    mother_age = np.where(female, age, np.where(partnered, partner_age, age - 2))
    youngest_parent = np.where(partnered, np.minimum(age, partner_age), age)
    raising = rng.random(count) < np.where(partnered, 1, np.where(female, 0.75, 0.2))
    slots = [
        (np.ones(count, bool), female, age),
        (partnered, partner_female, partner_age),
        *_children(raising, mother_age, youngest_parent, rng),
        *_relatives(age, rng),
        *_roommates(age, female, partnered, rng),
    ]
    present, sexes, ages = (np.stack(column, axis=1) for column in zip(*slots, strict=True))
    ages = np.floor(ages).astype(np.int64)
    present &= (ages >= 0) & (ages <= MAX_AGE)
    first_the_present = np.argsort(~present, axis=1, kind="stable")
    members = np.take_along_axis((sexes * AGES + ages) * present, first_the_present, axis=1)
    return Catalogue(present.sum(axis=1), members.astype(np.int16))


def _children(
    raising: np.ndarray, mother: np.ndarray, youngest_parent: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    count = len(mother)
    births = rng.choice(len(_BIRTHS), count, p=_BIRTHS) * raising
    age = mother - 16 - rng.gamma(3.0, (11.5 - births) / 3.0)
    children = []
    for birth in range(len(_BIRTHS) - 1):
        possible = (birth < births) & (mother - age < 46) & (youngest_parent - age >= 15)
        at_home = rng.random(count) < by_age(_AT_HOME, age)
        children.append((possible & at_home, rng.random(count) < 0.49, age))
        twins = rng.random(count) < 0.03
        age = age - np.where(twins, 0, 1 + rng.gamma(1.5, 1.5, count))
    return children


def _relatives(age: np.ndarray, rng: np.random.Generator) -> list[Member]:
    """A parent; or one or two grandchildren, mostly with a parent of their own."""
    count = len(age)
    parent_age = age + rng.uniform(18, 36, count)
    parent = (rng.random(count) < by_age(_WITH_PARENT, age)) & (parent_age < 100)
    grand = ~parent & (rng.random(count) < by_age(_WITH_GRANDCHILDREN, age))
    middle_age = np.maximum(age - rng.uniform(19, 32, count), ADULT)
    grandchild_age = rng.random(count) * np.minimum(middle_age - 17, 22)
    second = grand & (rng.random(count) < 0.5)
    return [
        (parent, rng.random(count) < 0.7, parent_age),
        (grand & (rng.random(count) < 0.7), rng.random(count) < 0.7, middle_age),
        (grand, rng.random(count) < 0.49, grandchild_age),
        (second, rng.random(count) < 0.49, grandchild_age - rng.uniform(1, 5, count)),
    ]


def _roommates(
    age: np.ndarray, female: np.ndarray, partnered: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    """Up to three other adults of the householder's generation: friends, siblings or lodgers."""
    count = len(age)
    present = rng.random(count) < by_age(_WITH_ROOMMATES, age) * np.where(partnered, 0.25, 1)
    roommates = []
    for _ in range(3):
        near_age = np.clip(np.round(age * rng.normal(0.97, 0.13, count)), ADULT, 99)
        roommates.append((present, rng.random(count) < np.where(female, 0.6, 0.25), near_age))
        present = present & (rng.random(count) < 0.35)
    return roommates
