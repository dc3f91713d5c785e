"""The paired comparisons and the discount against slow twins."""

import math

import numpy as np
import pytest
from scipy import stats

import riskbound as rb
from riskbound.core.randomness import row_uniforms
from riskbound.readers.blocks import matrix
from riskbound.selection import columns, gathering, pairs
from riskbound.selection.discount import is_hopeless
from riskbound.selection.pair_kernel import bet_pays
from support import leaderboards as slow

SHARE = 0.05 * 0.99


def spread(kind, n=131, count=9):
    rng = np.random.default_rng(5)
    means, uniforms = np.linspace(0.15, 0.85, count), rng.random((n, count))
    scores = (uniforms < means).astype(float)
    uniforms[:, -2] = rng.random(n) ** 1.1  # a close second
    means[-2] = means[-1]
    fractional = {"binomial": 0, "both": 4, "betting": n}[kind]
    scores[:fractional] = (uniforms ** (1 / means - 1))[:fractional]
    return scores


def shuffled(scores):
    return scores[np.argsort(row_uniforms(0, "betting order", 0, len(scores)))]


def slow_verdicts(scores, branch, level):
    rounded = row_uniforms(0, "rounding", 0, len(scores))[:, None] >= 1 - scores
    found = [slow.all_pairs(rounded, slow.beats_by_signs, level)] if branch != "betting" else []
    return found + ([slow.all_pairs(shuffled(scores), slow.beats_by_betting, level)] * (branch != "binomial"))


@pytest.mark.parametrize("tried", [9, 30])
@pytest.mark.parametrize("branch", ["binomial", "betting", "both"])
def test_ties_ranks_and_regret_match_plain_loops(branch, tried):
    scores, every = spread(branch), tried * (tried - 1)
    result, against_best = rb.select(scores, tried=tried), 8 if tried == 9 else every
    assert result.evidence.branch == branch

    out = np.all([beats.any(axis=0) for beats in slow_verdicts(scores, branch, SHARE / against_best)], axis=0)
    assert sorted(result.tied) == np.flatnonzero(~out).tolist()
    assert 0 < out.sum() < 8
    verdicts = np.array(slow_verdicts(scores, branch, SHARE / every))
    best, worst = 1 + verdicts.sum(axis=1).min(axis=0), 9 - verdicts.sum(axis=2).min(axis=0)
    assert list(result.ranks.values()) == list(zip(best, worst, strict=True))
    columns = list(shuffled(scores).T)
    own = columns.pop(result.winner)
    regret = max(slow.distance_by_betting(own, other, 0.05 / against_best) for other in columns)
    assert result.regret == pytest.approx(max(0, regret), abs=1e-9)


@pytest.mark.parametrize("cost", [0.1, 3.0, 20.0, 800.0])
def test_the_kernel_turns_where_the_betting_bound_lies(cost):
    own, other = np.random.default_rng(1).beta(0.5, 0.5, (2, 5000))
    own[:300] = 1  # wealth first falls far, then recovers
    upper = rb.bounds.betting_upper((1 + own - other) / 2, delta=0.99, log_cost=cost + math.log(0.99))
    assert bet_pays(own, other, upper + 1e-7, cost)
    assert not bet_pays(own, other, upper - 1e-7, cost)


@pytest.mark.parametrize("level", [0.9, 0.05, 1e-9])
def test_wins_needed_is_the_least_count_that_fires(level):
    for total, needed in enumerate(pairs.wins_needed(np.arange(90), -math.log(level)).tolist()):
        assert (
            slow.sign_tail(needed, total - needed) <= level < slow.sign_tail(needed - 1, total - needed + 1)
        )


def test_wins_needed_is_enough_below_the_smallest_float():
    needed = int(pairs.wins_needed(np.array([5000]), 900.0)[0])
    assert needed < 4100
    assert rb.bounds.binomial_log_tail(5000 - needed, 5000, 0.5) <= -900


@pytest.mark.parametrize("branch", ["binomial", "betting"])
def test_testing_only_the_leaders_widens_and_says_so(branch, monkeypatch):
    scores = spread(branch, 300, 30)
    whole = rb.select(scores)
    monkeypatch.setattr(pairs, "SIGN_TEST_WORK", 1)
    monkeypatch.setattr(pairs, "BETTING_WORK", 1)
    part = rb.select(scores)
    assert "top 8" in part.notes[0]
    assert set(whole.tied) <= set(part.tied)
    assert part.ranks != whole.ranks
    assert all(part.ranks[j][0] <= low and high <= part.ranks[j][1] for j, (low, high) in whole.ranks.items())


@pytest.mark.parametrize("branch", ["binomial", "betting", "both"])
def test_blocks_and_threads_change_nothing(branch, monkeypatch):
    scores = spread(branch)[::-1]
    whole = rb.select(scores).to_dict()
    monkeypatch.setattr(matrix, "BLOCK_BYTES", 1)
    monkeypatch.setattr(gathering, "_STRIP_CELLS", 1)
    monkeypatch.setattr(columns, "HELD_CELLS", 1)
    monkeypatch.setattr(pairs, "_LEADERS_AT_ONCE", 2)
    monkeypatch.setattr(pairs, "_RIVALS_AT_ONCE", 2)
    monkeypatch.setattr(pairs, "_BETS_IN_A_PIECE", 7)
    monkeypatch.setattr(pairs, "_WORDS_IN_A_PIECE", 7)
    assert rb.select(scores).to_dict() == whole


def greatest_product(discounts, n):
    """max over populations of Pr(j loses no more than r) Pr(r discounts j), summed over all outcomes."""
    differing, wins = np.tril_indices(n + 1)
    fired, level = discounts(wins, differing), 2 * wins <= differing
    masses = (
        stats.binom.pmf(differing, n, s) * stats.binom.pmf(wins, differing, t)
        for s in (0.2, 0.5, 1.0)
        for t in np.linspace(0.4, 0.98, 30)
    )
    return max(mass[fired].sum() * mass[level].sum() for mass in masses)


def test_no_candidate_can_both_win_and_be_discounted_often():
    level = 1e-5
    found = greatest_product(lambda wins, total: is_hopeless(wins, total, math.log(level)), 60)
    assert level / 100 < found <= level
    assert greatest_product(lambda wins, total: stats.binom.sf(wins - 1, total, 0.5) <= level, 60) > level


def test_the_grid_errs_on_the_safe_side_and_not_by_much():
    wins, t = np.arange(401), np.linspace(0.5, 1, 1001)[:, None]
    ratios = (stats.binom.logsf(wins - 1, 400, t) - 400 * np.log(2 - 2 * np.sqrt(t * (1 - t)))).max(axis=0)
    found = is_hopeless(wins, np.full(401, 400), -20.0)
    assert (ratios[found] <= -20).all()
    assert found[ratios <= -20.3].all()


@pytest.mark.parametrize("branch", ["binomial", "betting"])
def test_the_winners_bound_is_the_worst_over_the_theorems_levels(branch):
    scores = spread(branch, 400, 12)
    result = rb.select(scores)
    found, own = result.evidence.discount, 1 - shuffled(scores)[:, result.winner]
    assert 1 < found.contenders < 10
    levels = [0.9 * 0.98 * SHARE / count for count in range(1, found.contenders + 1)]
    uppers = [
        rb.bounds.betting_upper(own, delta=level)
        if branch == "betting"
        else rb.bounds.binomial_upper(int(own.sum()), 400, delta=level)
        for level in levels
    ]
    assert result.winner_bound == pytest.approx(1 - max(uppers), abs=1e-9)
