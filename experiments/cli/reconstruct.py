"""`censuslab reconstruct`: person records from published tables."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from experiments.cli.terminal import Jobs, Json, Product, progress_bar, report


def reconstruct(
    sources: Annotated[
        list[Path], Argument(help="A release folder, or wide CSV tables, or a folder of those.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The records, .csv or .parquet.")] = Path(
        "records.csv"
    ),
    method: Annotated[str, Option(help="bayes, ilp, file.py:name or module:name.")] = "bayes",
    solver: Annotated[str, Option(help="auto, highs, cbc or another that PuLP finds.")] = "auto",
    time_limit: Annotated[float, Option(help="Seconds for each call of a solver.")] = 60.0,
    product: Product = None,
    export: Annotated[
        Path | None, Option(help="Also write the integer programs, as LP files, to this folder.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the attack's own random choices.")] = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Reconstruct person records from published tables."""
    import numpy as np

    import attack
    from censuslab import read_tables, write_reconstruction
    from censuslab.files.atomic import check_output_folder, output_folder
    from censuslab.files.records import check_records_output
    from experiments.plugins import make_attack
    from experiments.scoring.caveats import unfinished

    check_records_output(output, sources, "reconstruction")
    if export is not None:
        check_output_folder(export, kind="programs")
    reading = read_tables(sources, product)
    release, programs = reading.release, None
    with progress_bar("Reconstructing") as progress:
        chosen = make_attack(
            method, {}, solver=solver, time_limit=time_limit, jobs=jobs, progress=progress
        )
        if export is not None:
            with output_folder(export, kind="programs") as folder:
                programs = attack.export_programs(release, folder)
        records = chosen(release, np.random.default_rng(seed))
    write_reconstruction(records, output, sources)

    ends = records.status_counts()
    lines = [
        f"Reconstructed {len(records):,} records from {len(release.tables)} "
        f"{'exact' if release.exact else 'noisy'} tables, with {method}."
    ]
    if ends:
        counts = ", ".join(f"{count:,} {end.replace('_', ' ')}" for end, count in ends.items())
        lines.append(f"Blocks: {counts}.")
    if records.unseen:
        lines.append(f"Left empty, because no table mentions it: {', '.join(records.unseen)}.")
    lines += reading.notes()
    lines.append(
        f"Wrote {output}" + (f", and {programs:,} programs in {export}." if export else ".")
    )
    facts = {
        "records": len(records),
        "method": method,
        "tables": release.tables.names,
        "status": ends,
        "unseen": records.unseen,
        "unused_columns": reading.unused_columns,
        "left_out": reading.left_out,
        "output": output,
        "programs": programs,
    }
    report(as_json, facts, lines, unfinished(ends))
