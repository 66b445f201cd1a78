"""Which tables to publish: a built-in set, a list of census tables, or a TOML file."""

from pathlib import Path

from censuslab.census.tables import census_tables
from censuslab.tables import TableSet


def load_tables(spec: str | Path) -> TableSet:
    """The tables of `sf1`, `sf1-block`, `pl94`, a list such as "P8,P12", or a TOML file."""
    if isinstance(spec, str) and not Path(spec).suffix and Path(spec).name == spec:
        return census_tables(spec)
    from censuslab.files.declarations import read_declarations

    return read_declarations(Path(spec))
