import numpy as np
import pytest

from riskbound.core.signs import Signs
from support.slow_signs import slow_signs, splitmix


def test_the_twin_is_splitmix64():
    assert [splitmix(0, position) for position in (0, 1)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(
    ("start", "stop"), [(0, 1), (0, 64), (0, 130), (63, 65), (70, 198), (2**40, 2**40 + 9)]
)
def test_any_block_matches_the_slow_twin(start, stop):
    signs, expected = Signs.random(7, 12).part(3, 12), slow_signs(7, range(start, stop), range(3, 12))
    assert np.array_equal(signs.dense(start, stop), expected)
    assert np.array_equal(np.bitwise_count(signs.packed(start, stop)).sum(axis=1), (expected > 0).sum(axis=0))


def test_totals():
    assert np.array_equal(Signs.random(1, 9).totals(77), slow_signs(1, range(77), range(9)).sum(axis=0))


def test_every_gives_each_vector_once():
    vectors = Signs.every(5).dense(0, 5)
    assert len({tuple(column) for column in vectors.T}) == vectors.shape[1] == 32
    assert np.array_equal(Signs.every(5).dense(2, 4), vectors[2:4])


def test_rows_draws_and_seeds_are_uncorrelated():
    signs = np.hstack([Signs.random(seed, 256).dense(0, 512) for seed in (0, 1)])
    for products in (signs.T @ signs, signs @ signs.T):
        scores = products[np.triu_indices(512, 1)] / np.sqrt(512)
        assert np.abs(scores).max() < 5.5
        assert scores.std() == pytest.approx(1, abs=0.02)
