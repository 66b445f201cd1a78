"""What an attack gives back: its guess at the person records, and how each block's search ended."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from censuslab.population import Records
from censuslab.release import Release


class Status(IntEnum):
    """How the search for a block's records ended, from the best outcome to the worst."""

    OPTIMAL = 0
    FEASIBLE = 1
    TIMED_OUT = 2
    INFEASIBLE = 3

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, eq=False)
class Reconstruction(Records):
    """Reconstructed records.

    `unseen` names the attributes that no table mentions: their codes in `point` mean nothing, and
    files leave them empty. `ranges` gives, for an ordered attribute, the lowest and the highest
    code of each record's class. `status` has one entry for each block. Where the finest tables are
    for larger areas, the geography's "blocks" are those areas.

    An attack may say three more things of each record: its `confidence`, the probability that the
    true persons include it; that it is `certain`, proved to be among them; and `block_unique`, that
    its block's tables are proved to have one solution.
    """

    unseen: tuple[str, ...] = ()
    ranges: Mapping[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    status: np.ndarray | None = None
    confidence: np.ndarray | None = None
    certain: np.ndarray | None = None
    block_unique: np.ndarray | None = None

    def status_counts(self) -> dict[str, int]:
        """The number of blocks that ended in each way. Empty if the attack does not say."""
        if self.status is None:
            return {}
        return {status.label: int((self.status == status).sum()) for status in Status}


Attack = Callable[[Release, np.random.Generator], Reconstruction]
