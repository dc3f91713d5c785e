"""Hypothesis classes. Each is imported on first use, since some bring a compiler or a solver with them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskbound.classes.algebra import ConvexHull, Scaled, Shifted, Symmetrized
    from riskbound.classes.balls import EuclideanBall, LpBall
    from riskbound.classes.base import Hypothesis, HypothesisClass
    from riskbound.classes.contraction import LossClass, Mapped
    from riskbound.classes.convex_sets import ConvexSets
    from riskbound.classes.halfspaces import Halfspaces
    from riskbound.classes.intervals import Intervals
    from riskbound.classes.lipschitz import LipschitzFunctions
    from riskbound.classes.positive_sets import PositiveSets
    from riskbound.classes.rectangles import Rectangles
    from riskbound.classes.relu import ReluNetworks
    from riskbound.classes.rkhs import RKHSBall
    from riskbound.classes.small_sets import SmallSets
    from riskbound.classes.stumps import Stumps
    from riskbound.classes.thresholds import Thresholds
    from riskbound.classes.trees import Trees

_HOMES = {
    "ConvexHull": "algebra",
    "ConvexSets": "convex_sets",
    "EuclideanBall": "balls",
    "Halfspaces": "halfspaces",
    "Hypothesis": "base",
    "HypothesisClass": "base",
    "Intervals": "intervals",
    "LipschitzFunctions": "lipschitz",
    "LossClass": "contraction",
    "LpBall": "balls",
    "Mapped": "contraction",
    "PositiveSets": "positive_sets",
    "RKHSBall": "rkhs",
    "Rectangles": "rectangles",
    "ReluNetworks": "relu",
    "Scaled": "algebra",
    "Shifted": "algebra",
    "SmallSets": "small_sets",
    "Stumps": "stumps",
    "Symmetrized": "algebra",
    "Thresholds": "thresholds",
    "Trees": "trees",
}
__all__ = [
    "ConvexHull", "ConvexSets", "EuclideanBall", "Halfspaces", "Hypothesis", "HypothesisClass", "Intervals",
    "LipschitzFunctions", "LossClass", "LpBall", "Mapped", "PositiveSets", "RKHSBall", "Rectangles",
    "ReluNetworks", "Scaled", "Shifted", "SmallSets", "Stumps", "Symmetrized", "Thresholds", "Trees",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
