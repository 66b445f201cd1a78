"""Weights on the catalogue of households that reproduce each group's age pyramid.

Group quarters take their share of each sex and age first. The rest is matched by raking: a
household's weight is multiplied again and again by the geometric mean, over its members, of the
wanted count over the present count of that sex and age.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from synthdata.census2010 import MEAN_BLOCK_SIZE
from synthdata.families import AGES, Catalogue, by_age, draw_catalogue
from synthdata.identities import GROUP_OF, GROUPS, identities
from synthdata.sampling import cumulative, expand

_CATALOGUE_SIZE = 20_000
_RAKING_ROUNDS = 40
_OLDEST_RAKED = 100


class Quarters(NamedTuple):
    """A kind of group quarters: the share of each age that lives there, the multipliers of that
    for males and females, and the sizes of the blocks that it fills.
    """

    rate: dict[int, float]
    by_sex: tuple[float, float]
    block_sizes: tuple[int, int]


QUARTERS = {
    "dormitory": Quarters(
        {17: 0, 18: 0.15, 19: 0.2, 21: 0.07, 23: 0.01, 27: 0}, (0.92, 1.08), (250, 3000)
    ),
    "prison": Quarters(
        {17: 0, 22: 0.015, 32: 0.018, 48: 0.009, 60: 0.003, 75: 0}, (1.82, 0.18), (400, 5000)
    ),
    "nursing home": Quarters(
        {45: 0, 65: 0.006, 75: 0.02, 85: 0.07, 100: 0.3}, (0.7, 1.15), (50, 200)
    ),
}


class Model(NamedTuple):
    """What the generator draws from. Setting 0 is ordinary housing, and the others are QUARTERS.

    Row setting * len(GROUPS) + group of the table `entries` is a distribution on the catalogue, in
    which a resident of group quarters is a household of one. Row `group` of `identities` is one on
    identities. `households[setting, group]` counts households for each person of the group.
    """

    catalogue: Catalogue
    entries: np.ndarray
    identities: np.ndarray
    households: np.ndarray
    group_shares: np.ndarray
    quarters_shares: np.ndarray


@cache
def model() -> Model:
    persons, pyramids, _, _ = identities()
    rates = [np.outer(q.by_sex, by_age(q.rate, np.arange(AGES))).ravel() for q in QUARTERS.values()]
    # The catalogue is part of the model, and the same whatever the user's seed.
    families = draw_catalogue(_CATALOGUE_SIZE, np.random.default_rng(2010))
    residents = np.zeros((2 * AGES, families.members.shape[1]), np.int16)
    residents[:, 0] = np.arange(2 * AGES)
    catalogue = Catalogue(
        np.append(families.size, np.ones(len(residents), np.int64)),
        np.concatenate([families.members, residents]),
    )

    weights = np.zeros((1 + len(rates), len(GROUPS), len(catalogue.size)))
    weights[0, :, :_CATALOGUE_SIZE] = _rake(families, pyramids * (1 - np.sum(rates, axis=0)))
    weights[1:, :, _CATALOGUE_SIZE:] = np.array(rates)[:, None] * pyramids
    return Model(
        catalogue,
        entries=cumulative(weights.reshape(-1, len(catalogue.size))),
        identities=cumulative(persons * np.equal.outer(np.arange(len(GROUPS)), GROUP_OF)),
        households=weights.sum(axis=2) / pyramids.sum(axis=1),
        group_shares=pyramids.sum(axis=1) / pyramids.sum(),
        quarters_shares=weights[1:].sum(axis=(1, 2)) / pyramids.sum(),
    )


def _rake(catalogue: Catalogue, pyramids: np.ndarray) -> np.ndarray:
    """Groups by households: weights under which the members add up to `pyramids`."""
    sex, age = np.divmod(np.arange(2 * AGES), AGES)
    _, cell_of = np.unique(sex * AGES + np.minimum(age, _OLDEST_RAKED), return_inverse=True)
    wanted = np.stack([np.bincount(cell_of, pyramid) for pyramid in pyramids], axis=1)

    household, place = expand(catalogue.size)
    # A block's last household is cut to fit, which costs later members more often.
    survival = 1 - place / MEAN_BLOCK_SIZE
    counts = sparse.csr_array((survival, (household, cell_of[catalogue.members[household, place]])))
    weights = np.ones((len(catalogue.size), len(pyramids)))
    for _ in range(_RAKING_ROUNDS):
        weights *= np.exp(counts @ np.log(wanted / (counts.T @ weights)) / catalogue.size[:, None])
    return weights.T
