import numpy as np
import pytest

from censuslab import CENSUS, InputError, Resolution, load_tables


def test_the_study_has_34_tables_with_the_published_numbers_of_cells():
    tables = load_tables("sf1")
    sizes = {level: layout.sums.shape for level, layout in tables.layouts.items()}
    assert sizes == {"block": (844, 773), "tract": (3344, 3296)}
    assert (len(tables), len(load_tables("sf1-block"))) == (34, 18)


def test_the_redistricting_tables_are_p8_to_p11_under_other_names():
    ours, theirs = (load_tables(n).layouts["block"].weights for n in ("pl94", "P8,P9,P10,P11"))
    assert load_tables("pl94").names == ("P1", "P2", "P3", "P4")
    assert ours.shape == (288, CENSUS.size) and (ours != theirs).nnz == 0


def test_the_block_tables_resolve_9576_classes_with_the_38_age_bins():
    weights = load_tables("sf1-block").layouts["block"].leaf_weights
    resolution = Resolution.from_weights(CENSUS, weights)
    assert len(resolution) == 9576 and resolution.unseen == ()
    starts = [*range(23), *range(25, 61, 5), 62, 65, 67, 70, 75, 80, 85]
    assert np.unique(resolution.code_range("age")[0]).tolist() == starts
    codes = CENSUS.attribute("age").grouping("binned").codes
    assert [codes.index(group) for group in range(38)] == starts


def test_the_redistricting_tables_do_not_see_sex():
    resolution = Resolution.from_weights(CENSUS, load_tables("pl94").layouts["block"].weights)
    assert (len(resolution), resolution.unseen) == (2 * 63 * 2, ("sex",))


def test_names_are_read_as_people_type_them():
    assert load_tables(" p8, P12a,p8 ").names == ("P8", "P12A")
    assert load_tables("SF1") == load_tables("sf1")


@pytest.mark.parametrize(
    ("names", "message"), [("P8,P99", "unknown table 'P99'"), ("", "no table")]
)
def test_a_wrong_name_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        load_tables(names)
