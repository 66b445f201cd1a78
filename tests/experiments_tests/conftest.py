import sys
from typing import NamedTuple

import pytest

from experiments.cli import main


class Ending(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.fixture
def censuslab(capsys):
    """Run a command in this process. It must end with `status`."""

    def run(line, status=0):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        ended = Ending(ending.value.code, *capsys.readouterr())
        assert ended.status == status, ended.err
        return ended

    return run
