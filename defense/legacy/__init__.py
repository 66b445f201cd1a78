"""The defenses that came before differential privacy. None has a formal guarantee."""

from defense.legacy.cell_key import CellKey
from defense.legacy.rounding import Round
from defense.legacy.suppression import Suppress
from defense.legacy.swapping import Swap

__all__ = ["CellKey", "Round", "Suppress", "Swap"]
