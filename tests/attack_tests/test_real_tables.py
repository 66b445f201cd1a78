"""Published tables, read a second time with pandas, against the tables of their reconstruction."""

import pandas as pd
import pytest

from attack import METHODS, reconstruct
from censuslab import Status, load_tables, read_release, tabulate


def compared_cells(records, level, published):
    """Check each census cell of the frame, whose index is the GEOID, and say how many there are."""
    release = tabulate(records, load_tables(",".join([*load_tables("sf1").names, "P5"])))
    ours = pd.DataFrame(
        release.counts[level], release.areas(level).ids, release.tables.layouts[level].names
    )
    cells = published.columns.intersection(ours.columns)
    assert sorted(published.index) == list(ours.index)
    assert (ours.loc[published.index, cells] == published[cells].astype(int)).all(axis=None)
    return len(cells)


@pytest.mark.parametrize("method", METHODS)
def test_guernsey_county(reference_data, method):
    folder = reference_data / "guernsey_sf1_2010"
    records = reconstruct(read_release(folder), 1, method=method)
    assert len(records) == 40_087
    assert len(records.status) == 3769 and records.status.max() <= Status.FEASIBLE
    assert (records.block_sizes() > 0).sum() == 2185
    widths = {"STATE": 2, "COUNTY": 3, "TRACT": 6, "BLOCK": 4}
    frames = []
    for path in folder.glob("*.csv"):
        frame = pd.read_csv(path, dtype=str)
        parts = pd.DataFrame({name: frame[name].str.zfill(width) for name, width in widths.items()})
        frames.append(frame.set_index(parts.sum(axis=1)).filter(regex=r"^P\d"))
    # P1, P5, P8, P9 and P12A to P12G. The files write P0050001 for P005001.
    published = pd.concat(frames, axis=1)
    published.columns = published.columns.str.replace(r"^(P\d{3})0", r"\1", regex=True)
    assert compared_cells(records, "block", published) == 1 + 17 + 71 + 73 + 7 * 49


@pytest.mark.parametrize("method", METHODS)
def test_fourteen_tracts_with_all_tables(reference_data, method):
    folder = reference_data / "all_tables_14_tracts"
    records = reconstruct(read_release(folder), 1, method=method)
    assert len(records) == 32_300
    assert len(records.status) == 4558 and records.status.max() <= Status.FEASIBLE
    for level in ("block", "tract"):
        published = pd.read_csv(folder / f"{level}.csv", dtype={"GEOID": str}).set_index("GEOID")
        assert compared_cells(records, level, published) == published.shape[1]
