"""Warnings for an attack that did not finish, and so makes its tables look safer than they are."""

from collections.abc import Mapping

_MEANINGS = {
    "timed_out": "timed out, so the result understates the risk. Raise the time limit",
    "infeasible": "had no records that fit, so the result may understate the risk",
}


def unfinished(status_counts: Mapping[str, int]) -> list[str]:
    return [
        f"{count:,} {'block' if count == 1 else 'blocks'} {meaning}."
        for status, meaning in _MEANINGS.items()
        if (count := status_counts.get(status))
    ]
