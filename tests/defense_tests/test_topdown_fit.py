"""The least-squares fit and the rounding, against general solvers."""

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp, minimize

from defense.topdown.fit import Measured, fit
from defense.topdown.rounding import round_table

CLASSES = np.arange(6)
QUERIES = [CLASSES, CLASSES % 2, CLASSES // 2, CLASSES * 0]
GROUP = CLASSES // 3


def indicator(cells):
    return np.eye(cells.max() + 1)[cells].T


def general_fit(truth, answers, variances, with_parent, with_held):
    """The same quadratic program, written out densely for SciPy's SLSQP."""
    children = truth.shape[1]
    rows, targets = [], []
    for k in range(children):
        for cells, answer, variance in zip(QUERIES, answers, variances[k], strict=True):
            scale = (variances.mean() / variance) ** 0.5
            rows.append(scale * np.kron(indicator(cells), np.eye(children)[k]))
            targets.append(scale * answer[:, k])
    design, target = np.vstack(rows), np.concatenate(targets)
    sums = [np.kron(np.eye(6), np.ones(children))] if with_parent else []
    if with_held:
        # With a parent, the last child's sums follow from the others'.
        sums.append(np.kron(indicator(GROUP), np.eye(children)[: children - with_parent]))
    sums = np.vstack(sums)
    scale = np.linalg.norm(design @ truth.ravel() - target)
    result = minimize(
        lambda x: np.sum((design @ x - target) ** 2) / scale,
        truth.ravel(),
        jac=lambda x: 2 * design.T @ (design @ x - target) / scale,
        method="SLSQP",
        bounds=Bounds(0, np.inf),
        constraints=LinearConstraint(sums, sums @ truth.ravel(), sums @ truth.ravel()),
        options={"ftol": 1e-12, "maxiter": 1000},
    )
    assert result.success
    return result.x.reshape(truth.shape)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("with_parent", "with_held"), [(True, False), (True, True), (False, True)])
def test_the_fit_agrees_with_a_general_solver(seed, with_parent, with_held):
    rng = np.random.default_rng(seed)
    children = 4 if with_parent else 1
    truth = rng.poisson(rng.exponential(2, (6, children))).astype(float)
    truth[:, 0] += 1
    truth[:3, 1:2] = 0
    kind = np.minimum(np.arange(children), 1)
    variances = (10.0 ** (seed % 4 - 1) * rng.uniform(0.2, 5, (2, len(QUERIES))))[kind]
    answers = [
        rng.normal(indicator(cells) @ truth, variances[:, q] ** 0.5)
        for q, cells in enumerate(QUERIES)
    ]
    held = indicator(GROUP) @ truth
    measured = [
        Measured.of(
            QUERIES + [GROUP] * with_held,
            [answer.compress(kind == k, axis=1) for answer in answers + [held] * with_held],
            [*variances[k]] + [0.0] * with_held,
        )
        for k in np.unique(kind)
    ]
    parent = truth.sum(axis=1) if with_parent else None
    allowed = held[GROUP] > 0 if with_held else np.ones(truth.shape, bool)
    expected = general_fit(truth, answers, variances, with_parent, with_held)
    assert fit(measured, parent, allowed) == pytest.approx(expected, abs=0.05)
    assert fit(measured, parent, allowed, tolerance=1e-7) == pytest.approx(expected, abs=1e-3)


def least_rounding_cost(values, totals, starts, held):
    """An integer program with a binary for each further person in each cell."""
    rows, columns = values.shape
    most = totals.max()
    costs = 2 * (np.arange(most) - values.reshape(-1, 1)) + 1
    group = np.repeat(np.arange(len(held)), np.diff(starts))
    sums = [np.kron(np.eye(rows), np.ones(columns)), np.kron(indicator(group), np.eye(columns))]
    wanted = np.append(totals, held)
    constraint = LinearConstraint(np.kron(np.vstack(sums), np.ones(most)), wanted, wanted)
    options = {"mip_rel_gap": 0}
    result = milp(
        costs.ravel(), integrality=1, bounds=(0, 1), constraints=constraint, options=options
    )
    return result.fun + np.sum(values**2)


@pytest.mark.parametrize("seed", range(20))
def test_rounding_is_the_nearest_table_with_the_sums(seed):
    """The values are far from the held sums, as if the fit had failed."""
    rng = np.random.default_rng(seed)
    table, starts = rng.poisson(1.5, (9, 5)), np.array([0, 1, 4, 9])
    totals, held = table.sum(axis=1), np.add.reduceat(table, starts[:-1])
    values = rng.dirichlet(np.full(5, 0.4), 9) * totals[:, None]
    counts = round_table(values, totals, starts, held)
    assert counts.min() >= 0
    assert (counts.sum(axis=1) == totals).all()
    assert (np.add.reduceat(counts, starts[:-1]) == held).all()
    least = least_rounding_cost(values, totals, starts, held)
    assert np.sum((counts - values) ** 2) == pytest.approx(least)
