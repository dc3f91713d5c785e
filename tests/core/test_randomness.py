import numpy as np
import pytest

import riskbound as rb
from riskbound.core.randomness import generator, row_uniforms, seed_of


def test_a_row_gets_the_same_number_in_any_block():
    whole = row_uniforms(3, "test", 0, 50)
    for start, stop in [(0, 1), (1, 7), (7, 8), (8, 50), (33, 33)]:
        assert np.array_equal(row_uniforms(3, "test", start, stop), whole[start:stop])


def test_streams_differ_from_each_other_and_from_the_users_own():
    streams = [generator(0, "a"), generator(0, "b"), generator(1, "a"), np.random.default_rng(0)]
    assert len({stream.random() for stream in streams}) == 4


@pytest.mark.parametrize("rng", [-1, 0.5, "seed", True])
def test_a_bad_seed_is_refused(rng):
    with pytest.raises(rb.InputError, match="seed"):
        seed_of(rng)
