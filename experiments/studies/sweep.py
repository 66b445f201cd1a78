"""Run a study: every attack on the raw release and on every defense, at every epsilon."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

import attack
from censuslab import CENSUS, InputError, Population, load_tables, read_population
from censuslab.files.atomic import check_output_folder, output_folder
from censuslab.parallel import Progress, run_tasks, worker_count
from experiments.scoring.guarantees import shared_terms
from experiments.studies.example import Example, View, choose_block, describe, points_of
from experiments.studies.results import COLUMNS, Results, file_names, tidy
from experiments.studies.study import Study
from experiments.studies.trials import (
    Outcome,
    Trial,
    attack_of,
    describe_guarantee,
    run_trial,
    settings,
    stage_seed,
)

# The example block shows the release nearest to this epsilon, where the default tables are neither
# lost in noise nor as good as raw.
_EXAMPLE_EPSILON = 20


def sweep(
    study: Study | str | Path | None = None,
    output: str | Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run a study, or the one in a TOML file, or the default one, and write it to `output`.

    Trials run in `jobs` processes, by default one for each core; their number changes no result.
    As with any use of processes, a script must call this under `if __name__ == "__main__":`.
    """
    if not isinstance(study, Study):
        study = Study() if study is None else Study.read(study)
    workers = worker_count(jobs)
    if output is not None:
        check_output_folder(output, names=file_names(study.population.file is None), kind="sweep")
    population = _population(study)
    # A user's persons are confidential, and never drawn.
    block = None if study.population.file else choose_block(population)
    trials = [
        Trial(study, population, setting, number, block if number == 1 else None)
        for setting in settings(study)
        for number in range(1, study.trials + 1)
    ]
    _rehearse(study, trials)

    report = progress or (lambda done, total: None)
    report(0, len(trials))
    if workers > 1 and any(entry.name.lower() in attack.METHODS for entry in study.attacks):
        attack.warm_up()
    outcomes = []
    for outcome in run_tasks(run_trial, trials, workers):
        outcomes.append(outcome)
        report(len(outcomes), len(trials))

    table = tidy([row for outcome in outcomes for row in outcome.rows])
    results = Results(
        study, table, None if block is None else _example(study, population, block, outcomes)
    )
    if output is not None:
        with output_folder(output, kind="sweep") as folder:
            results.write(folder, Path(output))
    return results


def _population(study: Study) -> Population:
    people, schema = study.population, load_tables(study.tables).schema
    if people.file is not None:
        population = read_population(people.file, schema, blocks=people.blocks)
    elif schema != CENSUS:
        raise InputError(
            f"{study.tables} has its own schema, and only census persons can be generated; "
            "name a person file under [population]"
        )
    else:
        from synthdata import generate

        rng = np.random.default_rng(stage_seed(study.seed, "population"))
        population = generate(rng=rng, **people.generator_options)
    if not len(population):
        raise InputError("the population is empty, so there is nobody to reconstruct")
    return population


def _rehearse(study: Study, trials: list[Trial]) -> None:
    """Meet the study's mistakes now, and not after most of its work."""
    for entry in study.attacks:
        attack_of(study, entry)
    first_trials: dict[str, Trial] = {}
    for trial in trials:
        first_trials.setdefault(trial.setting.entry.label, trial)
    guarantees = [
        {"defense": label} | describe_guarantee(trial.release())
        for label, trial in first_trials.items()
    ]
    shared_terms(pd.DataFrame(guarantees, columns=list(COLUMNS)))


def _example(
    study: Study, population: Population, block: int, outcomes: list[Outcome]
) -> Example | None:
    """The first attack's views of the block: from raw tables, and under the first defense."""
    views = [outcome.view for outcome in outcomes if outcome.view is not None]
    if not views:
        return None
    shown = views[:1]
    if defended := [view for view in views[1:] if view.defense == views[1].defense]:
        shown.append(min(defended, key=_distance))
    persons = tuple(describe(population.schema, point) for point in points_of(population, block))
    return Example(persons, study.attacks[0].label, tuple(shown))


def _distance(view: View) -> float:
    return abs(math.log(view.epsilon / _EXAMPLE_EPSILON)) if view.epsilon else math.inf
