"""Kernel machines: the ball of a reproducing-kernel Hilbert space (RKHS)."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import pairwise_kernels

from riskbound import bounds
from riskbound.core.arrays import Floats
from riskbound.models.membership.balls import hilbert_ball
from riskbound.models.membership.features import Basis, Features, as_numbers, dense
from riskbound.models.membership.forms import (
    Ball,
    Membership,
    RidgeSolution,
    Task,
    choice_cost,
    integer_cost,
    refusal,
    require_one_score,
)
from riskbound.models.membership.linear import affine_membership, span_count
from riskbound.models.membership.tracing import polynomial_dimension

TYPES = (svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, KernelRidge)

_BALL = "RKHS ball"
_BLOCK_CELLS = 2**22
_POLYNOMIAL = ("poly", "polynomial")


@dataclass(frozen=True, eq=False)
class _Expansion:
    """x -> sum_i weights_i kernel(x, centres_i)."""

    kernel: Callable[[Any, Any], Floats]
    centres: Any
    weights: Floats

    def __call__(self, rows: Any) -> Floats:
        if not self.weights.size:
            return np.zeros(rows.shape[0])
        block = max(1, _BLOCK_CELLS // self.weights.size)
        starts = range(0, rows.shape[0], block)
        return np.concatenate(
            [self.kernel(rows[at : at + block], self.centres) @ self.weights for at in starts]
        )

    def norm(self) -> float:
        """The RKHS norm, with room for the rounding of terms that nearly cancel."""
        if not self.weights.size:
            return 0.0
        square = max(0.0, float(self.weights @ self(self.centres)))
        return math.sqrt(square + 1e-14 * float(np.abs(self.weights).sum()) ** 2)


def needs(estimator: Any) -> str:
    kernel = estimator.kernel
    if kernel == "linear":
        return "span"
    if kernel == "rbf":
        return "scaled"
    if kernel == "laplacian":
        return "fixed"
    if kernel in _POLYNOMIAL and estimator.coef0 >= 0 and float(estimator.degree).is_integer():
        return "span"
    if kernel == "precomputed" or callable(kernel):
        raise refusal(estimator, "a kernel of your own may depend on the rows")
    raise refusal(estimator, f"its {kernel} kernel is not known to be positive semi-definite")


def membership(estimator: Any, features: Features, task: Task) -> Membership:
    """A linear kernel gives a linear model, and a polynomial one can also be counted."""
    require_one_score(estimator, task)
    rows, is_ridge = as_numbers(features.values), type(estimator) is KernelRidge
    gamma = _gamma(estimator, rows.shape[1])
    expansion = _expansion(estimator, gamma)
    bias, centre = 0.0 if is_ridge else float(estimator.intercept_[0]), task.centre
    if estimator.kernel == "linear":
        weights = np.asarray(expansion.centres.T @ expansion.weights)
        return affine_membership(weights, bias, features, centre)
    scores, norm = expansion(rows) + bias, expansion.norm()
    if estimator.kernel in _POLYNOMIAL:
        return _polynomial(estimator, features, scores, norm, bias - centre)
    if estimator.kernel == "rbf":
        balls = _gaussian_balls(estimator, gamma, norm, bias - centre, features)
    else:
        balls = (hilbert_ball(_BALL, norm, bias - centre, np.ones(len(scores)), 0.0),)
    ridge = _ridge_solution(estimator, expansion, rows, scores) if is_ridge and features.fixed else None
    return Membership(scores, balls=balls, ridge=ridge)


def _gamma(estimator: Any, width: int) -> float:
    if type(estimator) is not KernelRidge:
        return float(estimator._gamma)
    return 1 / width if estimator.gamma is None else float(estimator.gamma)


def _expansion(estimator: Any, gamma: float) -> _Expansion:
    settings = {"gamma": gamma, "degree": estimator.degree, "coef0": estimator.coef0}
    kernel = functools.partial(pairwise_kernels, metric=estimator.kernel, filter_params=True, **settings)
    centres = estimator.X_fit_ if type(estimator) is KernelRidge else estimator.support_vectors_
    centres = as_numbers(centres) if centres.shape[0] else centres
    return _Expansion(kernel, centres, dense(estimator.dual_coef_).ravel())


def _polynomial(estimator: Any, features: Features, scores: Floats, norm: float, bias: float) -> Membership:
    """Polynomials are closed under any gamma and affine step. Their norm needs both to be fixed."""
    degree = int(estimator.degree)
    count = span_count(replace(features, dimension=polynomial_dimension(features.dimension, degree)))
    if not features.fixed or features.basis is None or estimator.gamma == "scale":
        return Membership(scores, (count,))
    gamma = _gamma(estimator, features.dimension)
    squares = (gamma * features.basis.squares(1) + estimator.coef0) ** degree
    return Membership(scores, (count,), (hilbert_ball(_BALL, norm, bias, squares, 0.0),))


def _gaussian_balls(
    estimator: Any, gamma: float, norm: float, bias: float, features: Features
) -> tuple[Ball, ...]:
    """Balls of fixed Gaussian kernels that hold a model whose widths were learnt from the rows.

    With its scalers folded in, the kernel is exp(-sum_j g_j (x_j - x'_j)^2). In Fourier terms ||f||^2 is the
    integral of |f^|^2 over the kernel's spectral density, a centred Gaussian of variances 2 g_j. Raising
    each g_j to g'_j lowers that density by a factor of at most prod sqrt(g'_j / g_j) anywhere. So f lies in
    the narrower kernel's space, with ||f||' <= prod (g'_j / g_j)^(1/4) ||f||.

    Each ln g_j is rounded up to a multiple of 2^-level and named, as are the level and the columns in use.
    Equal widths are named once. A finer level costs more and inflates the norm less.
    """
    widths = gamma * _squared_scales(estimator, features.basis)
    logs, ones = np.log(widths[widths > 0]), np.ones(features.n_rows)
    named = logs[:1] if logs.size and np.ptp(logs) == 0 else logs
    cost = features.log_cost + choice_cost(named.size > 1) + choice_cost(logs.size < widths.size)
    cost += bounds.subset_cost(logs.size, widths.size) if logs.size < widths.size else 0.0
    finest = max(1, logs.size).bit_length() + 3
    balls = []
    for level in range(max(0, finest - 6), finest + 1, 2):
        inflation = math.exp(float((np.ceil(logs * 2**level) / 2**level - logs).sum()) / 4)
        digits = sum(integer_cost(math.ceil(log)) + level * math.log(2) for log in named)
        balls.append(
            hilbert_ball(_BALL, inflation * norm, bias, ones, cost + bounds.size_cost(level) + digits)
        )
    return tuple(balls)


def _squared_scales(estimator: Any, basis: Basis | None) -> Floats:
    """How much each fixed column counts in the squared distance between two rows."""
    if basis is None or (basis.matrix != 0).sum(axis=0).max(initial=0) > 1:
        raise refusal(estimator, "its distances depend on the values that were learnt to fill gaps")
    return np.asarray((basis.matrix * basis.matrix).sum(axis=1)).ravel()


def _ridge_solution(estimator: Any, fitted: _Expansion, rows: Any, scores: Floats) -> RidgeSolution | None:
    n = len(scores)
    penalty = float(np.ravel(estimator.alpha)[0]) / n

    def distance(targets: Floats) -> float:
        # The objective is 2 penalty-strongly convex, so the minimiser is within ||gradient|| / (2 penalty).
        pull = (scores - targets) / (n * penalty)
        if rows.shape == fitted.centres.shape and not (rows != fitted.centres).sum():
            return _Expansion(fitted.kernel, rows, pull + fitted.weights).norm()
        centres = np.vstack([dense(rows), dense(fitted.centres)])
        return _Expansion(fitted.kernel, centres, np.append(pull, fitted.weights)).norm()

    return RidgeSolution(penalty, distance) if penalty > 0 else None
