"""LP files are read and solved by HiGHS's own reader, and the answers are read back as records."""

import csv

import numpy as np
import pytest
from random_tables import misfit, random_case, reproduces, withhold
from toy import ALL_TABLES, STREET_TABLES, random_population

from attack import export_programs, reconstruct
from censuslab import Geography, Records, tabulate
from defense import Gaussian, Laplace, publish

highs = pytest.importorskip("scipy.optimize._highspy._core")


def solve_files(release, folder):
    """The records that solve the exported programs, and the sum of their objectives."""
    written, schema = export_programs(release, folder), release.schema
    paths = sorted(folder.glob("*.lp"))
    assert written == len(paths)
    with (folder / "classes.csv").open(newline="") as file:
        classes = {
            row["point"]: schema.points(
                [a.categories.index(row[a.name]) for a in schema.attributes]
            )
            for row in csv.DictReader(file)
        }
    blocks = release.areas(next(iter(release.tables.layouts))).ids
    persons, objective = [], 0
    for path in paths:
        solver = highs._Highs()
        solver.setOptionValue("output_flag", False)
        solver.readModel(str(path))
        solver.run()
        assert solver.getModelStatus() == highs.HighsModelStatus.kOptimal
        objective += solver.getInfo().objective_function_value
        first = np.searchsorted(blocks, path.stem)
        for name, value in zip(
            solver.getLp().col_names_, solver.getSolution().col_value, strict=True
        ):
            if name.startswith("x_"):
                _, block, point = name.split("_")
                persons += [(first + int(block), classes[point])] * round(value)
    block, point = np.array(persons, int).reshape(-1, 2).T
    return Records(schema, Geography.of(blocks), block, point), objective


@pytest.mark.parametrize("seed", range(12))
def test_solutions_of_exact_programs_reproduce_the_finest_tables(tmp_path, seed):
    release = withhold(tabulate(*random_case(seed)), seed, 0.3 * (seed % 2))
    records, _ = solve_files(release, tmp_path)
    finest = next(iter(release.tables.layouts.values()))
    assert reproduces(records, release.select([table.name for table in finest.tables]))


@pytest.mark.parametrize("tables", [STREET_TABLES, ALL_TABLES])
@pytest.mark.parametrize("defense", [Laplace(scale=1), Gaussian(sigma=1, clip=True)])
def test_noisy_programs_have_the_attacks_optimum(tmp_path, tables, defense):
    release = publish(random_population(1, 40), tables, defense, 1)
    records, objective = solve_files(release, tmp_path)
    least = misfit(reconstruct(release, 1, method="ilp", solver="highs"), release)
    negative = sum(np.maximum(-release.leaves(level), 0).sum() for level in release.counts)
    assert misfit(records, release) == pytest.approx(least)
    assert objective + negative == pytest.approx(least)


def test_an_area_without_persons_gets_no_file(tmp_path):
    people = random_population(1, 1)
    assert export_programs(tabulate(people, STREET_TABLES), tmp_path) == 1
    assert [path.stem for path in tmp_path.glob("*.lp")] == [
        people.geography.blocks[people.block[0]]
    ]
