"""Which releases may share an epsilon axis."""

import pandas as pd

from censuslab import InputError


def off_axis(table: pd.DataFrame) -> pd.Series:
    """The rows of defenses that are swept and guarantee nothing: they need an axis of their own."""
    return table["setting"].notna() & table["epsilon"].isna()


def shared_terms(table: pd.DataFrame) -> tuple[str, float] | None:
    """The neighbour relation and the delta under which every epsilon in the table holds.

    Pure epsilon holds at any delta. Other differences make epsilons incomparable, and are refused.
    """
    promised = table[table["epsilon"].notna()]
    for column, rows in (("neighbours", promised), ("delta", promised[promised["delta"] > 0])):
        kinds = rows.drop_duplicates(column)
        if len(kinds) > 1:
            which = " and ".join(
                f"{row['defense']} has {row[column]}" for _, row in kinds.iterrows()
            )
            raise InputError(
                f"defenses on one epsilon axis must share their {column}, but {which}; "
                "make them equal, or sweep them in separate studies"
            )
    return (promised["neighbours"].iloc[0], promised["delta"].max()) if len(promised) else None
