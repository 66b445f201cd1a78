import numpy as np
import pandas as pd
import pytest
from toy import random_population

from censuslab import (
    CENSUS,
    MISSING,
    InputError,
    load_tables,
    read_release,
    read_tables,
    release_frame,
    tabulate,
    write_release,
)

A, B, C = "010730051031000", "010730051031001", "390599772003104"


@pytest.fixture
def read(tmp_path):
    def read(*texts, product=None):
        for name, text in zip("abc", texts, strict=False):
            (tmp_path / f"{name}.csv").write_text(text)
        return read_tables(tmp_path, product)

    return read


def published(release):
    return {
        (area, cell): int(count)
        for level, layout in release.tables.layouts.items()
        for area, row in zip(release.areas(level).ids, release.counts[level], strict=True)
        for cell, count in zip(layout.names, row, strict=True)
        if count != MISSING
    }


@pytest.mark.parametrize("seed", range(3))
def test_tables_cut_into_overlapping_files_come_together(read, seed):
    rng = np.random.default_rng(seed)
    release = tabulate(random_population(seed, 99, (A, B, C), CENSUS), load_tables("P1,P12,PCT12"))
    blocks = release_frame(release).set_index("GEOID")
    first = blocks.mask(rng.random(blocks.shape) < 0.5)
    second = blocks.mask(first.notna() & (rng.random(blocks.shape) < 0.5))
    texts = [frame.sample(frac=1, random_state=seed).to_csv() for frame in (first, second)]
    reading = read(*texts, release_frame(release, "tract").to_csv(index=False))
    assert reading.release.tables == release.tables
    assert reading.release.exact
    assert published(reading.release) == published(release)
    assert reading.notes() == []


@pytest.mark.parametrize(
    "text",
    [
        f"GEOID,P012003\n{A},1200\n{C},0\n",
        f"Table P012003\n\ngeoid10;p0120003\n{A[1:]};1 200\n;\n{C}.0;0,0\n",
        f'GEOID,P012003\n{A},"1,200"\n{C},0.0\n',
        f"GEOID,P012003\n{A},1.2e+03\n{C},0\n",
        "STATE,COUNTY,TRACT,BLOCK,P0120003\n1,73.0,5103,1000,1200\n39,059,977200,3104,0\n",
    ],
)
def test_spellings_of_one_table(read, text):
    release = read(text).release
    assert release.tables.names == ("P12",)
    assert published(release) == {(A, "P012003"): 1200, (C, "P012003"): 0}


@pytest.mark.parametrize("mark", ["", "(X)", "NA", "-", "*", "-666666666", "-999", "999999999"])
def test_marks_are_not_counts(read, mark):
    reading = read(f"GEOID,P001001,P012003\n{A},{mark},{mark}\n{B},5,{mark}\n")
    assert published(reading.release) == {(B, "P001001"): 5}
    assert reading.release.tables.names == ("P1",)
    assert reading.unused_columns == ("P012003",)


@pytest.mark.parametrize(
    "text",
    [
        f"GEOID,P001001\n01073,9\n{A[:11]},9\n{A[:12]},9\n{A},9\n",
        f"GEOID,P001001\n1073,9\n{A[1:11]},9\n{A[1:12]},9\n{A[1:]},9\n",
        f"SUMLEV,GEOID,P001001\n160,0107000,9\n80,{A[:11]},4\n80,{A[:11]},5\n101,{A},9\n",
        f"GEOCOMP,GEOID,P001001\n00,{A},9\n01,{A},4\n",
        "STATE,COUNTY,TRACT,BLOCK,P001001\n1,73,,,9\n1,73,5103,0,9\n1,73,5103,1000,9\n",
    ],
)
def test_rows_at_other_levels_are_reported_and_not_added(read, text):
    reading = read(text)
    assert published(reading.release) == {(A, "P001001"): 9}
    assert reading.left_out


def test_tract_tables_alone(read, tmp_path):
    release = read(f"GEOID,P012001,PCT0120003\n{A[1:11]},7,2\n").release
    assert release.geography.blocks.tolist() == [A[:11]]
    assert published(release) == {(A[:11], "P012001"): 7, (A[:11], "PCT012003"): 2}
    write_release(release, tmp_path / "release")
    assert published(read_release(tmp_path / "release")) == published(release)


def test_what_is_left_out_is_told(read):
    reading = read(
        f"NAME,GEOID,P001001,P0430001,P0430002,P0430003,PCT012001\nx,{A},1,0,0,0,0\n",
        f"GEOID,PCT012A001\n{C[:11]},3\n",
        "notes\n",
    )
    assert reading.release.tables.names == ("P1",)
    notes = "\n".join(reading.notes())
    assert "not used: NAME, P0430001 to P0430003, PCT012001, PCT012A001" in notes
    for fact in (C[:11], "PCT12 in the block rows", "c.csv"):
        assert fact in notes


@pytest.mark.parametrize(
    ("texts", "product", "title"),
    [
        ([f"GEOID,P0030001,P0030071\n{A},1,0"], None, "Race, 18 and over"),
        ([f"GEOID,FILEID,P0030001\n{A},PLST,1"], None, "Race, 18 and over"),
        ([f"GEOID,P0030001\n{A},1"], "pl94", "Race, 18 and over"),
        ([f"GEOID,P0030001\n{A},1"], "sf1", "Race"),
        ([f"GEOID,P0030001,P0120001\n{A},1,1"], None, "Race"),
        ([f"GEOID,P0010002,P0050001\n{A},1,0"], None, "Race"),
        (
            [f"GEOID,P004001,P004002,P004003\n{A},1,1,0", f"GEOID,P012001\n{A},1"],
            None,
            "Hispanic origin",
        ),
    ],
)
def test_the_product_is_told_by_evidence(read, texts, product, title):
    assert read(*texts, product=product).release.tables.tables[0].title == title


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([f"GEOID,P0040001,P0040002,P0040003\n{A},1,1,0"], "or from the redistricting"),
        ([f"GEOID,P0030001\n{A},1", f"GEOID,P0120001\n{A},1"], "or from the redistricting"),
        ([f"GEOID,P0010002\n{A},1", f"GEOID,P0120001\n{A},1"], "one product"),
        ([f"GEOID,FILEID,P0030071\n{A},uSF1,1"], "FILEID uSF1"),
        ([f"GEOID,P001001\n{A},1\n{A[1:]},1"], f"block {A} twice: in row 2 and row 3"),
        (
            [f"GEOID,P001001\n{A},1", f"GEOID,P0010001\n{A},2"],
            rf"P001001 of block {A}: 1 in .*a\.csv, 2 in .*b\.csv",
        ),
        ([f"GEOID,P001001,P0010001\n{A},1,2"], "two columns"),
        (["GEOID,P001001\n3.906E+14,1"], r"'3\.906E\+14' .*rounded"),
        ([f"GEOID,P001001\n{A},-2"], "row 2, column P001001: '-2' is negative"),
        ([f"GEOID,P001001\n{A},2.5"], "not a whole number"),
        ([f"GEOID,P001001\n{A},1.23E+05"], "rounded"),
        ([f"GEOID;P001001\n{A};1.000"], "thousands separator"),
        ([f"GEOID;P001001\n{A};1,000"], "thousands separator"),
        ([f"GEOID,P001001\n{A},3000000000"], "limit"),
        (["STATE,TRACT,BLOCK,P001001\n1,5103,1000,1"], "no column COUNTY"),
        (["STATE,COUNTY,TRACT,P001001\n1,73,51.00,1"], "tract's name"),
        (["ID,P001001\n1,1"], "needs a column GEOID"),
        (["GEOID,P001001\n"], "found no count"),
        ([], "found no count"),
    ],
)
def test_doubtful_tables_are_refused(read, texts, message):
    with pytest.raises(InputError, match=message):
        read(*texts)


def test_guernsey_county(reference_data):
    folder = reference_data / "guernsey_sf1_2010"
    reading = read_tables(folder)
    frame = release_frame(reading.release).set_index("GEOID")
    assert (len(frame), frame["P001001"].sum()) == (3769, 40_087)
    assert not frame.isna().any(axis=None)
    assert "P0430001 to P0430063" in reading.notes()[0]
    white = pd.read_csv(folder / "guernsey_P12A.csv", dtype={"GEOID10": str}).set_index("GEOID10")
    white = white.filter(like="P012A")
    assert np.array_equal(frame.loc[white.index, white.columns].to_numpy(int), white)


def test_fourteen_tracts(reference_data):
    reading = read_tables(reference_data / "all_tables_14_tracts")
    assert reading.release.tables == load_tables("sf1")
    assert reading.notes() == []
    for level, counts in reading.release.counts.items():
        path = reference_data / "all_tables_14_tracts" / f"{level}.csv"
        frame = pd.read_csv(path, index_col="GEOID").sort_index()
        assert np.array_equal(counts, frame[list(reading.release.tables.layouts[level].names)])
