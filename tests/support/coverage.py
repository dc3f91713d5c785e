"""Judge a probability statement by repeating it where the truth is known."""

import numpy as np
from scipy.stats import binomtest

# A sound bound trips the judge once in 10,000 seeds.
SIGNIFICANCE = 1e-4


def leaks(misses, delta):
    """Whether the trials missed more often than delta allows, by a one-sided binomial test."""
    misses = np.asarray(misses, dtype=bool)
    return binomtest(int(misses.sum()), misses.size, delta, alternative="greater").pvalue < SIGNIFICANCE


def run_trials(trial, trials):
    """Call trial(generator, seed) with fresh randomness each time and stack what it returns."""
    return np.array([trial(np.random.default_rng([2024, seed]), seed) for seed in range(trials)])
