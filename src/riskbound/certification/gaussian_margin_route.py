"""The PAC-Bayes margin bound for a fitted linear or kernel classifier."""

import math
from collections.abc import Sequence

import numpy as np

from riskbound import bounds
from riskbound.certification.norm_route import best_of_each_name
from riskbound.certification.routes import Route
from riskbound.core.arrays import Floats
from riskbound.core.evidence import apply
from riskbound.models.membership.forms import Ball

_FEWEST_ROWS = 8
_LENGTHS = 20


def gaussian_margin_routes(
    balls: Sequence[Ball], margins: Floats, log_cost: float, delta: float
) -> list[Route]:
    """error <= 2 max{q : kl(m, q) <= (t^2 / 2 + ln(2 sqrt(n) / delta)) / n}, for every length t at once.

    The prior is the standard Gaussian of a Hilbert space. The posterior shifts it by t / radius times the
    model, so by at most t, and m is its sample error. Wherever the model errs, a draw errs at least half the
    time, so the bound is for the model itself (Langford and Shawe-Taylor).
    """
    n, errors = len(margins), float(np.mean(margins <= 0))

    def at_length(ball: Ball, cosines: Floats, length: float) -> Route:
        mean, cost = bounds.gaussian_linear_loss(length * cosines), log_cost + ball.log_cost
        return Route(
            f"PAC-Bayes margin, {ball.name}",
            "PAC-Bayes-kl for a Gaussian around the model (Langford and Shawe-Taylor)",
            lambda delta: apply(
                bounds.gaussian_linear_upper, mean=mean, n=n, distance=length, log_cost=cost, delta=delta
            ),
            errors,
            weight=4,
        )

    def candidates(ball: Ball) -> list[Route]:
        assert ball.row_norms is not None
        cosines = margins / ball.radius / ball.row_norms if ball.radius > 0 else np.zeros(n)
        return [at_length(ball, cosines, float(length)) for length in np.geomspace(1, math.sqrt(n), _LENGTHS)]

    hilbert = [ball for ball in balls if ball.row_norms is not None]
    return best_of_each_name(hilbert, candidates, delta) if n >= _FEWEST_ROWS else []
