"""One round of the chain: visit each block, make its moves, and time how long each record stays."""

from typing import NamedTuple

import numpy as np

from attack.compiled import below, inner, kernel, uniform
from attack.noisy.moves import Block, Kinds, add, change, enter, remove, swap
from attack.noisy.redraw import redraw
from attack.noisy.stays import Stays, time_stays
from attack.prior.urns import Prior

_LOTTERY_TICKETS = 8


class Fit(NamedTuple):
    """The cells of all areas, end to end. Block b's area at level l has `widths[l]` cells from
    `first[b, l]`."""

    excess: np.ndarray
    linear: np.ndarray
    quadratic: np.ndarray
    below: np.ndarray
    above: np.ndarray
    first: np.ndarray
    widths: np.ndarray


class Persons(NamedTuple):
    """Block b's persons are the first `sizes[b]` kinds from `starts[b]`, with room to the next."""

    kinds: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray


class Plan(NamedTuple):
    """Block b gets `sweeps` sweeps of `lengths[b]` moves, of which the share `swaps` are swaps, and
    of `redraws` tries at a whole new block. Costs are multiplied by `sharpness`, but a cell costs
    at most `steepest` for its first unit."""

    lengths: np.ndarray
    sweeps: int
    swaps: float
    sharpness: float
    steepest: float
    redraws: int = 0


@inner
def _load_cells(fit: Fit, plan: Plan, b: int, block: Block) -> None:
    local = 0
    for level in range(len(fit.widths)):
        for cell in range(fit.first[b, level], fit.first[b, level] + fit.widths[level]):
            factor = min(plan.sharpness, plan.steepest / (fit.linear[cell] + fit.quadratic[cell]))
            block.excess[local] = fit.excess[cell]
            block.linear[local] = fit.linear[cell] * factor
            block.quadratic[local] = fit.quadratic[cell] * factor
            if len(fit.above):
                block.below[local], block.above[local] = fit.below[cell], fit.above[cell]
            local += 1


@inner
def _store_cells(fit: Fit, b: int, block: Block) -> None:
    local = 0
    for level in range(len(fit.widths)):
        for cell in range(fit.first[b, level], fit.first[b, level] + fit.widths[level]):
            fit.excess[cell] = block.excess[local]
            local += 1


@inner
def _fill_lottery(shares: np.ndarray, tickets: np.ndarray, chance: np.ndarray) -> None:
    """One ticket for everyone, and the rest by shares. `chance` is each one's part of the
    tickets."""
    given, total = 0, 0.0
    for item in range(len(shares)):
        total += shares[item]
        end = item + 1 + int(min(total, 1.0) * (len(tickets) - len(shares)))
        if item == len(shares) - 1:
            end = len(tickets)
        chance[item] = (end - given) / len(tickets)
        for ticket in range(given, end):
            tickets[ticket] = item
        given = end


@inner
def _load_urns(kinds: Kinds, prior: Prior, b: int, block: Block) -> None:
    groups, bands = prior.bands.shape
    for group in range(groups):
        block.group_count[group] = 0
        block.group_weight[group] = prior.group_concentration * prior.groups[b, group]
        total = 0.0
        for band in range(bands):
            total += prior.bands[group, band] * prior.tilt[b, band]
        for band in range(bands):
            share = prior.bands[group, band] * prior.tilt[b, band] / total
            block.band_weight[group * bands + band] = prior.band_concentration * share
    for person in range(block.size[0]):
        enter(kinds, block, block.persons[person], 1)
    _fill_lottery(prior.groups[b], block.new_groups, block.group_chance)


@inner
def _sort_by_profile(kinds: Kinds, block: Block, order: np.ndarray, ends: np.ndarray) -> None:
    for profile in range(len(ends)):
        ends[profile] = 0
    for person in range(block.size[0]):
        ends[kinds.profile[block.persons[person]]] += 1
    for profile in range(1, len(ends)):
        ends[profile] += ends[profile - 1]
    for person in range(block.size[0]):
        profile = kinds.profile[block.persons[person]]
        ends[profile] -= 1
        order[ends[profile]] = person


@inner
def _sweep(
    kinds: Kinds,
    block: Block,
    length: int,
    swaps: int,
    capacity: int,
    order: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Swap clustered attributes between persons of near profiles, and then make general moves.

    Those swaps leave every profile in place, so choosing pairs by profile keeps the target.
    """
    axes, size = len(kinds.sizes), block.size[0]
    _sort_by_profile(kinds, block, order, ends)
    for _ in range(swaps):
        block.size[2] += 1
        one = below(block.stream, size)
        other = one + 1 + int(uniform(block.stream) ** 3 * size)
        if other < size:
            axis = kinds.profile_axes + below(block.stream, axes + 2 - kinds.profile_axes)
            swap(kinds, block, order[one], order[other], axis)
    for _ in range(length - swaps):
        block.size[2] += 1
        move, size = uniform(block.stream), block.size[0]
        if move < 0.17:
            add(kinds, block, capacity)
        elif not size:
            continue
        elif move < 0.34:
            remove(kinds, block)
        elif move < 0.95:
            change(kinds, block)
        else:
            one, other = below(block.stream, size), below(block.stream, size)
            swap(kinds, block, one, other, below(block.stream, axes))


@kernel
def visit_blocks(
    kinds: Kinds,
    fit: Fit,
    persons: Persons,
    prior: Prior,
    within_band: np.ndarray,
    plan: Plan,
    stays: Stays,
    stream: np.ndarray,
) -> None:
    """Advance `persons` and `fit.excess` in place, and fill `stays` if it has room."""
    groups, bands = prior.bands.shape
    profiles, cells, room, longest = len(within_band), 0, 0, 0
    for width in fit.widths:
        cells += width
    for b in range(len(persons.sizes)):
        room = max(room, persons.starts[b + 1] - persons.starts[b])
        longest = max(longest, plan.lengths[b])
    changes = 2 * (longest + room * plan.redraws) * plan.sweeps if len(stays.share) else 0
    band_total = np.zeros(groups)
    for group in range(groups):
        band_total[group] = prior.band_concentration
    block = Block(
        np.zeros(room, np.int64),
        np.zeros(3, np.int64),
        np.zeros(cells, np.float32),
        np.zeros(cells, np.float32),
        np.zeros(cells, np.float32),
        np.zeros(min(cells, len(fit.above)), np.float32),
        np.zeros(min(cells, len(fit.above)), np.float32),
        prior.sizes,
        prior.group_concentration,
        np.zeros(groups),
        np.zeros(groups),
        np.zeros(groups * bands),
        band_total,
        within_band,
        np.zeros(_LOTTERY_TICKETS * groups, np.int64),
        np.zeros(groups),
        np.zeros(_LOTTERY_TICKETS * profiles, np.int64),
        np.zeros(profiles),
        np.empty((changes, 3), np.int64),
        stream,
    )
    _fill_lottery(prior.profiles, block.new_profiles, block.profile_chance)
    order, ends = np.zeros(room, np.int64), np.zeros(profiles, np.int64)
    held, slot = np.zeros(len(kinds.group), np.int64), np.zeros(len(kinds.group), np.int64)
    seen, time = np.zeros(len(kinds.group), np.int64), np.zeros(room + changes, np.int64)
    for b in range(len(persons.sizes)):
        if not plan.lengths[b]:
            continue
        own = persons.kinds[persons.starts[b] : persons.starts[b + 1]]
        block.size[0], block.size[1], block.size[2] = persons.sizes[b], 0, 0
        for person in range(persons.sizes[b]):
            block.persons[person] = own[person]
        _load_cells(fit, plan, b, block)
        _load_urns(kinds, prior, b, block)
        for _ in range(plan.sweeps):
            _sweep(
                kinds,
                block,
                plan.lengths[b],
                int(plan.swaps * plan.lengths[b]),
                len(own),
                order,
                ends,
            )
            for _ in range(plan.redraws):
                redraw(kinds, block, prior.sizes, order[: len(own)])
        if changes:
            time_stays(block, b, own[: persons.sizes[b]], stays, held, slot, seen, time)
        _store_cells(fit, b, block)
        persons.sizes[b] = block.size[0]
        for person in range(block.size[0]):
            own[person] = block.persons[person]
