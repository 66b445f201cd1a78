"""The sweep's figures. Each function returns a Figure, and none touches pyplot's state."""

from experiments.figures.block import example_block
from experiments.figures.curves import match_rate, match_rate_by_size, table_error
from experiments.figures.style import save

__all__ = ["example_block", "match_rate", "match_rate_by_size", "save", "table_error"]
