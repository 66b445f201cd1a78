"""The experiments' figures. Each function returns a Figure, and none touches pyplot's state."""

from experiments.figures.ablation import tables_added, tables_left_out
from experiments.figures.block import example_block
from experiments.figures.comparison import comparison
from experiments.figures.confidence import reliability_diagram, top_k
from experiments.figures.curves import by_parameter, match_rate, match_rate_by_size, table_error
from experiments.figures.frontier import frontier, frontier_measures
from experiments.figures.style import save

__all__ = [
    "by_parameter",
    "comparison",
    "example_block",
    "frontier",
    "frontier_measures",
    "match_rate",
    "match_rate_by_size",
    "reliability_diagram",
    "save",
    "table_error",
    "tables_added",
    "tables_left_out",
    "top_k",
]
