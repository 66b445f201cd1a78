"""`censuslab publish`: the tables of a person file, under a defense."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from experiments.cli.terminal import TABLE_SETS, Json, given, report

if TYPE_CHECKING:
    from censuslab import Release


def publish(
    people: Annotated[Path, Argument(help="The person file, .csv or .parquet.")],
    output: Annotated[Path, Option("--output", "-o", help="The release folder.")] = Path("release"),
    tables: Annotated[str, Option(help=f"{TABLE_SETS}.")] = "sf1",
    defense: Annotated[
        str, Option(help="none, laplace, gaussian, file.py:name or module:name.")
    ] = "none",
    epsilon: Annotated[float | None, Option(help="The privacy loss of the release.")] = None,
    rho: Annotated[float | None, Option(help="For gaussian: a zCDP budget instead.")] = None,
    scale: Annotated[float | None, Option(help="For laplace: the noise's scale instead.")] = None,
    sigma: Annotated[float | None, Option(help="For gaussian: the noise's sigma instead.")] = None,
    delta: Annotated[float | None, Option(help="For gaussian.  [default: 1e-10]")] = None,
    clip: Annotated[bool, Option("--clip", help="Raise negative counts to zero.")] = False,
    blocks: Annotated[
        str | None,
        Option(
            help="The block list, or 'occupied' to declare the inhabited blocks public.  "
            "[default: the list beside the person file]"
        ),
    ] = None,
    file_format: Annotated[str, Option("--format", help="parquet or csv.")] = "parquet",
    seed: Annotated[
        int | None, Option(min=0, help="For simulations only: the seed can undo the noise.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Tabulate a person file, apply a defense, and write the release."""
    import defense as defenses
    from censuslab import InputError, load_tables, read_population, write_release
    from censuslab.files.release import check_release_output
    from experiments.plugins import make_defense

    options = given(
        epsilon=epsilon, rho=rho, scale=scale, sigma=sigma, delta=delta, clip=clip or None
    )
    if options and defense.lower() == "none":
        raise InputError(f"--{next(iter(options))} needs --defense laplace or --defense gaussian")
    chosen, table_set = make_defense(defense, options), load_tables(tables)
    inputs = [people, Path(blocks)] if blocks else [people]
    check_release_output(output, table_set, file_format, inputs)
    population = read_population(people, table_set.schema, blocks=blocks)
    release = defenses.publish(population, table_set, chosen, seed)
    write_release(release, output, file_format, inputs)

    facts = {
        "tables": release.tables.names,
        "blocks": len(release.geography),
        "mechanism": asdict(release.mechanism),
        "guarantee": release.guarantee and asdict(release.guarantee),
        "output": output,
    }
    heading = f"Published {len(release.tables)} tables for {len(release.geography):,} blocks."
    report(as_json, facts, [heading, *_protection(release), f"Wrote {output}."])


def _protection(release: "Release") -> list[str]:
    mechanism, guarantee = release.mechanism, release.guarantee
    details = [
        f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in mechanism.parameters.items()
    ]
    lines = [f"Defense: {', '.join([mechanism.name, *details, *['clipped'] * mechanism.clipped])}."]
    if guarantee is None:
        lines.append("Guarantee: none.")
    else:
        lines.append(
            f"Guarantee: epsilon {guarantee.epsilon:.6g}, delta {guarantee.delta:g}, "
            f"for {guarantee.neighbours} neighbours."
        )
        lines.append(f"Not protected: {'; '.join(guarantee.invariants)}.")
    if mechanism.simulation:
        lines.append("This is a simulation: whoever knows the seed can take the noise off.")
    return lines
