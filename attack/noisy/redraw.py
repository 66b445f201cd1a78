"""A move that replaces all of a block's persons by a fresh draw from the prior.

Only the cells' cost decides on it. Under overwhelming noise it is often accepted, and it then does
at once what single moves need thousands of steps for: it changes the block's size and its main
group.
"""

import numpy as np

from attack.compiled import below, inner, uniform
from attack.noisy.moves import Block, Kinds, accept, cell_cost, enter, note, shift


@inner
def _pick(weights: np.ndarray, mark: float) -> int:
    """The place at which the running sum of the weights passes `mark`."""
    for place in range(len(weights) - 1):
        mark -= weights[place]
        if mark < 0:
            return place
    return len(weights) - 1


@inner
def _draw_person(kinds: Kinds, block: Block, drawn: np.ndarray) -> int:
    """The next person out of the urns, which hold those already `drawn`."""
    groups, mark = (
        len(block.group_count),
        uniform(block.stream) * (block.concentration + len(drawn)),
    )
    if mark < len(drawn):
        group = kinds.group[drawn[below(block.stream, len(drawn))]]
    else:
        group = _pick(block.group_weight, mark - len(drawn))
    mark = uniform(block.stream) * (block.band_total[group] + block.group_count[group])
    for kind in range(group, len(kinds.group), groups):
        mark -= block.band_weight[kinds.urn[kind]] * block.within_band[kinds.profile[kind]]
        if mark < 0:
            break
    return kind


@inner
def redraw(kinds: Kinds, block: Block, size_law: np.ndarray, spare: np.ndarray) -> None:
    """`size_law` is the probability of each size, and `spare` is scratch for as many persons as
    the block has room for."""
    size = _pick(size_law, uniform(block.stream))
    if size > len(spare):
        return
    old, new, cost = block.persons[: block.size[0]], spare[:size], 0.0
    for kind in old:
        cost += cell_cost(kinds, block, kind, -1, True)
        enter(kinds, block, kind, -1)
    for person in range(size):
        kind = new[person] = _draw_person(kinds, block, new[:person])
        cost += cell_cost(kinds, block, kind, 1, True) if kinds.allowed[kind] else np.inf
        enter(kinds, block, kind, 1)
    if accept(block, 1.0, cost):
        for kind in old:
            note(block, kind, -1)
        for person in range(size):
            note(block, -1, new[person])
            block.persons[person] = new[person]
        block.size[0] = size
        return
    for persons, sign in ((new, -1), (old, 1)):
        for kind in persons:
            shift(kinds, block, kind, sign)
            enter(kinds, block, kind, sign)
