"""Names for the array types, and a count that NumPy makes slowly."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


def count_distinct(whole_numbers: Array) -> int:
    """np.unique would hash them, which is many times slower than a sort once they outgrow the cache."""
    ordered = np.sort(whole_numbers)
    return len(ordered) - int(np.count_nonzero(ordered[1:] == ordered[:-1]))
