"""Whatever needs the truth: scores, the sweep, its figures and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.evidence.block import Evidence, explain
    from experiments.evidence.summary import BlockSummary
    from experiments.microdata import publish_with_microdata
    from experiments.scoring.claims import hits
    from experiments.scoring.confidence import calibration, reliability, top_precision
    from experiments.scoring.scores import Matches, Scores, score
    from experiments.studies.ablation import AblationStudy, study_ablation
    from experiments.studies.confidence import ConfidenceStudy, study_confidence
    from experiments.studies.frontier import FrontierStudy, study_frontier
    from experiments.studies.results import Results
    from experiments.studies.study import Study
    from experiments.studies.sweep import sweep
    from experiments.usefulness.comparison import Comparison, compare

__all__ = [
    "AblationStudy",
    "BlockSummary",
    "Comparison",
    "ConfidenceStudy",
    "Evidence",
    "FrontierStudy",
    "Matches",
    "Results",
    "Scores",
    "Study",
    "calibration",
    "compare",
    "explain",
    "hits",
    "publish_with_microdata",
    "reliability",
    "score",
    "study_ablation",
    "study_confidence",
    "study_frontier",
    "sweep",
    "top_precision",
]

# Names load on first use, so that the command line starts without pandas or matplotlib.
_MODULES = {
    "Evidence": "evidence.block",
    "explain": "evidence.block",
    "BlockSummary": "evidence.summary",
    "publish_with_microdata": "microdata",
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
    "FrontierStudy": "studies.frontier",
    "study_frontier": "studies.frontier",
    "Results": "studies.results",
    "Study": "studies.study",
    "sweep": "studies.sweep",
    "Comparison": "usefulness.comparison",
    "compare": "usefulness.comparison",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'experiments' has no attribute '{name}'")
    return getattr(import_module(f"experiments.{_MODULES[name]}"), name)
