"""Proven bounds on how wrong a model can be on new data.

Names are imported on first use, so that importing the package costs almost nothing.
"""

import importlib
from typing import Any

from riskbound.core.errors import InputError
from riskbound.core.version import __version__

_HOMES = {
    "Certificate": "core.certificate",
    "Ledger": "core.ledger",
    "bound_mean": "bounds.mean",
    "MeanBound": "bounds.mean",
    "rademacher": "capacity.rademacher",
    "dichotomies": "capacity.dichotomies",
    "shatter": "capacity.shattering",
    "vc_dimension": "capacity.vc",
    "covering_number": "capacity.covering",
    "capacity_ladder": "capacity.ladder",
    "load": "models.saving",
    "save": "models.saving",
    "plan": "planning.plan",
    "certify": "certification.certify",
    "certify_on_test": "certification.on_test",
    "certify_counts": "certification.on_test",
    "certify_predictions": "certification.on_test",
    "certify_on_train": "certification.on_train",
    "select": "selection.select",
    "Selection": "selection.selection",
    "tune_threshold": "selection.thresholds",
    "tune_blend": "selection.blends",
    "CertifiedSearch": "selection.search",
    "verify": "verification.verify",
    "read_table": "readers.files",
}
_MODULES = {"bounds": "bounds", "classes": "classes", "losses": "core.losses", "studies": "studies"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"riskbound.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"riskbound.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'riskbound' has no attribute {name!r}")
