"""Whatever needs the truth: scores, the sweep, its figures and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.evidence.block import Evidence, explain
    from experiments.evidence.summary import BlockSummary
    from experiments.scoring.claims import hits
    from experiments.scoring.confidence import calibration, reliability, top_precision
    from experiments.scoring.scores import Matches, Scores, score
    from experiments.studies.ablation import AblationStudy, study_ablation
    from experiments.studies.confidence import ConfidenceStudy, study_confidence
    from experiments.studies.results import Results
    from experiments.studies.study import Study
    from experiments.studies.sweep import sweep

__all__ = [
    "AblationStudy",
    "BlockSummary",
    "ConfidenceStudy",
    "Evidence",
    "Matches",
    "Results",
    "Scores",
    "Study",
    "calibration",
    "explain",
    "hits",
    "reliability",
    "score",
    "study_ablation",
    "study_confidence",
    "sweep",
    "top_precision",
]

# Names load on first use, so that the command line starts without pandas or matplotlib.
_MODULES = {
    "Evidence": "evidence.block",
    "explain": "evidence.block",
    "BlockSummary": "evidence.summary",
    "hits": "scoring.claims",
    "calibration": "scoring.confidence",
    "reliability": "scoring.confidence",
    "top_precision": "scoring.confidence",
    "Matches": "scoring.scores",
    "Scores": "scoring.scores",
    "score": "scoring.scores",
    "AblationStudy": "studies.ablation",
    "study_ablation": "studies.ablation",
    "ConfidenceStudy": "studies.confidence",
    "study_confidence": "studies.confidence",
    "Results": "studies.results",
    "Study": "studies.study",
    "sweep": "studies.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'experiments' has no attribute '{name}'")
    return getattr(import_module(f"experiments.{_MODULES[name]}"), name)
