"""Controlled rounding: the nearest table of whole counts that has given row and column sums.

It is a minimum-cost flow, with the cost (n - x)^2 for making n of x. Each row is first rounded on
its own. Persons then move from columns with too many to columns with too few, along shortest paths,
which keeps the table the cheapest for its sums. Costs are defined for every n >= 0, so there is an
answer even where the fit has not quite met the sums.
"""

import numpy as np

from defense.topdown.compiled import kernel


def apportion(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Round each row to its total, which must be near its sum, by largest remainders."""
    whole = np.floor(values).astype(np.int64)
    ranks = np.argsort(np.argsort(whole - values, axis=1), axis=1)
    return whole + (ranks < (totals - whole.sum(axis=1))[:, None])


def round_table(
    values: np.ndarray, totals: np.ndarray, starts: np.ndarray, held: np.ndarray
) -> np.ndarray:
    """Whole counts whose rows sum to `totals`, as those of `values` do.

    The rows `starts[g]` to `starts[g + 1] - 1` sum to `held[g]` in each column.
    """
    counts = apportion(values, totals)
    surplus = np.add.reduceat(counts, starts[:-1]) - held
    _balance(values, counts, starts, surplus)
    return counts


@kernel
def _balance(
    values: np.ndarray, counts: np.ndarray, starts: np.ndarray, surplus: np.ndarray
) -> None:
    """Move persons within rows until no group of rows has a surplus in any column.

    A group's nodes are the columns and then its rows. Its `price` keeps every edge's cost from
    being negative, so that Dijkstra's method applies.
    """
    width = values.shape[1]
    size = width + len(values)
    price, distance = np.empty(size), np.empty(size)
    source, settled = np.empty(size, np.int64), np.empty(size, np.int64)
    for group in range(len(surplus)):
        rows = slice(starts[group], starts[group + 1])
        wanted, whole = values[rows], counts[rows]
        for node in range(width):
            price[node] = 0.0
        for i in range(len(whole)):
            price[width + i] = -np.inf
            for k in range(width):
                price[width + i] = max(price[width + i], 2 * (wanted[i, k] - whole[i, k]) - 1)
        for start in range(width):
            while surplus[group, start] > 0:
                end = _search(
                    wanted, whole, surplus[group], start, price, distance, source, settled
                )
                for node in range(width + len(whole)):
                    price[node] += min(distance[node], distance[end])
                surplus[group, start] -= 1
                surplus[group, end] += 1
                while end != start:
                    row = source[end]
                    whole[row - width, end] += 1
                    end = source[row]
                    whole[row - width, end] -= 1


@kernel
def _search(
    values: np.ndarray,
    counts: np.ndarray,
    surplus: np.ndarray,
    node: int,
    price: np.ndarray,
    distance: np.ndarray,
    source: np.ndarray,
    settled: np.ndarray,
) -> int:
    """The column that lacks a person and is nearest to `node`. `source` holds the way back."""
    width = values.shape[1]
    nodes = width + len(values)
    for other in range(nodes):
        distance[other], settled[other] = np.inf, 0
    distance[node] = 0.0
    while node >= width or surplus[node] >= 0:
        settled[node] = 1
        reach = distance[node] + price[node]
        # Along an edge from a column to a row a person leaves their cell; the other way one enters.
        first, stop, change = (width, nodes, -1) if node < width else (0, width, 1)
        for other in range(first, stop):
            i, k = max(node, other) - width, min(node, other)
            cost = reach + 2 * change * (counts[i, k] - values[i, k]) + 1 - price[other]
            if counts[i, k] + change >= 0 and cost < distance[other] and not settled[other]:
                distance[other], source[other] = cost, node
        nearest = np.inf
        for other in range(nodes):
            if distance[other] < nearest and not settled[other]:
                node, nearest = other, distance[other]
    return node
