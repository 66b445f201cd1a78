"""Give each link's details to its persons, for the most expected matches.

Nothing tells which of a link's N persons have which details, so a class with n of them holds a
hypergeometric number of a detail that y have. The j-th record with that detail matches with the
probability that this number reaches j. The best choice is a transportation problem with concave
gains.
"""

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from attack.arrays import ranks_within, tail_sums
from attack.search.branch import search_parts
from attack.search.costs import Costs
from attack.search.parts import Parts

_EFFORT = 1000


def best_details(
    sizes: np.ndarray,
    link: np.ndarray,
    menus: np.ndarray,
    dealt: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Improve on `dealt`, the option of each record, for runs of `sizes` records of one `link`.

    Link l has the options `menus[l]` to `menus[l + 1] - 1`. Each is used as often as before.
    """
    stock, choices = np.bincount(dealt, minlength=menus[-1]), np.diff(menus)[link]
    run, rank = np.repeat(np.arange(len(sizes)), choices), ranks_within(choices)
    option = menus[link][run] + rank
    first_of_run = np.repeat(np.cumsum(choices) - choices - menus[link], sizes)
    counts = np.bincount(first_of_run + dealt, minlength=len(run))
    rows, columns = np.append(run, len(sizes) + option), np.tile(np.arange(len(run)), 2)
    matrix = sparse.csr_array(
        (np.ones(len(rows), np.int64), (rows, columns)), (len(sizes) + len(stock), len(run))
    )
    parts = Parts.of(matrix, matrix @ counts, np.minimum(sizes[run], stock[option]))

    free, span = parts.variables, parts.packed.span
    total = np.repeat(np.bincount(link, sizes)[link[run[free]]], span)
    drawn, marked = np.repeat(sizes[run[free]], span), np.repeat(stock[option[free]], span)
    count = np.repeat(parts.lower[free], span) + ranks_within(span) + 1
    mass = np.exp(
        _log_choose(marked, count)
        + _log_choose(total - marked, drawn - count)
        - _log_choose(total, drawn)
    )
    starts = np.append(0, np.cumsum(span))
    gains = tail_sums(mass, span)
    # Any constant may be taken off. This one starts the search near a solution.
    slopes = np.repeat(0.3 + 1e-6 * rng.random(len(free)), span) - gains
    values = parts.within(counts)
    search_parts(
        parts.packed, Costs(starts, np.zeros(len(free), np.int64), slopes), np.inf, _EFFORT, values
    )
    return np.repeat(option, parts.whole(values))


def _log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
