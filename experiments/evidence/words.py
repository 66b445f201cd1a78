"""Short names for sets of categories."""

import numpy as np

from censuslab import Attribute

_MOST_LISTED = 3


def name_codes(attribute: Attribute, codes: np.ndarray) -> str:
    """A name for these categories, whose codes are distinct and ascending."""
    labels = [attribute.categories[code].replace("_", " ") for code in codes]
    if len(codes) <= 1:
        return labels[0] if labels else "none"
    if len(codes) == attribute.size:
        return "any"
    if attribute.ordered and codes[-1] - codes[0] == len(codes) - 1:
        plain = (labels[0] + labels[-1]).isdecimal()
        return f"{labels[0]}{'-' if plain else ' to '}{labels[-1]}"
    for grouping in attribute.groupings:
        group = grouping.codes[codes[0]]
        if np.array_equal(np.flatnonzero(np.array(grouping.codes) == group), codes):
            return grouping.labels[group].replace("_", " ")
    if len(codes) <= _MOST_LISTED:
        return " or ".join(labels)
    return f"{labels[0]} or {len(codes) - 1} others"
