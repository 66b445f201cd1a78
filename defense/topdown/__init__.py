"""TopDown, the algorithm that protected the 2020 census."""

from defense.topdown.mechanism import Protected, TopDown

__all__ = ["Protected", "TopDown"]
