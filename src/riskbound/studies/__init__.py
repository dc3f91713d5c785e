"""Seeded experiments where the true risk is known. Each is imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskbound.studies.concentration_study import concentration
    from riskbound.studies.coverage_study import coverage
    from riskbound.studies.decomposition_study import decomposition
    from riskbound.studies.dimension_study import dimension
    from riskbound.studies.growth_study import growth
    from riskbound.studies.lower_bound_study import lower_bound
    from riskbound.studies.result import Study
    from riskbound.studies.stability_study import stability
    from riskbound.studies.symmetrization_study import symmetrization
    from riskbound.studies.width_study import width

__all__ = [
    "Study", "concentration", "coverage", "decomposition", "dimension", "growth", "lower_bound", "stability",
    "symmetrization", "width",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in __all__:
        home = "result" if name == "Study" else f"{name}_study"
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
