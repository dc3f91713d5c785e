"""Per-example scores of several candidates, from tables and from the logs of evaluation tools."""

from riskbound.readers.scores.files import read_scores
from riskbound.readers.scores.sheet import ScoreOptions, Scores

__all__ = ["ScoreOptions", "Scores", "read_scores"]
