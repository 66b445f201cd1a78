"""Metropolis-Hastings moves on one block's list of persons.

The target is the prior of `attack.prior.urns` times the exponential of minus the cells' costs.
Each move keeps it: add or remove a person, change a person's attributes, or swap attributes between
two persons, which leaves most cells as they are and so still works where the noise is small.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import below, inlined, uniform


class Kinds(NamedTuple):
    """The space of kinds for kernels. Kind k counts `weight[e]` in cell `cell[e]`, for e from
    `starts[k]`. Its `urn` is its group and its band as one number."""

    starts: np.ndarray
    cell: np.ndarray
    weight: np.ndarray
    bins: np.ndarray
    strides: np.ndarray
    sizes: np.ndarray
    ordered: np.ndarray
    profile_axes: int
    group: np.ndarray
    profile: np.ndarray
    urn: np.ndarray
    allowed: np.ndarray


class Block(NamedTuple):
    """The block in hand. Its persons are `persons[:size[0]]`, and they exceed the numbers of its
    cells, those of its larger areas included, by `excess`. `below` and `above` are empty unless
    some numbers are bounded.

    The weights of the urns count its persons in. `band_total` is the sum of a group's
    `band_weight`. `new_groups` and `new_profiles` are the lotteries that proposals draw from, with
    the chances `group_chance` and `profile_chance`. `log` lists accepted changes, as the step, the
    kind that left and the kind that came (or -1), up to row `size[1]`; `size[2]` is the step.
    """

    persons: np.ndarray
    size: np.ndarray
    excess: np.ndarray
    linear: np.ndarray
    quadratic: np.ndarray
    below: np.ndarray
    above: np.ndarray
    size_law: np.ndarray
    concentration: float
    group_count: np.ndarray
    group_weight: np.ndarray
    band_weight: np.ndarray
    band_total: np.ndarray
    within_band: np.ndarray
    new_groups: np.ndarray
    group_chance: np.ndarray
    new_profiles: np.ndarray
    profile_chance: np.ndarray
    log: np.ndarray
    stream: np.ndarray


@inlined
def enter(kinds: Kinds, block: Block, kind: int, sign: int) -> None:
    """Count a person into the urns, or out of them."""
    group = kinds.group[kind]
    block.group_count[group] += sign
    block.band_weight[kinds.urn[kind]] += sign


@inlined
def _chance(kinds: Kinds, block: Block, kind: int) -> float:
    """The urns' weight for one more person of this kind, but for a factor of the block's size."""
    group, count = kinds.group[kind], block.group_count[kinds.group[kind]]
    band = block.band_weight[kinds.urn[kind]] / (block.band_total[group] + count)
    return (block.group_weight[group] + count) * band * block.within_band[kinds.profile[kind]]


@inlined
def cell_cost(kinds: Kinds, block: Block, kind: int, sign: int, apply: bool) -> float:
    """The change in the cells' cost when a person of this kind comes or leaves."""
    change = np.float32(0)
    for entry in range(kinds.starts[kind], kinds.starts[kind + 1]):
        cell, step = kinds.cell[entry], np.float32(sign) * kinds.weight[entry]
        before = block.excess[cell]
        after = before + step
        farther = abs(after) - abs(before)
        if len(block.above):
            least, most = -block.below[cell], block.above[cell]
            farther = max(after - most, least - after, np.float32(0))
            farther -= max(before - most, least - before, np.float32(0))
        change += block.linear[cell] * farther + block.quadratic[cell] * step * (after + before)
        if apply:
            block.excess[cell] = after
    return float(change)


@inlined
def shift(kinds: Kinds, block: Block, kind: int, sign: int) -> None:
    for entry in range(kinds.starts[kind], kinds.starts[kind + 1]):
        block.excess[kinds.cell[entry]] += np.float32(sign) * kinds.weight[entry]


@inlined
def accept(block: Block, odds: float, cost: float) -> bool:
    draw = uniform(block.stream)
    # Most moves fail against the start of the exponential's series, which is cheaper.
    if cost > 0 and draw * (1 + cost * (1 + cost * (0.5 + cost / 6))) >= odds:
        return False
    return draw < odds * np.exp(-cost)


@inlined
def note(block: Block, left: int, came: int) -> None:
    row = block.size[1]
    if row < len(block.log):
        block.log[row, 0], block.log[row, 1], block.log[row, 2] = block.size[2], left, came
        block.size[1] += 1


@inlined
def _draw_group(kinds: Kinds, block: Block, others: int) -> int:
    """Half the time the group of one of the first `others` persons, or else from the lottery."""
    pick = below(block.stream, 2 * others)
    if pick < others:
        return kinds.group[block.persons[pick]]
    return block.new_groups[below(block.stream, len(block.new_groups))]


@inlined
def _group_proposal(block: Block, group: int, others: int) -> float:
    if not others:
        return block.group_chance[group]
    return 0.5 * (block.group_chance[group] + block.group_count[group] / others)


@inlined
def _draw_profile(block: Block) -> int:
    return block.new_profiles[below(block.stream, len(block.new_profiles))]


@inlined
def _to_the_end(block: Block) -> int:
    """Exchange a random person with the last, and return that person's kind."""
    last, chosen = block.size[0] - 1, below(block.stream, block.size[0])
    kind = block.persons[chosen]
    block.persons[chosen], block.persons[last] = block.persons[last], kind
    return kind


@inlined
def _birth_odds(kinds: Kinds, block: Block, kind: int, others: int) -> float:
    """The prior's odds for this person beside `others`, over the chance of proposing the person."""
    size = min(others, len(block.size_law) - 2)
    prior = block.size_law[size + 1] / block.size_law[size] * _chance(kinds, block, kind)
    proposal = _group_proposal(block, kinds.group[kind], others)
    return prior / (
        (block.concentration + others) * proposal * block.profile_chance[kinds.profile[kind]]
    )


@inlined
def add(kinds: Kinds, block: Block, capacity: int) -> None:
    others = block.size[0]
    kind = _draw_profile(block) * len(block.group_count) + _draw_group(kinds, block, others)
    if others == capacity or not kinds.allowed[kind]:
        return
    if accept(
        block, _birth_odds(kinds, block, kind, others), cell_cost(kinds, block, kind, 1, False)
    ):
        shift(kinds, block, kind, 1)
        enter(kinds, block, kind, 1)
        block.persons[others] = kind
        block.size[0] += 1
        _to_the_end(block)  # a place in the list must say nothing about a person
        note(block, -1, kind)


@inlined
def remove(kinds: Kinds, block: Block) -> None:
    kind = _to_the_end(block)
    cost = cell_cost(kinds, block, kind, -1, False)
    enter(kinds, block, kind, -1)
    if accept(block, 1 / _birth_odds(kinds, block, kind, block.size[0] - 1), cost):
        shift(kinds, block, kind, -1)
        block.size[0] -= 1
        note(block, kind, -1)
    else:
        enter(kinds, block, kind, 1)


@inlined
def change(kinds: Kinds, block: Block) -> None:
    """Give one person another group, another profile, or another bin on one axis."""
    old, others = _to_the_end(block), block.size[0] - 1
    enter(kinds, block, old, -1)
    way = below(block.stream, 4)
    if way == 0:
        group = _draw_group(kinds, block, others)
        new = old + group - kinds.group[old]
        odds = _group_proposal(block, kinds.group[old], others) / _group_proposal(
            block, group, others
        )
    elif way == 1:
        axis = below(block.stream, len(kinds.sizes))
        size, now = kinds.sizes[axis], kinds.bins[old, axis]
        reach = min(4, size - 1) if kinds.ordered[axis] else size - 1
        jump = 1 + below(block.stream, reach)
        to = (now + (jump if uniform(block.stream) < 0.5 else size - jump)) % size
        new, odds = old + (to - now) * kinds.strides[axis], 1.0
    else:
        profile = _draw_profile(block)
        new = profile * len(block.group_count) + kinds.group[old]
        odds = block.profile_chance[kinds.profile[old]] / block.profile_chance[profile]
    if new != old and kinds.allowed[new]:
        cost = cell_cost(kinds, block, old, -1, True) + cell_cost(kinds, block, new, 1, False)
        if accept(block, odds * _chance(kinds, block, new) / _chance(kinds, block, old), cost):
            note(block, old, new)
            block.persons[others] = old = new
        shift(kinds, block, old, 1)
    enter(kinds, block, old, 1)


@inlined
def swap(kinds: Kinds, block: Block, one: int, other: int, axis: int) -> None:
    """Exchange two persons' bins on an axis, or their groups if `axis` is past the last."""
    first, second = block.persons[one], block.persons[other]
    gap = kinds.group[second] - kinds.group[first]
    if axis < len(kinds.sizes):
        gap = (kinds.bins[second, axis] - kinds.bins[first, axis]) * kinds.strides[axis]
    new_first, new_second = first + gap, second - gap
    if (
        not gap
        or new_first == second
        or not (kinds.allowed[new_first] and kinds.allowed[new_second])
    ):
        return
    cost, odds = 0.0, 1.0
    for kind in (first, second):
        cost += cell_cost(kinds, block, kind, -1, True)
        enter(kinds, block, kind, -1)
        odds /= _chance(kinds, block, kind)
    for kind in (new_first, new_second):
        cost += cell_cost(kinds, block, kind, 1, True)
        odds *= _chance(kinds, block, kind)
        enter(kinds, block, kind, 1)
    if accept(block, odds, cost):
        block.persons[one], block.persons[other] = new_first, new_second
        note(block, first, new_first)
        note(block, second, new_second)
        return
    for kind, sign in ((new_first, -1), (new_second, -1), (first, 1), (second, 1)):
        shift(kinds, block, kind, sign)
        enter(kinds, block, kind, sign)
