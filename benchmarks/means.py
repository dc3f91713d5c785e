"""How tight `rb.bound_mean` is beside SciPy, MAPIE and concentration-lib: python benchmarks/means.py

A margin is the upper bound less the sample mean, averaged over the samples. All bounds are one-sided at 95%.
"""

import numpy as np
from concentration_lib import empirical_bernstein_bound, empirical_hedged_capital_bound
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value, get_r_hat_plus
from scipy import optimize, stats
from timing import print_table

import riskbound as rb

DELTA = 0.05
SAMPLES = 40
POPULATIONS = {
    "0/1, mean 0.05": lambda rng, n: (rng.random(n) < 0.05).astype(float),
    "0/1, mean 0.3": lambda rng, n: (rng.random(n) < 0.3).astype(float),
    "Beta(1, 19)": lambda rng, n: rng.beta(1, 19, n),
    "uniform": lambda rng, n: rng.random(n),
}


def clopper_pearson(values):
    if not np.isin(values, (0, 1)).all():
        return np.nan
    test = stats.binomtest(int(values.sum()), len(values), alternative="less")
    return test.proportion_ci(1 - DELTA).high


def hoeffding_bentkus(values):
    def excess(level):
        return compute_hoeffding_bentkus_p_value(np.array([values.mean()]), len(values), level).item() - DELTA

    return optimize.brentq(excess, values.mean() + 1e-9, 1 - 1e-9)


def mapie_betting(values, points=16):
    """MAPIE answers on a grid, which is narrowed until it no longer matters."""
    low, high = 0.0, 1.0
    for _ in range(4):
        grid = np.linspace(low, high, points)
        high = get_r_hat_plus(np.tile(values[:, None], points), grid, "rcps", "wsr", DELTA, 0.25)[1][0]
        low = high - (grid[1] - grid[0])
    return high


def from_concentration_lib(bound, delta=DELTA):
    shared = {"delta": delta, "lower_bound": 0, "upper_bound": 1, "side": "upper"}
    return lambda values: values.mean() + bound(values, **shared)


PEERS = {
    "SciPy, exact binomial": clopper_pearson,
    "MAPIE, Hoeffding-Bentkus": hoeffding_bentkus,
    "MAPIE, betting": mapie_betting,
    "concentration-lib, Bernstein": from_concentration_lib(empirical_bernstein_bound),
    # It bets on both sides, so twice the delta gives each side ours.
    "concentration-lib, betting": from_concentration_lib(empirical_hedged_capital_bound, 2 * DELTA),
}


def row(name, n):
    samples = [POPULATIONS[name](np.random.default_rng(seed), n) for seed in range(SAMPLES)]

    def margin(bound):
        return np.mean([bound(values) - values.mean() for values in samples])

    ours = margin(lambda values: rb.bound_mean(values, delta=DELTA).upper)
    ratios = [ours / margin(bound) for bound in PEERS.values()]
    return name, f"{n:,}", f"{ours:.4f}", *("" if np.isnan(ratio) else f"{ratio:.3f}" for ratio in ratios)


def miss_rate(bound, n=2_000, samples=1_000):
    """On uniform values. A bound that misses more often than delta is narrow only because it is wrong."""
    return f"{np.mean([bound(np.random.default_rng(seed).random(n)) < 0.5 for seed in range(samples)]):.1%}"


def main():
    header = ("Population", "n", "Our margin", *(f"/ {name}" for name in PEERS))
    print_table(header, (row(name, n) for name in POPULATIONS for n in (100, 2_000)))
    bounds = {"riskbound": lambda values: rb.bound_mean(values, delta=DELTA).upper, **PEERS}
    rows = ((name, miss_rate(bound)) for name, bound in bounds.items() if bound is not clopper_pearson)
    print_table(("Bound", "Misses in 1,000 samples of 2,000 uniform values"), rows)


if __name__ == "__main__":
    main()
