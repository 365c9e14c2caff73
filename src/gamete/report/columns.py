"""From a result's table to the columns that a report shows, under their headings."""

from collections.abc import Mapping

import pandas as pd

MOMENTS = {"mean": "Mean", "sd": "SD"}
INTERVAL = {"q2.5": "2.5%", "q97.5": "97.5%"}
POSTERIOR = MOMENTS | INTERVAL
POSTERIOR_WITH_MEDIAN = MOMENTS | {"q2.5": "2.5%", "q50": "Median", "q97.5": "97.5%"}


def select_columns(frame: pd.DataFrame, headers: Mapping[str, str]) -> pd.DataFrame:
    """Those of the columns that the frame has, in this order and under these headers."""
    return frame.filter(list(headers)).rename(columns=headers)


def filled_columns(frame: pd.DataFrame, headers: Mapping[str, str]) -> pd.DataFrame:
    """As `select_columns`, without any that is all missing or blank."""
    kept = select_columns(frame, headers)
    return kept.loc[:, (kept.notna() & kept.ne("")).any()]
