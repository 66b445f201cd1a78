"""Which tables to publish: a built-in set, a list of census tables, or a TOML file."""

import re
from pathlib import Path

from censuslab.census.tables import census_tables
from censuslab.tables import TableSet


def load_tables(spec: str | Path) -> TableSet:
    """The tables of `sf1`, `sf1-block`, `pl94`, a list such as "P8,P12", or a TOML file."""
    if re.fullmatch(r"[\w\s,-]*", str(spec)):
        return census_tables(str(spec))
    from censuslab.files.declarations import read_declarations

    return read_declarations(Path(spec))
