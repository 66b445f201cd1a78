"""`censuslab score`: how many true records a reconstruction recovers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from experiments.cli.terminal import Json, Product, columns, percent, report

if TYPE_CHECKING:
    from experiments import Matches, Scores


def score(
    records: Annotated[Path, Argument(help="The reconstruction.")],
    truth: Annotated[Path, Option(help="The true person file.")],
    release: Annotated[
        Path | None, Option(help="What was attacked, so as to score on what it discloses.")
    ] = None,
    on: Annotated[str | None, Option(help="Match on these attributes only, as in sex,age.")] = None,
    tables: Annotated[
        str | None, Option(help="Without --release: the TOML file that declares your schema.")
    ] = None,
    product: Product = None,
    as_json: Json = False,
) -> None:
    """Match reconstructed records with the true ones, beside a baseline that needs no tables."""
    import experiments
    from censuslab import CENSUS, load_tables, read_population, read_reconstruction, read_release

    attacked = None if release is None else read_release(release, product)
    schema = attacked.schema if attacked else load_tables(tables).schema if tables else CENSUS
    reconstruction = read_reconstruction(records, schema)
    population = read_population(truth, schema, blocks="occupied")
    scores = experiments.score(reconstruction, population, attacked, on)
    report(as_json, scores.to_dict(), _lines(scores))


def _lines(scores: "Scores") -> list[str]:
    lead = scores[scores.lead]
    headings = ["match rate", "agreement", "precision", "baseline"]
    overall = [[name, *_rates(matches)] for name, matches in scores.resolutions.items()]
    by_size = [
        [size, f"{matches.persons:,}", f"{matches.records:,}", *_rates(matches)]
        for size, matches in lead.by_size.items()
        if matches.blocks
    ]
    return [
        f"{lead.records:,} records against {lead.persons:,} true persons, matched within each "
        f"{scores.level} on {', '.join(scores.on) or 'no attribute'}.",
        *scores.notes,
        "",
        *columns([["resolution", *headings], *overall]),
        "",
        *columns([[f"size ({scores.lead})", "persons", "records", *headings], *by_size]),
    ]


def _rates(matches: "Matches") -> list[str]:
    rates = (matches.match_rate, matches.agreement, matches.precision, matches.baseline)
    return [percent(rate) for rate in rates]
