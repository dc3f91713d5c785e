"""Paired comparisons: who is shown to be worse than whom, and by how much the winner may trail.

"i beats j" is a test that fires with probability at most alpha when i's true mean loss is not the smaller.
For 0/1 losses it is the exact sign test on the rows where they differ. For others it fires when the betting
bound on the mean of (1 + x_i - x_j) / 2 is below 1/2.

Leaving a test out only widens a set or an interval, however it was chosen. So where all pairs would cost too
much, only those that include one of the leading candidates are tested.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from riskbound.bounds.arguments import nats
from riskbound.bounds.betting import betting_upper
from riskbound.core.arrays import Indices, Mask
from riskbound.core.evidence import Formula, apply
from riskbound.core.progress import tracked
from riskbound.core.threads import map_in_threads
from riskbound.selection.losses import Losses
from riskbound.selection.pair_kernel import beaten_by_betting, bet_pays, disagreements

# The most work for one statement, as pairs times examples.
SIGN_TEST_WORK = 10**12
BETTING_WORK = 10**9
LEAST_LEADERS = 8

_STEPS_IN_A_PIECE = 2**23
_SMALLEST_LEVEL = 1e-290

Test = Callable[[int, Indices], Mask]


@dataclass(frozen=True)
class Verdicts:
    """For each candidate: how many beat it, how many it beats, and the highest to beat it or -1."""

    defeats: Indices
    victories: Indices
    rivals: Indices


def leader_count(losses: Losses, betting: bool) -> int:
    """How many candidates, from the top, are tested against all below them."""
    pairs = (BETTING_WORK if betting else SIGN_TEST_WORK) // losses.n
    if math.comb(losses.count, 2) <= pairs:
        return losses.count
    return min(losses.count, max(LEAST_LEADERS, pairs // losses.count))


def compare(losses: Losses, betting: bool, delta: float, log_cost: float, *, until_beaten: bool) -> Verdicts:
    """Test pairs at the level delta exp(-log_cost). With `until_beaten`, only `rivals` is complete."""
    cost = nats(delta, log_cost)
    test = _betting_test(losses, cost) if betting else _sign_test(losses, cost)
    defeats, victories = np.zeros((2, losses.count), np.intp)
    rivals = np.full(losses.count, -1)
    leaders = losses.ranking[: leader_count(losses, betting)].tolist()
    steps = losses.n if betting else losses.bits.shape[1]
    for place, leader in enumerate(tracked("Comparing pairs", leaders)):
        others = losses.ranking[place + 1 :]
        open_cases = losses.totals[others] > losses.totals[leader]
        others = others[open_cases & (rivals[others] < 0) if until_beaten else open_cases]
        for beaten in _beaten(test, leader, others, steps):
            defeats[beaten] += 1
            victories[leader] += len(beaten)
            rivals[beaten[rivals[beaten] < 0]] = leader
    return Verdicts(defeats, victories, rivals)


def sign_counts(losses: Losses, rival: int, candidate: int) -> tuple[int, int]:
    """The rows on which only the candidate errs, and those on which only the rival does."""
    differing = int(np.bitwise_count(losses.bits[rival] ^ losses.bits[candidate]).sum())
    wins = (differing + int(losses.errors[candidate] - losses.errors[rival])) // 2
    return wins, differing - wins


def regret(losses: Losses, width: float, delta: float, log_cost: float) -> tuple[int, Formula] | None:
    """The rival with the greatest bound on (winner's true loss - its own), and that bound, if positive.

    Wealth rises with q, so one pass shows that a rival cannot raise the greatest bound so far.
    """
    winner, *others = losses.ranking.tolist()
    own, cost = losses.shuffled(winner), nats(delta, log_cost)
    greatest, found = 0.5, None
    for rival in tracked("Bounding the regret", others):
        other = losses.shuffled(rival)
        if greatest < 1 and not bet_pays(own, other, greatest, cost):
            values = (1 + own - other) / 2
            if (upper := betting_upper(values, delta=delta, log_cost=log_cost)) > greatest:
                greatest, found = upper, (rival, values)
    if found is None:
        return None
    inputs = {"values": found[1], "delta": delta, "log_cost": log_cost}
    return found[0], apply(betting_upper, offset=-width, scale=2 * width, **inputs)


def wins_needed(differing: Indices, cost: float) -> Indices:
    """The least a with Pr(Binomial(differing, 1/2) >= a) <= exp(-cost), or differing + 1 if there is none."""
    # Hoeffding's inequality gives a count that is enough, also at levels too small for floating point.
    enough = np.minimum(
        differing + 1, np.floor(differing / 2 + np.sqrt(differing * cost / 2)).astype(int) + 2
    )
    level = math.exp(-cost) * (1 - 1e-9)
    too_few = np.zeros_like(enough)
    while level > _SMALLEST_LEVEL and (unsettled := np.flatnonzero(enough - too_few > 1)).size:
        middle = (enough[unsettled] + too_few[unsettled]) // 2
        fires = special.betainc(middle, differing[unsettled] - middle + 1, 0.5) <= level
        enough[unsettled[fires]], too_few[unsettled[~fires]] = middle[fires], middle[~fires]
    return np.asarray(enough)


def _beaten(test: Test, leader: int, others: Indices, steps: int) -> list[Indices]:
    size = max(1, _STEPS_IN_A_PIECE // steps)
    pieces = [others[start : start + size] for start in range(0, len(others), size)]
    return map_in_threads(lambda piece: piece[test(leader, piece)], pieces, n_jobs=None if pieces[1:] else 1)


def _betting_test(losses: Losses, cost: float) -> Test:
    return lambda leader, others: beaten_by_betting(losses.real, leader, others, cost)


def _sign_test(losses: Losses, cost: float) -> Test:
    needed = np.zeros(losses.n + 1, np.intp)

    def test(leader: int, others: Indices) -> Mask:
        differing = disagreements(losses.bits, leader, others)
        if (unknown := differing[needed[differing] == 0]).size:
            # Their neighbours will be asked for soon, and one long call is cheaper than many short ones.
            near = np.unique(np.minimum(np.unique(unknown // 64)[:, None] * 64 + np.arange(64), losses.n))
            needed[near] = wins_needed(near, cost)
        wins = (differing + losses.errors[others] - losses.errors[leader]) // 2
        return np.asarray(wins >= needed[differing])

    return test
