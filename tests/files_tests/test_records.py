from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toy import TOY, random_population

from censuslab import (
    CENSUS,
    Attribute,
    Geography,
    InputError,
    Reconstruction,
    Schema,
    population_from_frame,
    read_population,
    read_reconstruction,
    reconstruction_from_frame,
    to_frame,
    write_population,
    write_reconstruction,
)

CLEAN = """block,sex,age,race,ethnicity,household
010730051031000,male,34,white+black,not_hispanic,999
010730051031000,female,0,white,hispanic,999
390599772003104,female,115,other,not_hispanic,1000
"""
BLOCKS = ("010730051031000", "010730051031001", "390599772003104")
EXTENSIONS = pytest.mark.parametrize("extension", ["csv", "parquet"])


def saved(folder, text, name="people.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@EXTENSIONS
@pytest.mark.parametrize("persons", [0, 1, 500])
@pytest.mark.parametrize("schema", [CENSUS, TOY], ids=lambda schema: schema.name)
def test_a_population_comes_back(tmp_path, extension, persons, schema):
    blocks = BLOCKS if schema is CENSUS else ("001", "A01", "A02")
    people = random_population(0, persons, blocks[:2], schema)
    geography = Geography.of(blocks, [True, True, False])
    people = replace(people, geography=geography, household=np.arange(persons) // 3)
    write_population(people, tmp_path / f"people.{extension}")
    for back in (
        read_population(tmp_path / f"people.{extension}", schema),
        population_from_frame(to_frame(people), schema, tmp_path / "people.blocks.csv"),
    ):
        assert back.geography.source == "listed"
        assert back.geography.blocks.tolist() == list(blocks)
        assert back.geography.housing.tolist() == [True, True, False]
        for name in ("block", "point", "household"):
            assert np.array_equal(getattr(back, name), getattr(people, name))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.upper(),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
        "Persons by block, age\n\n" + CLEAN,
        CLEAN.replace("\n0", "\n").replace("3104,", "3104.0,"),
        CLEAN.replace(",34,", ",34.0,").replace(",1000", ",1e+03"),
        CLEAN.replace(",1000", ',"1,000"'),
        CLEAN.replace("white+black", "Black + White").replace("not_h", "Not H"),
    ],
)
def test_a_person_file_as_people_save_it(tmp_path, text):
    people = read_population(saved(tmp_path, text))
    write_population(people, tmp_path / "clean.csv")
    assert (tmp_path / "clean.csv").read_text() == CLEAN
    assert people.codes("age").tolist() == [34, 0, 115]
    assert people.codes("race").tolist() == [6, 0, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("115", "116"), "row 4, column age: '116' .*0 to 115"),
        ("title\n" + CLEAN.replace("\n3", "\n\n \n3").replace("115", ""), "row 7, column age"),
        (CLEAN.replace("other", "green"), "row 4, column race"),
        (CLEAN.replace("390599772003104", "3.906E+14"), "row 4, column block: .*rounded"),
        (CLEAN.replace("390599772003104", "39059977200"), "row 4, column block: .*15 digits"),
        (CLEAN.replace(",1000", ""), "row 4: 5 values"),
        (CLEAN.replace(",999", ',"999', 1), "row 2, column household: a quotation"),
        (CLEAN + '"390599772003104,female,9,other",,,,,\n', "row 5, column block: the value"),
        (CLEAN.replace("age", "years"), "no column age"),
        (CLEAN.replace("household", "Age"), "column age twice"),
        (CLEAN.partition("\n")[2], "no header"),
        ("", "no header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("other", "é").encode("latin-1"), "UTF-8"),
    ],
)
def test_a_mistake_is_named_and_shows_no_record(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read_population(saved(tmp_path, text))
    assert "female" not in str(caught.value)
    assert caught.value.__cause__ is None


def test_files_that_cannot_be_read_or_written(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_population(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a Parquet file"):
        read_population(saved(tmp_path, CLEAN, "people.parquet"))
    with pytest.raises(InputError, match=r"must end in \.csv or \.parquet"):
        write_population(random_population(0), tmp_path / "people.txt")


@pytest.mark.parametrize("labels", [("a", "a", "", "NA"), ("7", "7", "", "")])
def test_persons_without_a_household_live_alone(tmp_path, labels):
    rows = "".join(f"A01,owner,1,east,{label}\n" for label in labels)
    path = saved(tmp_path, "block,tenure,rooms,language,household\n" + rows)
    household = read_population(path, TOY).household
    assert household[0] == household[1]
    assert len(set(household)) == 3


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ("block\n010730051031000\n", "row 4, column block: the block is not in"),
        ("block,housing\n010730051031000,1\n390599772003104,0\n", "row 4, .*no housing"),
        ("block\n010730051031000\n10730051031000\n", "twice: in row 2 and row 3"),
    ],
)
def test_a_block_list_that_does_not_fit(tmp_path, listing, message):
    saved(tmp_path, listing, "people.blocks.csv")
    with pytest.raises(InputError, match=message):
        read_population(saved(tmp_path, CLEAN))


@pytest.mark.parametrize(("blocks", "source"), [(None, "records"), ("occupied", "occupied")])
def test_inhabited_blocks_never_become_a_public_list(tmp_path, blocks, source):
    people = read_population(saved(tmp_path, CLEAN), blocks=blocks)
    assert people.geography.source == source
    write_population(random_population(0, 5, BLOCKS, CENSUS), tmp_path / "copy.csv")
    write_population(people, tmp_path / "copy.csv")
    assert read_population(tmp_path / "copy.csv").geography.source == "records"


def test_two_person_files_share_a_block_list_only_if_it_fits_both(tmp_path):
    listing = "Block\n" + "\n".join(BLOCKS)
    saved(tmp_path, listing, "people.blocks.csv")
    write_population(read_population(saved(tmp_path, CLEAN)), tmp_path / "people.parquet")
    assert (tmp_path / "people.blocks.csv").read_text() == listing
    with pytest.raises(InputError, match="share the block list"):
        write_population(random_population(0), tmp_path / "people.parquet")


def test_a_foreign_block_list_stops_the_person_file_too(tmp_path):
    saved(tmp_path, "mine", "people.blocks.csv")
    with pytest.raises(InputError, match=r"people\.blocks\.csv exists"):
        write_population(random_population(0), tmp_path / "people.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["people.blocks.csv"]


@EXTENSIONS
@pytest.mark.parametrize("blocks", [BLOCKS, ("01073005103", "39059977200")])
def test_a_reconstruction_comes_back(tmp_path, extension, blocks):
    people = random_population(1, 50, blocks, CENSUS)
    age, rng = people.codes("age"), np.random.default_rng(0)
    found = Reconstruction(
        CENSUS,
        people.geography,
        people.block,
        people.point,
        unseen=("sex",),
        ranges={"age": (age // 2, age)},
        confidence=rng.random(50),
        certain=rng.random(50) < 0.5,
    )
    path = tmp_path / f"records.{extension}"
    write_reconstruction(found, path)
    frame = pd.read_csv(path) if extension == "csv" else pd.read_parquet(path)
    assert list(frame) == ["block", *CENSUS.names, "age_min", "age_max", "confidence", "certain"]
    assert frame["sex"].isna().all()
    assert frame["age"].tolist() == age.tolist()
    assert reconstruction_from_frame(frame).unseen == ("sex",)
    for back in (read_reconstruction(path), reconstruction_from_frame(to_frame(found))):
        assert (back.unseen, back.block_unique) == (("sex",), None)
        assert back.geography.blocks.tolist() == list(blocks)
        pd.testing.assert_frame_equal(to_frame(back), to_frame(found), check_exact=True)
        assert np.array_equal(back.ranges["age"], found.ranges["age"])


def test_a_reconstruction_does_not_replace_the_true_persons(tmp_path):
    people = random_population(0)
    write_population(people, tmp_path / "people.csv")
    found = Reconstruction(TOY, people.geography, people.block, people.point)
    with pytest.raises(InputError, match="is an earlier person file"):
        write_reconstruction(found, tmp_path / "people.csv")


def test_a_frame_of_any_usual_types(tmp_path):
    people = read_population(saved(tmp_path, CLEAN))
    frame = pd.read_csv(tmp_path / "people.csv").astype({"block": float, "race": "category"})
    frame["age"] = pd.Series([34, "0", 115.0], dtype=object)
    frame["notes"] = [object(), [1], None]
    assert to_frame(population_from_frame(frame)).equals(to_frame(people))
    with pytest.raises(InputError, match="rounded"):
        population_from_frame(frame.astype({"block": "float32"}))


def labelled(*labels):
    schema = Schema("own", (Attribute("kind", labels),), TOY.levels)
    return random_population(0, 60, schema=schema)


def test_odd_labels_come_back(tmp_path):
    people = labelled('a, "b"', "Māori", "NA", "na", "-3", "007", "7", "x;y")
    write_population(people, tmp_path / "people.csv")
    back = read_population(tmp_path / "people.csv", people.schema)
    assert np.array_equal(back.point, people.point)


def test_a_formula_is_not_written(tmp_path):
    with pytest.raises(InputError, match="formula"):
        write_population(labelled("a", "=1+1"), tmp_path / "people.csv")


@pytest.mark.parametrize("name", ["records.csv", "records.parquet"])
def test_a_confidence_may_be_unknown_for_some_records(tmp_path, name):
    people, confidence = random_population(0, 3), np.array([0.5, np.nan, 1])
    records = Reconstruction(
        TOY, people.geography, people.block, people.point, confidence=confidence
    )
    write_reconstruction(records, tmp_path / name)
    found = read_reconstruction(tmp_path / name, TOY).confidence
    assert np.array_equal(found, confidence, equal_nan=True)
