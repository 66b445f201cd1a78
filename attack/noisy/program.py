"""The integer program of least misfit.

A positive number has the equation `count - over + under = number`, and costs its weight for each
unit of `over` and `under`. Any other number costs its weight for each person that it counts, plus a
constant. An exact cell has no slack, and a bounded one has a further, free slack across its
interval. A kind is left out where its positive cells weigh no more than its others, since taking
such a person away never raises the cost.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from attack.noisy.evidence import Evidence
from attack.prior.space import Space
from censuslab import Release
from censuslab.solver import Program

_BATCH = 64


class MisfitProgram(NamedTuple):
    """The program's first variables count the persons of each `block` and `kind`. The misfit is its
    cost plus `constant`."""

    program: Program
    block: np.ndarray
    kind: np.ndarray
    constant: float

    def persons(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = values[: len(self.kind)]
        return np.repeat(self.block, counts), np.repeat(self.kind, counts)


def misfit_weights(evidence: dict[str, Evidence]) -> dict[str, np.ndarray]:
    """Each cell's weight, which is 1 for the least noisy cells that are not exact."""
    least = min(cells.scale[~cells.exact].min(initial=np.inf) for cells in evidence.values())
    least = least if np.isfinite(least) else 1.0
    return {level: least / cells.scale for level, cells in evidence.items()}


def misfit_program(
    space: Space,
    shard: Release,
    evidence: dict[str, Evidence],
    blocks: range,
    dearest: float = np.inf,
    kinds: np.ndarray | None = None,
) -> MisfitProgram:
    """The program of a run of blocks, on the levels of `evidence`.

    `dearest` and `kinds` make it a smaller program that may miss the optimum: it then has only
    those kinds, and only where a person costs no more than that.
    """
    weights, first, places, columns = misfit_weights(evidence), 0, [], []
    for level, cells in evidence.items():
        area = shard.areas(level).of_block[blocks]
        span = slice(area[0], area[-1] + 1)
        shape = cells.numbers[span].shape
        places.append(first + (area - area[0])[:, None] * shape[1] + np.arange(shape[1]))
        first += shape[0] * shape[1]
        ends = (cells.numbers[span] - cells.below[span], cells.numbers[span] + cells.above[span])
        arrays = (*ends, cells.published[span], weights[level], cells.exact)
        columns.append([np.broadcast_to(array, shape).ravel() for array in arrays])
    low, high, published, weight, exact = map(np.concatenate, zip(*columns, strict=True))
    place = np.hstack(places)
    kinds = np.arange(len(space)) if kinds is None else kinds
    by_kind = space.weights[: place.shape[1]].T.tocsr()[kinds].astype(np.float32)

    heft = (np.where(exact, 1e6, weight) * published).astype(np.float32)
    against, towards = heft * (high <= 0), heft * (low > 0)
    housed = np.flatnonzero(shard.geography.housing[blocks])
    found = [(np.zeros(0, int), np.zeros(0, int))]
    for batch in np.split(housed, range(_BATCH, len(housed), _BATCH)):
        price = by_kind @ against[place[batch]].T
        worth = (price <= min(dearest, 1e5)) & (price < by_kind @ towards[place[batch]].T)
        which, kind = np.nonzero(worth.T)
        found.append((batch[which], kind))
    block, kind = map(np.concatenate, zip(*found, strict=True))

    entries = by_kind[kind].tocoo()
    cell = place[block[entries.row], entries.col]
    persons = sparse.csr_array((entries.data, (cell, entries.row)), (len(high), len(kind)))
    rows = np.flatnonzero(published & ((high > 0) | (exact & (high < 0))))
    identity, leeway = sparse.eye_array(len(rows), format="csc"), (high - low)[rows]
    slack, within = identity[:, ~exact[rows]], identity[:, leeway > 0]
    cost = np.concatenate(
        [
            (weight * (against > 0)) @ persons,
            np.tile(weight[rows] @ slack, 2),
            np.zeros(within.shape[1]),
        ]
    )
    program = Program(
        sparse.hstack([persons[rows], -slack, slack, within], format="csr", dtype=np.int64),
        high[rows].astype(np.int64),
        np.append(np.full(len(cost) - within.shape[1], np.inf), leeway[leeway > 0]),
        cost,
        implied=np.arange(len(cost)) >= len(kind),
    )
    constant = float(weight @ np.maximum(-high, 0))
    return MisfitProgram(program, block + blocks.start, kinds[kind], constant)
