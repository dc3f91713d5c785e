"""scikit-learn's estimators as bytes, through skops."""

import io
import warnings
import zipfile
from importlib.metadata import version
from typing import Any

from riskbound.core.errors import InputError, listed

# Parts of scikit-learn's estimators that skops does not trust unasked. They hold arrays and numbers only.
_INTERNAL_TYPES = (
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
)


def scikit_learn_version() -> str:
    return version("scikit-learn")


def dump_estimator(estimator: Any) -> bytes:
    import skops.io

    try:
        content: bytes = skops.io.dumps(estimator)
        unreachable = [name for name in skops.io.get_untrusted_types(data=content) if "<" in name]
    except Exception as error:
        raise InputError(f"Cannot save a {type(estimator).__name__} without pickle: {error}") from error
    if unreachable:
        raise InputError(f"Cannot save {listed(unreachable)}: define it at the top level of a module.")
    return content


def load_estimator(content: bytes, trusted: list[str], max_bytes: int) -> Any:
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise InputError(f"The saved estimator unpacks to more than the limit of {max_bytes >> 30} GiB.")
    allowed = [*_INTERNAL_TYPES, *trusted]
    if foreign := [name for name in skops.io.get_untrusted_types(data=content) if name not in allowed]:
        raise InputError(
            f"The saved model uses {listed(foreign)}, which could run code. If you trust the file, name each "
            "with --trust, or in rb.load(path, trusted=[...])."
        )
    with warnings.catch_warnings():
        # The caller says so once, rather than once a tree.
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        try:
            return skops.io.loads(content, trusted=allowed)
        except (ImportError, AttributeError) as error:
            raise InputError(f"The saved model needs a type that is not installed here: {error}") from error
