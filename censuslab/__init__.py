"""The vocabulary that the generator, the defenses, the attack and the experiments share."""

from censuslab.census.schema import CENSUS
from censuslab.census.tables import census_tables as load_tables
from censuslab.errors import ContradictionError, InputError
from censuslab.geography import Geography
from censuslab.noise import DiscreteGaussian, DiscreteLaplace, Exact, NoiseLaw, Perturbed
from censuslab.population import Population, Records
from censuslab.reconstruction import Attack, Reconstruction, Status
from censuslab.release import MISSING, Defense, Guarantee, Mechanism, Release, tabulate
from censuslab.resolution import Resolution
from censuslab.schema import Attribute, Grouping, Level, Schema
from censuslab.tables import Cell, Table, TableSet, crosstab

__all__ = [
    "CENSUS",
    "MISSING",
    "Attack",
    "Attribute",
    "Cell",
    "ContradictionError",
    "Defense",
    "DiscreteGaussian",
    "DiscreteLaplace",
    "Exact",
    "Geography",
    "Grouping",
    "Guarantee",
    "InputError",
    "Level",
    "Mechanism",
    "NoiseLaw",
    "Perturbed",
    "Population",
    "Reconstruction",
    "Records",
    "Release",
    "Resolution",
    "Schema",
    "Status",
    "Table",
    "TableSet",
    "crosstab",
    "load_tables",
    "tabulate",
]
