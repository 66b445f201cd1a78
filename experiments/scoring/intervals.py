"""Means over trials, with Student's 95% interval.

Persons in a block share their tables and their noise, so a binomial interval on persons would be
far too narrow. Trials are independent. The interval therefore covers the randomness of the noise
and of the attack, on the one population that all trials share.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def over_trials(table: pd.DataFrame, column: str, keys: list[str]) -> pd.DataFrame:
    """For each value of `keys`: its `epsilon`, and the `mean`, `low` and `high` of `column`.

    `table` has one row a trial for each. One trial gives no interval.
    """
    groups = table.groupby(keys, sort=False, dropna=False)
    values = groups[column].agg(["mean", "sem", "count"])
    margin = values["sem"] * stdtrit(np.maximum(values["count"] - 1, 1), 0.975)
    floor = None if column.endswith("_bias") else 0
    ceiling = None if column.endswith(("_error", "_rmse", "_bias")) else 1
    return pd.DataFrame(
        {
            "epsilon": groups["epsilon"].max(),
            "mean": values["mean"],
            "low": (values["mean"] - margin).clip(lower=floor),
            "high": (values["mean"] + margin).clip(upper=ceiling),
        }
    ).reset_index()
