"""Each statement of `select` holds as often as it claims, and is not idle."""

import numpy as np
import pytest
from scipy import stats

import riskbound as rb
from riskbound.selection import comparison, discount, statements
from support.coverage import SIGNIFICANCE, leaks, run_trials
from support.leaderboards import DEPENDENCES, draw, true_means

DELTA = 0.2
STATEMENTS = ("winner", "intervals", "tied", "ranks", "regret")


@pytest.fixture(autouse=True)
def without_the_measured_average(monkeypatch):
    monkeypatch.setattr(comparison, "measured_cells", lambda _: 0)


def failures(result, means):
    """Of equal candidates, the earlier has the better true rank."""
    ranks = np.argsort(np.argsort(-means, kind="stable")) + 1
    return [
        means[result.winner] < result.winner_bound,
        any(not one.lower <= means[one.name] <= one.upper for one in result.candidates),
        int(means.argmax()) not in result.tied,
        any(not one.best_rank <= ranks[one.name] <= one.worst_rank for one in result.candidates),
        means.max() - means[result.winner] > result.regret,
    ]


def leaking(misses):
    return {name for name, column in zip(STATEMENTS, misses.T, strict=True) if leaks(column, DELTA)}


@pytest.mark.parametrize("kind", ["binary", "rarely fractional", "real"])
@pytest.mark.parametrize("dependence", DEPENDENCES)
def test_every_statement_covers(dependence, kind):
    def trial(rng, seed):
        result = rb.select(draw(rng, dependence, kind, 150, 8), delta=DELTA, rng=seed)
        return [*failures(result, true_means(dependence, 8)), result.margin, result.regret, len(result.tied)]

    found = run_trials(trial, 120 if kind == "binary" else 50)
    assert not leaking(found[:, :5])
    margin, regret, tied = np.median(found[:, 5:], axis=0)
    assert margin < (0.09 if kind == "binary" else 0.125)
    assert regret < 0.2
    assert tied <= (5 if dependence in ("independent", "correlated") else 8)


def equal_candidates(count, trials, **options):
    def trial(rng, seed):
        result = rb.select(draw(rng, "equal", "binary", 200, count), delta=DELTA, rng=seed, **options)
        return failures(result, true_means("equal", count))

    return run_trials(trial, trials)


def test_many_equal_candidates_use_a_fair_part_of_delta():
    misses = equal_candidates(40, 150, binary=True)
    assert not leaking(misses)
    # The winner's bound passes 0.6 from 139 right answers on, and that has a known chance.
    chance = 1 - stats.binom.cdf(138, 200, 0.6) ** 40
    assert DELTA / 2 < chance < DELTA
    assert stats.binomtest(int(misses[:, 0].sum()), 150, chance).pvalue > SIGNIFICANCE


def test_dropping_the_union_bound_is_caught(monkeypatch):
    monkeypatch.setattr(statements, "at", lambda level: {"delta": level.delta, "log_cost": 0.0})
    assert leaking(equal_candidates(40, 40)) >= {"winner", "intervals", "tied", "ranks"}


def test_regret_covers_when_the_best_seldom_wins_and_the_seen_gap_does_not():
    means = np.append(0.55, np.full(19, 0.5))

    def trial(rng, seed):
        result = rb.select(rng.random((100, 20)) < means, delta=DELTA, rng=seed)
        return means.max() - means[result.winner], result.regret

    truth, regret = run_trials(trial, 60).T
    assert not leaks(truth > regret, DELTA)
    assert leaks(truth > 0, DELTA)


@pytest.mark.parametrize(("tried", "sound"), [(300, True), (None, False)])
def test_a_list_picked_by_its_scores_needs_tried(tried, sound):
    def trial(rng, seed):
        scores = rng.random((200, 300)) < 0.6
        order = np.argsort(scores.sum(axis=0))
        listed = scores[:, order[[0, -2, -1]]]
        return failures(rb.select(listed, tried=tried, delta=DELTA, rng=seed), np.full(3, 0.6))

    assert leaking(run_trials(trial, 50)) == (set() if sound else {"winner", "intervals", "tied", "ranks"})


def among_hopeless(kind, trials):
    """Ten equal leaders, a band that is discounted about half the time, and many far behind."""
    means = np.concatenate([np.full(10, 0.7), np.linspace(0.4, 0.3, 6), np.full(24, 0.1)])

    def trial(rng, seed):
        uniforms = rng.random((300, 40))
        scores = uniforms < means if kind == "binary" else uniforms ** (1 / means - 1)
        result = rb.select(scores, delta=DELTA, rng=seed)
        union = next(one for one in result.comparison if one.method == "union bound over all")
        return means[result.winner] < result.winner_bound, result.margin / union.margin

    return run_trials(trial, trials).T


@pytest.mark.parametrize(("kind", "trials"), [("binary", 150), ("real", 20)])
def test_discounting_covers_and_pays(kind, trials):
    misses, ratios = among_hopeless(kind, trials)
    assert not leaks(misses, DELTA)
    assert np.median(ratios) < 0.92


def test_discounting_all_who_trail_is_caught(monkeypatch):
    monkeypatch.setattr(discount, "is_hopeless", lambda wins, differing, level: 2 * wins > differing)
    assert leaks(among_hopeless("binary", 40)[0], DELTA)


@pytest.mark.parametrize("grouped", [True, False])
def test_copies_within_a_group_need_groups(grouped):
    def trial(rng, seed):
        scores = np.repeat(rng.random((30, 4)) < 0.6, 20, axis=0)
        groups = np.arange(600) // 20 if grouped else None
        return rb.select(scores, groups=groups, delta=DELTA, rng=seed).winner_bound > 0.6

    assert leaks(run_trials(trial, 40), DELTA) != grouped
