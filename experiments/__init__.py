"""Whatever needs the truth: scores, the sweep, its figures and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.scoring.scores import Matches, Scores, score
    from experiments.studies.results import Results
    from experiments.studies.study import Study
    from experiments.studies.sweep import sweep

__all__ = ["Matches", "Results", "Scores", "Study", "score", "sweep"]

# Names load on first use, so that the command line starts without pandas or matplotlib.
_MODULES = {
    "Matches": "scoring.scores",
    "Scores": "scoring.scores",
    "score": "scoring.scores",
    "Results": "studies.results",
    "Study": "studies.study",
    "sweep": "studies.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'experiments' has no attribute '{name}'")
    return getattr(import_module(f"experiments.{_MODULES[name]}"), name)
