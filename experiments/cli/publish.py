"""`censuslab publish`: the tables of a person file, under a defense."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from experiments.cli.terminal import TABLE_SETS, Json, given, report

if TYPE_CHECKING:
    from censuslab import Defense, Release


def publish(
    people: Annotated[Path, Argument(help="The person file, .csv or .parquet.")],
    output: Annotated[Path, Option("--output", "-o", help="The release folder.")] = Path("release"),
    tables: Annotated[str, Option(help=f"{TABLE_SETS}.")] = "sf1",
    defense: Annotated[
        str,
        Option(
            help="none, laplace, gaussian, topdown, swap, suppress, round, cellkey, "
            "file.py:name or module:name."
        ),
    ] = "none",
    epsilon: Annotated[
        float | None, Option(help="laplace, gaussian, topdown: the privacy loss of the release.")
    ] = None,
    rho: Annotated[float | None, Option(help="gaussian, topdown: a zCDP budget instead.")] = None,
    scale: Annotated[float | None, Option(help="laplace: the noise's scale instead.")] = None,
    sigma: Annotated[float | None, Option(help="gaussian: the noise's sigma instead.")] = None,
    delta: Annotated[float | None, Option(help="gaussian, topdown.  [default: 1e-10]")] = None,
    clip: Annotated[
        bool, Option("--clip", help="laplace, gaussian: raise negative counts to zero.")
    ] = False,
    split: Annotated[
        str | None, Option(help="laplace, gaussian: tables' relative budgets, as in P1=4,P12=2.")
    ] = None,
    neighbours: Annotated[
        str | None, Option(help="laplace, gaussian: replace-one (the default) or add-or-remove.")
    ] = None,
    preset: Annotated[
        str | None, Option(help="topdown, swap: published settings, such as das2020 for topdown.")
    ] = None,
    levels: Annotated[
        str | None, Option(help="topdown: levels' relative budgets, as in tract=1,block=2.")
    ] = None,
    queries: Annotated[
        str | None, Option(help="topdown: queries' relative budgets, as in total=1,detailed=2.")
    ] = None,
    rate: Annotated[
        float | None, Option(help="swap: the share of households that move.  [default: 0.05]")
    ] = None,
    targeted: Annotated[
        bool, Option("--targeted", help="swap: prefer households that are rare in their block.")
    ] = False,
    within: Annotated[
        str | None,
        Option(help="swap: the level that partners share, or frequencies as in tract=3,county=4."),
    ] = None,
    across: Annotated[str | None, Option(help="swap: the level at which partners differ.")] = None,
    same: Annotated[
        str | None, Option(help="swap: what partners match on besides size, as in age:voting.")
    ] = None,
    resize: Annotated[
        float | None, Option(help="swap: the share of partners whose sizes differ by one.")
    ] = None,
    threshold: Annotated[
        int | None, Option(help="suppress: withhold counts from 1 to below this.  [default: 3]")
    ] = None,
    complementary: Annotated[
        bool, Option("--complementary", help="suppress: also withhold what would give them away.")
    ] = False,
    rules: Annotated[str | None, Option(help="suppress: 1980, for that census's rules.")] = None,
    base: Annotated[int | None, Option(help="round: to multiples of this.  [default: 5]")] = None,
    largest: Annotated[
        int | None, Option(help="cellkey: the largest change.  [default: 2]")
    ] = None,
    variance: Annotated[
        float | None, Option(help="cellkey: the variance of a change.  [default: 1]")
    ] = None,
    microdata: Annotated[
        Path | None,
        Option(help="topdown, swap: also write the protected persons that the tables count."),
    ] = None,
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
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, help="topdown: cores to use.  [default: all]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Tabulate a person file, apply a defense, and write the release."""
    import defense as defenses
    from censuslab import InputError, load_tables, read_population, write_population, write_release
    from censuslab.files.records import check_records_output
    from censuslab.files.release import check_release_output
    from experiments.microdata import has_microdata, publish_with_microdata

    options = given(
        epsilon=epsilon,
        rho=rho,
        scale=scale,
        sigma=sigma,
        delta=delta,
        clip=clip or None,
        split=_weights("split", split),
        neighbours=neighbours and neighbours.lower(),
        preset=preset and preset.lower(),
        levels=_weights("levels", levels),
        queries=_weights("queries", queries),
        rate=rate,
        targeted=targeted or None,
        within=_weights("within", within) if within and "=" in within else within,
        across=across,
        same=same and same.replace(",", " ").split(),
        resize=resize,
        threshold=threshold,
        complementary=complementary or None,
        rules=rules,
        base=base,
        largest=largest,
        variance=variance,
        jobs=jobs,
    )
    chosen, table_set = _configure(defense, options), load_tables(tables)
    inputs = [people, Path(blocks)] if blocks else [people]
    check_release_output(output, table_set, file_format, inputs)
    if microdata:
        if not has_microdata(chosen):
            raise InputError(
                f"--microdata needs --defense topdown or swap; {defense} makes no protected persons"
            )
        if microdata.resolve().is_relative_to(output.resolve()):
            raise InputError(f"--microdata must lie outside the release folder {output}")
        check_records_output(microdata, inputs, "person file")
    population = read_population(people, table_set.schema, blocks=blocks)
    if microdata:
        release, protected = publish_with_microdata(population, table_set, chosen, seed)
        write_population(protected, microdata, inputs)
    else:
        release = defenses.publish(population, table_set, chosen, seed)
    write_release(release, output, file_format, inputs)

    facts = {
        "tables": release.tables.names,
        "blocks": len(release.geography),
        "mechanism": asdict(release.mechanism),
        "guarantee": release.guarantee and asdict(release.guarantee),
        "withheld": _withheld(release),
        "output": output,
        "microdata": microdata,
    }
    heading = f"Published {len(release.tables)} tables for {len(release.geography):,} blocks."
    wrote = f"{output}, and the protected persons to {microdata}" if microdata else output
    warnings = []
    if microdata and release.guarantee is None:
        warnings.append(f"{microdata} has no formal guarantee, and holds true records. Guard it.")
    report(as_json, facts, [heading, *_protection(release), f"Wrote {wrote}."], warnings)


def _configure(name: str, options: dict[str, Any]) -> "Defense":
    """The defense. An option that it does not take is refused, with the defenses that do."""
    from censuslab import InputError
    from defense import DEFENSES
    from experiments.plugins import defense_options, make_defense

    if ":" not in name:
        own = defense_options(name)
        for option in options:
            if option not in own:
                takers = [other for other in DEFENSES if option in defense_options(other)]
                raise InputError(
                    f"--{option} needs --defense {' or '.join(takers)}; {name} takes "
                    + (", ".join(f"--{known}" for known in own) or "no option")
                )
        if "jobs" in own:
            options = {"jobs": None} | options
    return make_defense(name, options)


def _weights(option: str, text: str | None) -> dict[str, float] | None:
    from censuslab import InputError

    if text is None:
        return None
    try:
        pairs = [item.split("=") for item in text.split(",")]
        weights = {name.strip(): float(weight) for name, weight in pairs}
    except ValueError:
        raise InputError(f"--{option} takes NAME=NUMBER,NAME=NUMBER, not '{text}'") from None
    if len(weights) < len(pairs):
        raise InputError(f"--{option} gives a name twice: '{text}'")
    return weights


def _withheld(release: "Release") -> int:
    from censuslab import MISSING

    return sum(int((counts == MISSING).sum()) for counts in release.counts.values())


def _protection(release: "Release") -> list[str]:
    mechanism, guarantee = release.mechanism, release.guarantee
    details = [
        f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in mechanism.parameters.items()
        if name != "invariants"
    ]
    lines = [f"Defense: {', '.join([mechanism.name, *details, *['clipped'] * mechanism.clipped])}."]
    if withheld := _withheld(release):
        numbers = sum(counts.size for counts in release.counts.values())
        lines.append(f"Withheld: {withheld:,} of {numbers:,} numbers.")
    if guarantee is not None:
        lines.append(
            f"Guarantee: epsilon {guarantee.epsilon:.6g}, delta {guarantee.delta:g}, "
            f"for {guarantee.neighbours} neighbours."
        )
        lines.append(f"Not protected: {'; '.join(guarantee.invariants)}.")
    elif mechanism.name == "none":
        lines.append("Guarantee: none.")
    else:
        lines.append(
            "Guarantee: none. This method has no formal guarantee: no epsilon limits what its "
            "tables reveal."
        )
    if kept := mechanism.parameters.get("invariants"):
        lines.append(f"Left exactly as it was: {kept}.")
    if mechanism.simulation:
        lines.append("This is a simulation: whoever knows the seed can take the noise off.")
    return lines
