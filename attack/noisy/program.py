"""The integer program of least misfit.

Each published cell has the equation `count - over + under = number`, and the cost is the sum of
`(over + under) / scale`. An exact cell has no slack. A kind is left out where the cells that are not
positive weigh at least as much as those that are: taking such a person away never raises the cost.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from attack.noisy.evidence import Evidence
from attack.noisy.space import Space
from attack.shards import units
from censuslab import Release
from censuslab.solver import Program


class MisfitProgram(NamedTuple):
    """The program's first variables count the persons of each `block` and `kind`."""

    program: Program
    block: np.ndarray
    kind: np.ndarray


def misfit_weights(evidence: dict[str, Evidence]) -> dict[str, np.ndarray]:
    """Each cell's weight, which is 1 for the least noisy cells that are not exact."""
    least = min(cells.scale[~cells.exact].min(initial=np.inf) for cells in evidence.values())
    least = least if np.isfinite(least) else 1.0
    return {level: least / cells.scale for level, cells in evidence.items()}


def misfit_programs(
    space: Space, shard: Release, evidence: dict[str, Evidence], wanted: np.ndarray | None = None
) -> Iterator[MisfitProgram]:
    """The program of each unit, or of the `wanted` ones."""
    starts, weights = units(shard).starts, misfit_weights(evidence)
    of_block = {level: shard.areas(level).of_block for level in evidence}
    for unit in range(len(starts) - 1) if wanted is None else wanted:
        blocks = np.arange(starts[unit], starts[unit + 1])
        first, rows, columns = 0, [], []
        for level, cells in evidence.items():
            area = of_block[level][blocks]
            span = slice(area[0], area[-1] + 1)
            shape = cells.numbers[span].shape
            rows.append(first + (area - area[0])[:, None] * shape[1] + np.arange(shape[1]))
            first += shape[0] * shape[1]
            arrays = (cells.numbers[span], cells.published[span], weights[level], cells.exact)
            columns.append([np.broadcast_to(array, shape).ravel() for array in arrays])
        numbers, published, weight, exact = map(np.concatenate, zip(*columns, strict=True))
        housed = shard.geography.housing[blocks]
        yield _program(
            space, blocks[housed], np.hstack(rows)[housed], numbers, published, weight, exact
        )


def _program(
    space: Space,
    blocks: np.ndarray,
    rows: np.ndarray,
    numbers: np.ndarray,
    published: np.ndarray,
    weight: np.ndarray,
    exact: np.ndarray,
) -> MisfitProgram:
    """`rows` is blocks by the space's cells, and gives each one's place in the other arrays."""
    gain = np.where(exact, 1e9, weight) * np.where(numbers > 0, 1, -1) * published
    which, kind = np.nonzero(gain[rows] @ space.weights > 1e-9)
    entries = space.weights[:, kind].tocoo()
    persons = sparse.csr_array(
        (entries.data, (rows[which[entries.col], entries.row], entries.col)),
        (len(numbers), len(kind)),
    )
    slack = sparse.eye_array(len(numbers), dtype=np.int64, format="csc")[:, published & ~exact]
    cost = np.concatenate([np.zeros(len(kind)), np.tile(weight[published & ~exact], 2)])
    program = Program(
        sparse.hstack([persons, -slack, slack], format="csr", dtype=np.int64)[published],
        numbers[published].astype(np.int64),
        np.full(len(cost), np.inf),
        cost,
        implied=np.arange(len(cost)) >= len(kind),
    )
    return MisfitProgram(program, blocks[which], kind)
