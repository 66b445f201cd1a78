"""The split of rho over passes, levels and queries, and the noise that it buys.

A person is in one cell of each query of each area on the path from the region to their block. A
count with discrete Gaussian noise of sigma^2 = 1 / r that changes by one costs r / 2 in zCDP.
Replacing a record changes at most the cells of two paths, each by one, and so costs at most rho if
the r along every path sum to rho. Shares are exact fractions, and every sigma is rounded up.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy import sparse

from censuslab import InputError, Schema
from censuslab.noise import MAX_SCALE
from defense import accounting
from defense.topdown.production import has_census_levels, level_names, production_split
from defense.topdown.queries import Query

Weights = Mapping[str, float]
Queries = Mapping[str, float | Weights]
Shares = dict[tuple[str, Query], Fraction]


@dataclass(frozen=True)
class Plan:
    """`passes[i][level, query]` is a rho. The first `invariant` of `levels` have exact totals."""

    levels: tuple[str, ...]
    invariant: int
    passes: tuple[Shares, ...]

    def resolution(self, number: int) -> Query:
        """The finest query of a pass. Its cells are the classes that the pass counts."""
        return _finest(self.passes[number])

    def depth(self, number: int) -> int:
        """How many levels a pass goes down."""
        return 1 + max(self.levels.index(level) for level, _ in self.passes[number])

    def rho(self, level: str) -> Fraction:
        return _by_level(self.passes)[level]

    def sigmas(self, level: int, span: int) -> list[dict[Query, float]]:
        """Each pass's noise at an area that has the same blocks through `span` levels.

        Such an area is measured once, with the budgets of all those levels. If its total is an
        invariant, what was meant for the total goes to its other queries, in proportion.
        """
        merged: list[dict[Query, Fraction]] = [defaultdict(Fraction) for _ in self.passes]
        for budget, shares in zip(merged, self.passes, strict=True):
            for (name, query), rho in shares.items():
                if name in self.levels[level : level + span]:
                    budget[query] += rho
        whole = sum(rho for budget in merged for rho in budget.values())
        if level < self.invariant:
            merged = [{q: rho for q, rho in budget.items() if q.size > 1} for budget in merged]
        used = sum(rho for budget in merged for rho in budget.values())
        return [{q: _sigma(rho * whole / used) for q, rho in budget.items()} for budget in merged]

    def block_variance(self, weights: sparse.csr_array | None = None) -> float:
        """The variance of the noise on a block's count of one fully detailed class or, given
        `weights` (cells by points), of the best measured query from which those cells follow."""
        rhos = [self.passes[-1][self.levels[-1], self.resolution(-1)]]
        if weights is not None:
            rhos += [
                rho
                for shares in self.passes
                for (level, query), rho in shares.items()
                if level == self.levels[-1] and rho > rhos[0] and query.determines(weights)
            ]
        sigma = _sigma(max(rhos))
        if sigma > 2:  # From here on the two differ by less than a float can show.
            return sigma**2
        values = np.arange(-40, 41)
        with np.errstate(over="ignore"):
            return float(np.average(values**2, weights=np.exp(-np.square(values / sigma) / 2)))


def make_plan(
    schema: Schema, rho: float, levels: Weights | None, queries: Queries | Sequence[Queries] | None
) -> Plan:
    """The plan that spends `rho`, with production's split where the user gives none."""
    passes = [
        {key: Fraction(weight) for key, weight in weights.items()}
        for weights in production_split(schema)
    ]
    if queries is not None:
        usual = _by_level(passes)
        passes = [_read_pass(schema, given, usual) for given in as_passes(queries)]
    present = _by_level(passes)
    names, invariant = level_names(schema), 2 if has_census_levels(schema) else 1
    wanted = present
    if levels is not None:
        # The descent cannot skip the top levels, so they keep their shares unless they are named.
        named = _read_levels(schema, levels)
        kept = {n: present[n] for n in names[:invariant] if n in present and n not in named}
        rest = sum(present.values()) - sum(kept.values())
        wanted = kept | {
            name: rest * weight / sum(named.values()) for name, weight in named.items()
        }
    if unmeasured := [level for level in wanted if level not in present]:
        raise InputError(f"the level '{unmeasured[0]}' has a share of the budget but no query")
    scale = {
        level: Fraction(rho) * weight / sum(wanted.values()) / present[level]
        for level, weight in wanted.items()
    }
    passes = [
        {key: weight * scale[key[0]] for key, weight in shares.items() if key[0] in scale}
        for shares in passes
    ]
    needed = (*names[:invariant], names[-1])
    if missing := [level for level in needed if level not in wanted]:
        raise InputError(
            f"the split gives nothing to '{missing[0]}'; it needs a share for each of "
            f"{', '.join(needed)}, and may leave out other levels"
        )
    plan = Plan(tuple(name for name in names if name in wanted), invariant, _joined(passes))
    _check(plan, schema)
    return plan


def as_passes(queries: Queries | Sequence[Queries]) -> Sequence[Queries]:
    return queries if isinstance(queries, list | tuple) else [queries]  # type: ignore[list-item]


def check_weights(what: str, weights: object, nested: bool = False) -> None:
    """Refuse anything but a table of positive numbers or, if `nested`, of such tables."""
    if not isinstance(weights, Mapping) or not weights:
        raise InputError(f"{what} must be a table of names and weights, not {weights!r}")
    for name, weight in weights.items():
        if not isinstance(name, str):
            raise InputError(f"{what} must have names as its keys, not {name!r}")
        if nested and isinstance(weight, Mapping):
            check_weights(f"the query '{name}'", weight)
        else:
            accounting.positive(f"the weight of '{name}'", weight)


def _read_levels(schema: Schema, weights: Weights) -> dict[str, Fraction]:
    names = level_names(schema)
    if unknown := [name for name in weights if name not in names]:
        raise InputError(f"unknown level '{unknown[0]}'; choose from {', '.join(names)}")
    return {name: Fraction(float(weight)) for name, weight in weights.items()}


def _read_pass(schema: Schema, queries: Queries, usual: dict[str, Fraction]) -> Shares:
    """A query with one number for a weight spreads it over the levels as production does."""
    shares: Shares = defaultdict(Fraction)
    whole = sum(usual.values())
    for text, weight in queries.items():
        query = Query.parse(schema, text)
        if isinstance(weight, Mapping):
            by_level = _read_levels(schema, weight)
        else:
            by_level = {name: Fraction(float(weight)) * rho / whole for name, rho in usual.items()}
        for level, share in by_level.items():
            shares[level, query] += share
    return dict(shares)


def _by_level(passes: Sequence[Shares]) -> dict[str, Fraction]:
    sums: dict[str, Fraction] = defaultdict(Fraction)
    for shares in passes:
        for (level, _), share in shares.items():
            sums[level] += share
    return dict(sums)


def _finest(shares: Shares) -> Query:
    return max((query for _, query in shares), key=lambda query: query.size)


def _joined(passes: list[Shares]) -> tuple[Shares, ...]:
    """A pass with the same classes as the one before would have nothing to fit, so it joins it."""
    joined: list[Shares] = []
    for shares in filter(None, passes):
        if not joined or _finest(joined[-1]) != _finest(shares):
            joined.append({})
        for key, share in shares.items():
            joined[-1][key] = joined[-1].get(key, Fraction()) + share
    return tuple(joined)


def _check(plan: Plan, schema: Schema) -> None:
    """Every class that a pass fixes must be measured, or no budget would bring back the truth."""
    if plan.resolution(-1).size < schema.size or plan.depth(-1) < len(plan.levels):
        raise InputError("the last pass needs the query 'detailed' at every level")
    earlier: dict[Query, None] = {}
    for number, shares in enumerate(plan.passes):
        finest = plan.resolution(number)
        earlier |= dict.fromkeys(query for _, query in shares)
        for query in earlier:
            if not finest.refines(query):
                raise InputError(
                    f"pass {number + 1} needs a query that is at least as fine as both "
                    f"'{finest.name}' and '{query.name}'"
                )
        for level in plan.levels[0 if finest.size > 1 else plan.invariant : plan.depth(number)]:
            if (level, finest) not in shares:
                raise InputError(f"pass {number + 1} needs '{finest.name}' at the level '{level}'")
        for (level, query), rho in shares.items():
            if rho * Fraction(MAX_SCALE) ** 2 < 2:
                raise InputError(
                    f"the budget is too small: '{query.name}' at the level '{level}' would get a "
                    f"rho of {float(rho):.3g}, and the least is {2 / MAX_SCALE**2:g}"
                )


@lru_cache(maxsize=1024)
def _sigma(rho: Fraction) -> float:
    return accounting.gaussian_sigma(math.nextafter(float(rho), 0), l2_squared=2)
