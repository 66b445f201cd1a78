"""The three baselines: what a competent user would write with SciPy's HiGHS in an afternoon.

Each has a count variable for every class and uses the leaf cells as they are. None shares code with
the attack. Run as a script, the exact ones are whole commands:

    python benchmarks/baselines.py plain|tract release/ records.csv
"""

import sys

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from censuslab import Reconstruction, Release, Resolution, read_release, write_reconstruction


def plain(release: Release) -> Reconstruction:
    """Drop the classes that a zero cell rules out, then call HiGHS once for each block."""
    points, (weights,) = _classes(release, ["block"])
    found = []
    for block, numbers in enumerate(release.leaves("block")):
        if numbers.any():
            alive = np.flatnonzero(_possible(weights, numbers))
            rows = np.flatnonzero(numbers)
            counts = _any_solution(weights[:, alive][rows], numbers[rows])
            found.append((np.full(len(alive), block), points[alive], counts))
    return _records(release, found)


def tract(release: Release) -> Reconstruction:
    """The same on block and tract tables together, with one call for each tract."""
    points, (weights, tract_weights) = _classes(release, ["block", "tract"])
    leaves, starts, found = release.leaves("block"), release.areas("tract").starts, []
    for area, above in enumerate(release.leaves("tract")):
        blocks = [block for block in range(starts[area], starts[area + 1]) if leaves[block].any()]
        if not blocks:
            continue
        in_tract = _possible(tract_weights, above)
        alive = [np.flatnonzero(_possible(weights, leaves[block]) & in_tract) for block in blocks]
        own = [weights[:, a][np.flatnonzero(leaves[b])] for b, a in zip(blocks, alive, strict=True)]
        columns = np.concatenate(alive)
        matrix = sparse.vstack([sparse.block_diag(own), tract_weights[:, columns][above > 0]])
        numbers = np.concatenate([leaves[blocks].ravel(), above])
        counts = _any_solution(matrix, numbers[numbers > 0])
        found.append((np.repeat(blocks, [len(a) for a in alive]), points[columns], counts))
    return _records(release, found)


def noisy(release: Release) -> Reconstruction:
    """Minimise the L1 misfit with one call for each block where anyone could live."""
    points, (weights,) = _classes(release, ["block"])
    slack = sparse.eye_array(weights.shape[0])
    matrix = sparse.hstack([weights, slack, -slack], format="csc")
    is_slack = np.arange(matrix.shape[1]) >= len(points)
    leaves, found = release.leaves("block"), []
    for block in np.flatnonzero(release.geography.housing):
        rows = LinearConstraint(matrix, leaves[block], leaves[block])
        counts = milp(is_slack * 1.0, constraints=rows, integrality=~is_slack).x[: len(points)]
        found.append((np.full(len(points), block), points, np.rint(counts).astype(int)))
    return _records(release, found)


def _classes(release: Release, levels: list[str]) -> tuple[np.ndarray, list[sparse.csc_array]]:
    """The first point of each class, and each level's leaves by classes."""
    weights = [release.tables.layouts[level].leaf_weights for level in levels]
    points = Resolution.from_weights(release.schema, sparse.vstack(weights)).first_points
    return points, [matrix[:, points].tocsc() for matrix in weights]


def _possible(weights: sparse.csc_array, numbers: np.ndarray) -> np.ndarray:
    return weights.T @ (numbers == 0).astype(weights.dtype) == 0


def _any_solution(matrix: sparse.sparray, numbers: np.ndarray) -> np.ndarray:
    width = matrix.shape[1]
    rows = LinearConstraint(matrix, numbers, numbers)
    return np.rint(milp(np.zeros(width), constraints=rows, integrality=np.ones(width)).x).astype(
        int
    )


def _records(release: Release, found: list[tuple[np.ndarray, ...]]) -> Reconstruction:
    block = np.concatenate([np.repeat(blocks, counts) for blocks, _, counts in found])
    point = np.concatenate([np.repeat(points, counts) for _, points, counts in found])
    return Reconstruction(release.schema, release.geography, block, point)


if __name__ == "__main__":
    name, source, output = sys.argv[1:]
    write_reconstruction({"plain": plain, "tract": tract}[name](read_release(source)), output)
