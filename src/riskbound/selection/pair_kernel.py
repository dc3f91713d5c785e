"""Compiled comparisons of one candidate with many."""

import math

import numpy as np

from riskbound.core.arrays import Array, Floats, Indices, Mask
from riskbound.core.kernels import kernel

# The default of `betting_upper`, which confirms what these kernels find.
_CAP = 0.75
_SLACK = 1e-9


@kernel()
def disagreements(bits: Array, leader: int, others: Indices) -> Indices:
    """For each other candidate, the number of rows on which exactly one of it and the leader errs."""
    counts = np.empty(len(others), np.intp)
    own = bits[leader]
    for place in range(len(others)):
        other, total = bits[others[place]], np.uint64(0)
        for word in range(len(own)):
            # The compiler turns these four lines into one instruction.
            x = own[word] ^ other[word]
            x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
            x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
            x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
            total += (x * np.uint64(0x0101010101010101)) >> np.uint64(56)
        counts[place] = total
    return counts


@kernel()
def bet_pays(own: Floats, other: Floats, q: float, cost: float) -> bool:
    """Whether `betting_upper`'s gambler, on the values (1 + own - other) / 2, gains `cost` nats at q < 1."""
    scale, most = 2 * cost / len(own), _CAP / (1 - q)
    total, squares = 0.5, 0.25
    # Wealth is multiplied up and turned into nats only now and then: a logarithm a row costs too much.
    owed, wealth = cost + _SLACK, 1.0
    goal = math.exp(min(owed, 200.0))
    for row in range(len(own)):
        value = (1 + own[row] - other[row]) / 2
        wealth *= 1 + min(math.sqrt(scale * (row + 1) / squares), most) * (q - value)
        if wealth >= goal or wealth < 1e-100:
            owed, wealth = owed - math.log(wealth), 1.0
            if owed <= 0:
                return True
            goal = math.exp(min(owed, 200.0))
        total += value
        squares += (value - total / (row + 2)) ** 2
    return False


@kernel()
def beaten_by_betting(real: Floats, leader: int, others: Indices, cost: float) -> Mask:
    """For each other candidate, whether betting shows that the leader's true mean loss is the smaller."""
    beaten = np.empty(len(others), np.bool_)
    for place in range(len(others)):
        beaten[place] = bet_pays(real[leader], real[others[place]], 0.5, cost)
    return beaten
