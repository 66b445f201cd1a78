"""What any experiment leaves in its folder: tables, a guide to them, its settings and figures."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from censuslab.files.atomic import check_output_folder, output_folder
from experiments.studies.study import Design

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "pdf")


class Sheet(NamedTuple):
    """A CSV file: what its rows are, and the meaning of each column."""

    name: str
    about: str
    columns: Mapping[str, str]


class Files(NamedTuple):
    """An experiment's files. They replace those of an earlier run of the same `kind` alone."""

    kind: str
    sheets: tuple[Sheet, ...]
    settings: str
    guide: str
    figures: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        images = [f"{name}.{suffix}" for name in self.figures for suffix in _FORMATS]
        return [*(sheet.name for sheet in self.sheets), self.settings, self.guide, *images]

    def check(self, output: str | Path | None) -> None:
        """Raise the error that saving to `output` would, before any long work."""
        if output is not None:
            check_output_folder(output, names=self.names, kind=self.kind)


class Findings(ABC):
    study: Design

    @property
    @abstractmethod
    def files(self) -> Files: ...

    @abstractmethod
    def frames(self) -> tuple[pd.DataFrame, ...]:
        """The table of each of the files' sheets."""

    @abstractmethod
    def figures(self) -> dict[str, "Figure"]:
        """The figures, by the names of their files."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """The few rows that a terminal shows."""

    @abstractmethod
    def warnings(self) -> list[str]:
        """The ways in which these rates understate the risk."""

    def save(self, output: str | Path) -> None:
        """Write every file to the folder, or none. No file holds a date or a timing."""
        from experiments.figures import save

        files = self.files
        with output_folder(output, kind=files.kind) as folder:
            for sheet, frame in zip(files.sheets, self.frames(), strict=True):
                frame.to_csv(folder / sheet.name, index=False, lineterminator="\n")
            (folder / files.settings).write_text(self.study.to_toml(Path(output)), encoding="utf-8")
            (folder / files.guide).write_text("\n".join(map(_guide, files.sheets)), "utf-8")
            for name, figure in self.figures().items():
                for suffix in _FORMATS:
                    save(figure, folder / f"{name}.{suffix}")


def _guide(sheet: Sheet) -> str:
    entries = [
        textwrap.fill(f"{name:19}{meaning}", 100, subsequent_indent=" " * 19)
        for name, meaning in sheet.columns.items()
    ]
    return "\n".join([textwrap.fill(f"{sheet.name} {sheet.about}", 100), "", *entries, ""])
