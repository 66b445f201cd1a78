import math
from decimal import Context, Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest

from censuslab import (
    Attribute,
    Cell,
    Geography,
    InputError,
    Level,
    Population,
    Schema,
    Table,
    TableSet,
    load_tables,
    tabulate,
)
from defense import accounting, epsilon_to_rho, rho_to_epsilon, sensitivity


def random_tables(rng):
    """Overlapping leaves with weights up to 3, and their totals, at two levels."""
    attributes = tuple(
        Attribute(name, tuple("abc"[: rng.integers(1, 4)])) for name in "xyz"[: rng.integers(1, 4)]
    )
    schema = Schema("random", attributes, (Level("tract", 1), Level("block", 2)))
    tables = []
    for t in range(rng.integers(1, 4)):
        leaves = [Cell(f"T{t}_all")]
        for c in range(rng.integers(4)):
            chosen = [a for a in attributes if rng.random() < 0.7]
            factors = tuple((a.name, tuple(rng.integers(4, size=a.size).tolist())) for a in chosen)
            leaves.append(Cell(f"T{t}_{c}", factors=factors))
        total = Cell(f"T{t}_total", parts=tuple(leaf.name for leaf in leaves))
        tables.append(Table(f"T{t}", str(rng.choice(["tract", "block"])), (total, *leaves)))
    return TableSet(schema, tuple(tables))


@pytest.mark.parametrize("seed", range(25))
def test_sensitivity_equals_brute_force_over_all_neighbours(seed):
    rng = np.random.default_rng(seed)
    tables = random_tables(rng)
    # The other persons keep every block inhabited, so this covers an "occupied" list too.
    geography = Geography.of(["A1", "A2", "B1"], source="occupied")
    others = rng.integers(tables.schema.size, size=3)
    answers = []
    for block, point in np.ndindex(3, tables.schema.size):
        persons = np.array([0, 1, 2, block]), np.append(others, point)
        release = tabulate(Population(tables.schema, geography, *persons), tables)
        answers.append(np.concatenate([release.leaves(level).ravel() for level in tables.layouts]))
    changes = np.array(answers)[:, None] - np.array(answers)
    assert sensitivity(tables) == (abs(changes).sum(axis=2).max(), (changes**2).sum(axis=2).max())


@pytest.mark.parametrize(("name", "norm"), [("sf1-block", 42), ("sf1", 48), ("pl94", 8), ("P1", 2)])
def test_sensitivity_of_the_census_tables(name, norm):
    assert sensitivity(load_tables(name)) == (norm, norm)


@pytest.mark.parametrize(("weight", "message"), [(0, "count nobody"), (2**30, "too large")])
def test_weights_without_a_usable_sensitivity_are_refused(weight, message):
    schema = Schema("one", (Attribute("x", ("a",)),), (Level("block", 1),))
    table = Table("T", "block", (Cell("T1", factors=(("x", (weight,)),)),))
    with pytest.raises(InputError, match=message):
        sensitivity(TableSet(schema, (table,)))


@pytest.mark.parametrize(
    ("rho", "epsilon"), [(0.1, 2.881828), (1, 10.034344), (2.56, 17.158309), (4.96, 25.412461)]
)
def test_conversion_gives_opendps_values(rho, epsilon):
    assert rho_to_epsilon(rho) == pytest.approx(epsilon, abs=5e-7)
    assert epsilon_to_rho(epsilon) == pytest.approx(rho, rel=1e-6)


@pytest.mark.parametrize("delta", [1e-300, 1e-10, 1e-3])
@pytest.mark.parametrize("rho", [1e-4, 0.3, 7.0, 1e9])
def test_conversion_is_just_above_the_minimum_in_high_precision(rho, delta):
    def bound(a):
        return a * Decimal(rho) + (1 - 1 / a).ln() - (Decimal(delta) * a).ln() / (a - 1)

    with localcontext(Context(prec=50)):
        low, high = 1 + Decimal("1e-9"), Decimal(10**4)
        for _ in range(130):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            low, high = (low, right) if bound(left) < bound(right) else (left, high)
        assert bound(low) <= Decimal(rho_to_epsilon(rho, delta)) < bound(low) + bound(low) / 10**12


@pytest.mark.parametrize("epsilon", [1e-4, 0.1, 1, 19.61, 1e6, 1e300])
@pytest.mark.parametrize("delta", [1e-10, 0.5])
def test_the_inverse_spends_the_budget_and_no_more(epsilon, delta):
    rho = epsilon_to_rho(epsilon, delta)
    assert rho_to_epsilon(rho, delta) <= epsilon < rho_to_epsilon(rho * (1 + 1e-9), delta)


def test_calibration_rounds_to_the_safe_side_by_less_than_one_float():
    for value in (10 ** np.random.default_rng(0).uniform(-4, 6, 100)).tolist():
        exact = Fraction(value)
        for result, power, least in (
            (accounting.laplace_scale(value, 42), 1, 42 / exact),
            (accounting.laplace_epsilon(value, 42), 1, 42 / exact),
            (accounting.gaussian_sigma(value, 42), 2, 21 / exact),
            (accounting.gaussian_rho(value, 42), 1, 21 / exact**2),
        ):
            below = math.nextafter(result, 0)
            assert Fraction(below) ** power < least <= Fraction(result) ** power
