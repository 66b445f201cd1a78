"""`censuslab sweep` and `censuslab run`: whole experiments."""

import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from experiments.cli.terminal import Jobs, Json, columns, given, percent, progress_bar, report

if TYPE_CHECKING:
    import pandas as pd

    from experiments import Results

# Each is a module of this package, with a function run(output, jobs, progress).
EXPERIMENTS = {
    "accuracy_vs_epsilon": "Both attacks on raw, Laplace and Gaussian block tables.",
}

Output = Annotated[Path, Option("--output", "-o", help="The folder for results and figures.")]


def sweep(
    study: Annotated[
        Path | None, Argument(help="A TOML file that changes the default study.")
    ] = None,
    output: Output = Path("results"),
    seed: Annotated[int | None, Option(help="Replaces the study's seed.")] = None,
    trials: Annotated[int | None, Option(help="Replaces the study's number of trials.")] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Attack raw and noisy releases over a range of epsilon, and plot the match rates."""
    import experiments
    from experiments import Study

    written = Study() if study is None else Study.read(study)
    chosen = Study(**written.model_dump(exclude_none=True) | given(seed=seed, trials=trials))
    with progress_bar("Trials") as progress:
        results = experiments.sweep(chosen, output, jobs, progress)
    show(results, output, as_json)


def run(
    name: Annotated[str | None, Argument(help="The experiment. Without it, list them.")] = None,
    output: Output = Path("results"),
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """List the ready-made experiments, or run one."""
    from censuslab import InputError

    if name is None:
        lines = [f"{known}  {about}" for known, about in EXPERIMENTS.items()]
        report(as_json, {"experiments": EXPERIMENTS}, lines)
        return
    module = name.lower().replace("-", "_")
    if module not in EXPERIMENTS:
        raise InputError(f"unknown experiment '{name}'; choose from {', '.join(EXPERIMENTS)}")
    with progress_bar("Trials") as progress:
        results = import_module(f"experiments.{module}").run(output, jobs, progress)
    show(results, output, as_json)


def show(results: "Results", output: Path, as_json: bool = False) -> None:
    """Print a sweep's short table, and where its files are."""
    from experiments.studies.results import file_names

    summary, first, trials = results.summary(), results.table.iloc[0], results.study.trials
    files = file_names(results.example is not None)
    figures = [name.removesuffix(".png") for name in files if name.endswith(".png")]
    lines = [
        f"Match rate ({first['resolution']}) of {first['persons']:,} persons, "
        f"mean of {trials} {'trial' if trials == 1 else 'trials'}:",
        "",
        *columns(_rows(summary)),
        "",
        f"Baseline, from {first['level']} sizes and the region's distribution alone: "
        f"{percent(first['baseline'])}.",
        f"Wrote results.csv and study.toml to {output}, and in PNG and PDF:",
        f"  {', '.join(figures)}",
    ]
    facts = {
        "summary": json.loads(summary.to_json(orient="records")),
        "output": output,
        "files": files,
    }
    report(as_json, facts, lines, results.warnings())


def _rows(summary: "pd.DataFrame") -> list[list[str]]:
    rows = [["release", "epsilon", "cell error", *summary["attack"].unique()]]
    for _, attacks in summary.groupby(["defense", "budget"], sort=False, dropna=False):
        first = attacks.iloc[0].dropna()
        name = first["defense"]
        if "budget" in first and "epsilon" not in first:
            name += f" (budget {first['budget']:g})"
        epsilon = f"{first['epsilon']:.4g}" if "epsilon" in first else "-"
        error = f"{first['cell_error']:.3f}" if "cell_error" in first else "-"
        rows.append([name, epsilon, error, *map(percent, attacks["match_rate"])])
    return rows
