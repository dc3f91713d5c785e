"""Which rows are one example, and which column is which candidate."""

import numpy as np
import pandas as pd
import pytest

import riskbound as rb
from support.cli import run


def repeated():
    scores = np.random.default_rng(0).integers(2, size=(200, 2))
    return pd.DataFrame(scores, columns=["a", "b"]).assign(id=np.arange(200) % 20)


@pytest.mark.parametrize(
    "layout",
    [
        lambda frame: frame.set_index("id"),
        lambda frame: frame.set_index("id").rename_axis("question"),
        lambda frame: frame.set_index(["id", frame.index // 20]),
        lambda frame: dict(frame.set_index("id").items()),
    ],
)
def test_repeats_that_only_the_index_shows_count_once(layout):
    found = rb.select(layout(repeated()))
    assert (found.n, found.winner_bound) == (20, rb.select(repeated()).winner_bound)


def test_series_are_matched_by_their_indexes():
    frame = repeated()[["a", "b"]]
    assert rb.select({"a": frame["a"], "b": frame["b"][::-1]}).to_dict() == rb.select(frame).to_dict()
    with pytest.raises(rb.InputError, match="missing"):
        rb.select({"a": frame["a"][1:], "b": frame["b"][:-1]})


def test_numbers_may_name_the_candidates_of_a_long_table():
    long = {"id": [*range(50)] * 2, "model": [0] * 50 + [1] * 50, "score": [1] * 50 + [0, 1] * 25}
    assert [(one.name, one.mean) for one in rb.select(long).candidates] == [("0", 1), ("1", 0.5)]
    assert rb.select({**long, "id": [*range(100)]}).winner == "score"


def test_of_equal_leaders_the_first_wins_whatever_the_rounding():
    rng = np.random.default_rng(0)
    scores = rng.integers(100, size=500)
    assert (
        rb.select(np.column_stack([rng.permutation(scores) for _ in range(12)]), bounds=(0, 100)).winner == 0
    )


def test_a_file_that_shares_no_example_is_refused_and_never_replaced(tmp_path):
    for name, ids in (("a", "123"), ("b", "234"), ("c", "789")):
        (tmp_path / f"{name}.csv").write_text("id,score\n" + "".join(f"{i},1\n" for i in ids))
    assert "--id" in run("select", tmp_path, "--missing", "worst").stderr
    assert "would overwrite" in run("select", tmp_path / "a.csv", "--report", tmp_path / "a.csv").stderr
