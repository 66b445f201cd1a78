"""Synthetic populations that resemble the United States of 2010."""

from synthdata.generator import generate
from synthdata.options import MAX_PERSONS, PRESETS, Preset

__all__ = ["MAX_PERSONS", "PRESETS", "Preset", "generate"]
