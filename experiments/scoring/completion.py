"""Guess what the tables leave open, so that attacks on different tables can be scored alike.

Leaving an undisclosed attribute out would make fewer tables look more revealing, and leaving it
empty would make them look safe. Instead, a block's records of one class are spread over that class
by the baseline's rule. The shares are the region's for each attribute, multiplied: the joint shares
of a small region would give its rare persons away without any table.
"""

from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import sparse

from censuslab import Reconstruction, Records, Resolution
from experiments.scoring.baseline import best_guess


def completed(
    records: Reconstruction, truth: Records, known: Resolution, scored: Resolution
) -> Reconstruction:
    """The records in the same `known` classes, and there in the `scored` classes that promise the
    most matches."""
    margins = (np.bincount(truth.codes(a.name), minlength=a.size) for a in truth.schema.attributes)
    weights = reduce(np.multiply.outer, (margin.astype(float) for margin in margins)).ravel()
    both = Resolution.from_labels(
        truth.schema, known.class_of.astype(np.int64) * len(scored) + scored.class_of
    )
    # Row c holds the weights of the parts into which `scored` cuts the known class c.
    cells = known.class_of[both.first_points], np.arange(len(both))
    menus = sparse.csr_array((np.bincount(both.class_of, weights), cells))
    is_cut = np.diff(menus.indptr) > 1
    menus.eliminate_zeros()

    kind, point = known.class_of[records.point], records.point.copy()
    keys = records.block.astype(np.int64) * len(known) + kind
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    # Groups of one class and one size get the same guess, so they are put side by side.
    order = np.lexsort([group, sizes[group], kind])
    order = order[(is_cut & (np.diff(menus.indptr) > 0))[kind[order]]]
    changes = (np.diff(kind[order]) != 0) | (np.diff(sizes[group[order]]) != 0)
    for members in np.split(order, np.flatnonzero(changes) + 1) if len(order) else ():
        size, menu = sizes[group[members[0]]], slice(*menus.indptr[kind[members[0]] :][:2])
        common = np.argsort(-menus.data[menu], kind="stable")
        copies = best_guess(size, menus.data[menu][common] / menus.data[menu].sum())
        guess = np.repeat(both.first_points[menus.indices[menu][common[: len(copies)]]], copies)
        point[members] = np.tile(guess, len(members) // size)
    return replace(records, point=point, unseen=())
