"""The probability statements, where the truth is known, beside unsound variants that get caught."""

import math

import numpy as np
import pytest
from scipy import stats

import riskbound as rb
from riskbound import bounds as b
from support.coverage import leaks, run_trials

DELTA = 0.2
# Values, their probabilities, and the sample size.
POPULATIONS = {
    "coin": ([0, 1], [0.7, 0.3], 100),
    "rare large loss": ([0.001, 0.99], [0.99, 0.01], 70),
    "nearly binary": ([0, 0.999, 1], [0.5292, 0.1, 0.3708], 8),
    "mostly binary": ([0, 0.5, 1], [0.8, 0.02, 0.18], 100),
    "small spread": ([0.4, 0.5, 0.6], [0.3, 0.4, 0.3], 200),
    "one row": ([0.1, 0.9], [0.5, 0.5], 1),
}


def in_batches(values, batches):
    return b.batched_betting_upper(*(np.bincount(batches, values**power) for power in range(3)), delta=DELTA)


@pytest.mark.parametrize("n", [1, 8, 60])
def test_binomial_limits_miss_at_most_delta_and_no_less(n):
    counts = np.arange(n + 1)
    uppers = np.array([b.binomial_upper(k, n, delta=DELTA) for k in counts])
    lowers = np.array([b.binomial_lower(k, n, delta=DELTA) for k in counts])
    for limits, sign in ((uppers[:-1], 1), (lowers[1:], -1)):
        everywhere = uppers if sign > 0 else lowers
        # The worst true rate lies just beyond a limit.
        for rate in limits + sign * 1e-13:
            assert (
                DELTA - 1e-8 < stats.binom.pmf(counts, n, rate)[sign * (rate - everywhere) > 0].sum() <= DELTA
            )


@pytest.mark.parametrize("name", POPULATIONS)
def test_mean_bounds_cover(name):
    values, weights, n = POPULATIONS[name]
    truth = np.dot(values, weights)

    def trial(generator, seed):
        sample = generator.choice(values, n, p=weights)
        interval = rb.bound_mean(np.sort(sample), side="both", delta=DELTA, rng=seed)
        mean = sample.mean()
        return (
            not interval.lower <= truth <= interval.upper,
            b.automatic_upper(np.sort(sample), delta=DELTA, rng=seed) < truth,
            b.betting_upper(sample, delta=DELTA) < truth,
            in_batches(np.sort(sample), generator.integers(64, size=n)) < truth,
            b.kl_upper(mean, n, delta=DELTA) < truth,
            b.kl_lower(mean, n, delta=DELTA) > truth,
            mean + b.hoeffding_gap(n, delta=DELTA) < truth,
            n > 1 and b.empirical_bernstein_upper(mean, sample.var(ddof=1), n, delta=DELTA) < truth,
        )

    assert not any(leaks(misses, DELTA) for misses in run_trials(trial, 250).T)


def test_a_normal_interval_and_a_bet_on_sorted_values_are_caught():
    values, weights, n = POPULATIONS["rare large loss"]

    def trial(generator, seed):
        sample, uniform = generator.choice(values, n, p=weights), np.sort(generator.random(n))
        normal = sample.mean() + stats.norm.isf(DELTA) * sample.std() / math.sqrt(n)
        return normal < np.dot(values, weights), b.betting_upper(uniform, delta=DELTA) < 0.5

    assert all(leaks(misses, DELTA) for misses in run_trials(trial, 250).T)


def test_betting_on_a_coin_misses_at_most_five_percent():
    misses = run_trials(lambda generator, seed: b.betting_upper(generator.random(100) < 0.3) < 0.3, 4000)
    assert 0.01 < misses.mean() <= 0.05


def test_betting_gains_from_a_small_spread():
    sample = np.random.default_rng(0).uniform(0.4, 0.6, 2000)
    margin = rb.bound_mean(sample).upper - sample.mean()
    assert 0 < margin < b.hoeffding_gap(2000) / 4
    assert margin < b.empirical_bernstein_upper(sample.mean(), sample.var(ddof=1), 2000) - sample.mean()


def test_batches_adapt_to_the_variance_but_must_be_random():
    n = 5000

    def trial(generator, seed):
        sample = generator.beta(2, 6, n)
        batched = in_batches(np.sort(sample), generator.integers(64, size=n))
        # The margin of the best constant bet on normal values of known variance.
        ratio = (batched - sample.mean()) / math.sqrt(2 * sample.var() * math.log(1 / DELTA) / n)
        return batched, ratio, in_batches(np.sort(sample), np.arange(n) // 80)

    batched, ratios, in_order = run_trials(trial, 150).T
    assert not leaks(batched < 0.25, DELTA)
    assert np.median(ratios) < 1.15
    assert leaks(in_order < 0.25, DELTA)


def test_the_best_of_many_needs_the_union_bound():
    assert b.binomial_upper(75, 1000, log_cost=math.log(500)) == pytest.approx(0.1106, abs=1e-4)
    best = np.random.default_rng(0).binomial(200, 0.3, (500, 40)).min(axis=1)
    paid = np.array([b.binomial_upper(k, 200, delta=DELTA, log_cost=math.log(40)) for k in best])
    assert not leaks(paid < 0.3, DELTA)
    assert np.median(paid) < 0.33
    assert leaks([b.binomial_upper(k, 200, delta=DELTA) < 0.3 for k in best], DELTA)


def test_uniform_bounds_cover_a_threshold_tuned_on_noise():
    n = 200

    def trial(generator, seed):
        labels, signs = generator.choice([-1, 1], n), generator.choice([-1, 1], n)
        errors = int((labels < 0).sum() + min(0, labels.cumsum().min()))
        # Centred losses are -y h / 2, and h changes sign at the threshold.
        estimate = (2 * max(0, signs.cumsum().max()) - signs.sum()) / (2 * n)
        return (
            b.threshold_upper(errors, n, delta=DELTA),
            b.observed_threshold_upper(errors, n, delta=DELTA),
            b.relative_deviation_upper(errors, n, growth=2 * n + 1, delta=DELTA),
            errors / n + b.growth_gap(n, growth=n + 1, delta=DELTA),
            errors / n + b.monte_carlo_gap(estimate, n, 1, delta=DELTA),
            b.binomial_upper(errors, n, delta=DELTA),
        )

    *sound, untuned = run_trials(trial, 300).T
    assert not any(leaks(uppers < 0.5, DELTA) for uppers in sound)
    assert (np.median(sound, axis=1) < [0.63, 0.6, 0.87, 0.78, 0.75]).all()
    assert leaks(untuned < 0.5, DELTA)


def test_rate_bands_cover_every_threshold():
    n = 50
    # The true rate just before the (k + 1)-th false positive.
    rates = np.sort(np.random.default_rng(0).random((4000, n)), axis=1)

    def misses(band):
        return (rates > [band(k) for k in range(n)]).any(axis=1)

    exact = misses(lambda k: k / n + b.smirnov_gap(n, delta=DELTA))
    assert exact.mean() == pytest.approx(DELTA, abs=0.02)
    assert not leaks(exact, DELTA)
    assert not leaks(misses(lambda k: k / n + b.dkw_gap(n, delta=DELTA)), DELTA)
    assert not leaks(misses(lambda k: b.threshold_rate_upper(k, n, delta=DELTA)), DELTA)
    assert leaks(misses(lambda k: b.binomial_upper(k, n, delta=DELTA)), DELTA)


def test_monte_carlo_error_needs_the_true_radius():
    # The one function 1 has a Rademacher average of 0, so the estimate is all error.
    estimates = np.random.default_rng(0).choice([-1, 1], (3000, 100)).mean(axis=1)

    def misses(radius):
        return [b.monte_carlo_rademacher(estimate, 100, 1, radius=radius) == 0 for estimate in estimates]

    assert 0 < np.mean(misses(1)) <= 0.05
    assert leaks(misses(0.5), 0.05)


def test_compression_bounds_cover_a_bounding_box():
    n, dimensions = 100, 4

    def trial(generator, seed):
        points = generator.random((n, dimensions))
        size, error = len(set(points.argmax(axis=0))), 1 - points.max(axis=0).prod()
        return (
            b.pick_to_learn_upper(size, n, delta=DELTA) / error,
            b.compression_upper(0, n, size=size, delta=DELTA) / error,
            b.binomial_upper(0, n - size, delta=DELTA) / error,
        )

    picked, compressed, unpaid = run_trials(trial, 200).T
    assert not leaks(picked < 1, DELTA)
    assert not leaks(compressed < 1, DELTA)
    assert np.median(picked) < 3.5 < np.median(compressed) < 6
    assert leaks(unpaid < 1, DELTA)
