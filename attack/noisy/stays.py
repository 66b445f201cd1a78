"""How long each copy of each class stays in a block, from the log of a visit's accepted moves."""

from typing import NamedTuple

import numpy as np

from attack.compiled import inner
from attack.noisy.moves import Block

# A record that is present for less of a visit than this is never worth reporting.
RARE = 0.02


class Stays(NamedTuple):
    """`rows[i]` is a block, a class and a copy number, and `share[i]` the share of the visit for
    which the block held that many of the class. `count[0]` entries are filled."""

    class_of: np.ndarray
    rows: np.ndarray
    share: np.ndarray
    count: np.ndarray  # type: ignore[assignment]


@inner
def time_stays(
    block: Block,
    b: int,
    before: np.ndarray,
    stays: Stays,
    held: np.ndarray,
    slot: np.ndarray,
    seen: np.ndarray,
    time: np.ndarray,
) -> None:
    """Replay the log from the persons `before` it, once to give each class as many slots as it
    ever has copies and once to add up their times. `held` and `slot` start and end at zero."""
    classes = 0
    for timing in (False, True):
        for event in range(-len(before), block.size[1]):
            step = 0 if event < 0 else block.log[event, 0]
            left = -1 if event < 0 else block.log[event, 1]
            came = before[event + len(before)] if event < 0 else block.log[event, 2]
            if left >= 0:
                item = stays.class_of[left]
                held[item] -= 1
                if timing:
                    time[slot[item] + held[item]] += step
            if came >= 0:
                item = stays.class_of[came]
                if timing:
                    time[slot[item] + held[item]] -= step
                elif not slot[item]:
                    seen[classes] = item
                    classes += 1
                held[item] += 1
                if not timing:
                    slot[item] = max(slot[item], held[item])
        if not timing:
            used = 0
            for item in seen[:classes]:
                used, slot[item], held[item] = used + slot[item], used, 0
            for place in range(used):
                time[place] = 0
    for item in seen[:classes][::-1]:
        for copy in range(used - slot[item]):
            share = time[slot[item] + copy] / block.size[2] + (copy < held[item])
            row = stays.count[0]
            if share >= RARE and row < len(stays.share):
                stays.rows[row, 0], stays.rows[row, 1], stays.rows[row, 2] = b, item, copy
                stays.share[row] = share
                stays.count[0] += 1
        used, slot[item], held[item] = slot[item], 0, 0
