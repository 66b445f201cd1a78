from itertools import product

import numpy as np
import pytest
from random_tables import require
from scipy import sparse

from attack import reconstruct
from censuslab import InputError, Status, load_tables, tabulate
from censuslab.solver import Program, check_solver, solve
from defense import Laplace, publish
from synthdata import generate


@pytest.fixture(params=["highs", "cbc"])
def solver(request):
    require(request.param)
    return request.param


def program(matrix, rhs, upper, cost):
    return Program(sparse.csr_array(np.array(matrix, int)), *map(np.array, (rhs, upper, cost)))


def market_split(slack):
    """Cornuéjols and Dawande's small program that branch and bound cannot settle. With `slack`,
    solutions are easy to find, and the best is as hard to prove."""
    matrix = np.random.default_rng(1).integers(100, size=(6, 50))
    rhs, extra = matrix.sum(axis=1) // 2, 12 * slack
    matrix = np.hstack([matrix, np.eye(6), -np.eye(6)])[:, : 50 + extra]
    return program(matrix, rhs, [1] * 50 + [np.inf] * extra, [0.0] * 50 + [1.0] * extra)


def test_answers_are_those_of_brute_force(solver):
    rng, seen = np.random.default_rng(1), set()
    candidates = np.array(list(product(range(3), repeat=5)))
    for _ in range(40):
        matrix, rhs = rng.integers(-1, 4, (2, 5)), rng.integers(9, size=2)
        cost = rng.integers(-3, 6, 5) / 2
        solutions = candidates[(candidates @ matrix.T == rhs).all(axis=1)]
        status, values = solve(program(matrix, rhs, [2] * 5, cost), solver)
        seen.add(status)
        assert status == (Status.OPTIMAL if len(solutions) else Status.INFEASIBLE)
        if len(solutions):
            assert values.tolist() in solutions.tolist()
            assert cost @ values == (solutions @ cost).min()
    assert len(seen) == 2


def test_a_fractional_solution_is_none(solver):
    assert solve(program([[2, 4]], [5], [9, 9], [0.0, 0.0]), solver).status == Status.INFEASIBLE


def test_equations_and_programs_without_variables(solver):
    assert solve(program([[0], [1]], [1, 1], [5], [0.0]), solver).status == Status.INFEASIBLE
    assert solve(program([[0], [1]], [0, 1], [5], [0.0]), solver).values.tolist() == [1]
    assert solve(program([[]], [0], [], []), solver).status == Status.OPTIMAL


@pytest.mark.parametrize("slack", [False, True])
def test_a_time_out_proves_nothing(solver, slack):
    hard = market_split(slack)
    status, values = solve(hard, solver, time_limit=0.3)
    assert status == Status.TIMED_OUT
    assert values is None or np.array_equal(hard.matrix @ values, hard.rhs)


def test_an_attack_that_runs_out_of_time_says_so():
    people = generate(300, 1, block_size=300, preset="urban")
    noisy = publish(people, load_tables("sf1-block"), Laplace(scale=2), 1)
    records = reconstruct(noisy, 1, method="ilp", solver="highs", time_limit=1e-6)
    assert (records.status[people.block_sizes() > 0] == Status.TIMED_OUT).all()


@pytest.mark.parametrize("method", ["ilp", "bayes"])
def test_exact_blocks_are_optimal_only_if_their_records_fit(solver, method):
    release = tabulate(generate(1000, 1, block_size=200, preset="urban"), load_tables("sf1-block"))
    records = reconstruct(release, 1, method=method, solver=solver, time_limit=1e-6)
    fits = (tabulate(records, release.tables).counts["block"] == release.counts["block"]).all(1)
    assert (records.status[~fits] == Status.TIMED_OUT).all()
    assert (records.status[fits] <= Status.FEASIBLE).all()


def test_an_unknown_solver_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'abacus' is not installed; choose from auto.*highs"):
        check_solver("abacus")
