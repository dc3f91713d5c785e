"""The contract of a hypothesis class."""

from typing import Literal, Protocol, TypeAlias, runtime_checkable

from riskbound.core.arrays import Floats

Kind: TypeAlias = Literal["exact", "upper", "lower"]


class Hypothesis(Protocol):
    """One member of a class. It may also have `describe(names)`, which says in words what it does."""

    def __call__(self, X: Floats, /) -> Floats:
        """Its value on each row."""


@runtime_checkable
class HypothesisClass(Protocol):
    """A set of functions, fixed before the data are seen. Any object with `supremum` is one.

    The rest is optional, and a call that needs something missing says so:

    - `kind`: whether `supremum` is "exact" (the default), an "upper" or a "lower" value.
    - `binary`: True if every value is -1 or +1.
    - `value_range`: (low, high), holding every value on every possible row.
    - `witness(X, weights)`: a `Hypothesis` that attains the supremum for one weight vector of shape (n,).
    - `growth(n, p)`: an int no less than the number of dichotomies on any n points with p features.
    - `vc_dimension(p)`: no less than the VC dimension with p features; `math.inf` if there is none.
    - `rademacher_bound(X)`: an analytic upper bound on the Rademacher average on X.
    """

    def supremum(self, X: Floats, weights: Floats, /) -> Floats:
        """sup over h of sum_i weights[i, t] * h(X[i]) for each column t. X is (n, p), weights is (n, T)."""
