"""One contract for every hypothesis class, against a twin that works from the definition."""

import dataclasses
import math
from functools import cache, partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import riskbound as rb
from riskbound import classes as c
from support import class_twins as twins

HUGE, TINY = np.finfo(float).max, 5e-324
QUADRATICS = [lambda X: 1, lambda X: X[:, 0], lambda X: X[:, 0] ** 2]


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    """`members(X)` lists value vectors among which the supremum is reached, or `best(X, w)` gives it."""

    name: str
    hypotheses: object
    p: int
    members: object = None
    best: object = None
    extreme: bool = False
    prepare: object = np.asarray


def sets(name, hypotheses, p, members):
    return Case(name, hypotheses, p, members, extreme=True)


def coordinates(p):
    return c.PositiveSets([partial(np.take, indices=j, axis=1) for j in range(p)])


def stump_values(X):
    return np.array(list(twins.trees(X, 1)), dtype=float)


def threshold_values(X):
    return np.array(list(twins.thresholds(X)), dtype=float)


def with_target(X):
    return np.column_stack([X, np.resize([1, -1, -1], len(X))])


def lipschitz(name, p, constant, ends, metric):
    best = partial(
        twins.lipschitz_supremum,
        constant=constant,
        value_range=ends,
        metric="cityblock" if callable(metric) else metric,
    )
    return Case(name, c.LipschitzFunctions(constant, value_range=ends, metric=metric), p, best=best)


def kernel_ball(name, gram, **options):
    return Case(
        name, c.RKHSBall(2, **options), 2, best=lambda X, w: twins.ellipsoid_supremum(gram(X, X), w, 2)
    )


def polynomial_kernel(A, B):
    return (1 + A @ B.T) ** 2


def relu_with_bias(X, w):
    return 2 * twins.relu_supremum(np.column_stack([X, np.ones(len(X))]), w)


CASES = [
    sets("thresholds", c.Thresholds(), 1, twins.thresholds),
    sets("stumps", c.Stumps(), 3, partial(twins.trees, depth=1)),
    *(sets(f"intervals-{k}", c.Intervals(k), 1, partial(twins.intervals, k=k)) for k in (1, 2, 4)),
    *(
        sets(f"trees-{d}-{p}d", c.Trees(d), p, partial(twins.trees, depth=d))
        for d, p in ((1, 2), (2, 1), (2, 2))
    ),
    *(sets(f"boxes-{p}d", c.Rectangles(), p, twins.boxes) for p in (1, 2, 3)),
    *(sets(f"halfspaces-{p}d", c.Halfspaces(), p, twins.halfspaces) for p in (1, 2, 3, 4)),
    *(sets(f"convex-{p}d", c.ConvexSets(), p, twins.convex_sets) for p in (1, 2)),
    *(sets(f"positive-{p}d", coordinates(p), p, twins.positive_sets) for p in (1, 2, 3)),
    Case(
        "quadratics", c.PositiveSets(QUADRATICS), 1, lambda X: twins.positive_sets(np.hstack([X**0, X, X**2]))
    ),
    sets("small-sets", c.SmallSets(2), 2, partial(twins.small_sets, d=2)),
    Case("l1-ball", c.LpBall(p=1, radius=2), 3, lambda X: 2 * np.vstack([X.T, -X.T])),
    Case("cube", c.LpBall(p=math.inf, radius=2), 3, lambda X: 2 * np.array(twins.every_labelling(3)) @ X.T),
    Case(
        "l3-ball", c.LpBall(p=3, radius=2), 3, best=lambda X, w: 2 * (np.abs(w @ X) ** 1.5).sum() ** (2 / 3)
    ),
    Case("l2-ball", c.EuclideanBall(radius=2), 3, best=lambda X, w: twins.ellipsoid_supremum(X @ X.T, w, 2)),
    kernel_ball("rbf", lambda A, B: np.exp(-0.3 * cdist(A, B) ** 2), gamma=0.3),
    kernel_ball("laplacian", lambda A, B: np.exp(-cdist(A, B, "cityblock")), kernel="laplacian"),
    kernel_ball("linear-kernel", np.inner, kernel="linear"),
    kernel_ball("own-kernel", polynomial_kernel, kernel=polynomial_kernel),
    lipschitz("lipschitz", 2, 0.7, (-1, 1), "euclidean"),
    lipschitz("lipschitz-own-metric", 3, 0.5, (2, 5), partial(cdist, metric="cityblock")),
    *(
        Case(f"relu-{kind}", c.ReluNetworks(2, kind=kind), 1, best=relu_with_bias)
        for kind in ("lower", "upper")
    ),
    Case("relu-no-bias", c.ReluNetworks(bias=False), 2, best=twins.relu_supremum),
    Case("shifted", c.Shifted(c.Stumps(), 3), 2, lambda X: stump_values(X) + 3),
    Case("shifted-by-x", c.Shifted(c.Thresholds(), np.sin), 1, lambda X: threshold_values(X) + np.sin(X.T)),
    Case("scaled", c.Scaled(c.Thresholds(), -2.5), 1, lambda X: -2.5 * threshold_values(X)),
    Case("complements", c.Scaled(c.Thresholds(), -1), 1, lambda X: -threshold_values(X)),
    Case(
        "nested",
        c.Symmetrized(c.ConvexHull(c.Scaled(c.EuclideanBall(), -3))),
        2,
        best=lambda X, w: 3 * np.linalg.norm(w @ X),
    ),
    Case("hull", c.ConvexHull(c.Stumps()), 2, stump_values),
    Case("symmetrized", c.Symmetrized(c.Thresholds()), 1, stump_values),
    Case(
        "mapped", c.Mapped(c.Thresholds(), lambda t: np.exp(-t), 3), 1, lambda X: np.exp(-threshold_values(X))
    ),
    Case(
        "mapped-real", c.Mapped(c.Shifted(c.Stumps(), 0.5), abs, 1), 2, lambda X: abs(stump_values(X) + 0.5)
    ),
    Case(
        "zero-one",
        c.LossClass(c.Stumps()),
        2,
        lambda Z: stump_values(Z[:, :-1]) != Z[:, -1],
        prepare=with_target,
    ),
    Case(
        "hinge",
        c.LossClass(c.Scaled(c.Stumps(), 0.5), "hinge"),
        2,
        lambda Z: 1 - 0.5 * stump_values(Z[:, :-1]) * Z[:, -1],
        prepare=with_target,
    ),
]


def those(condition):
    return pytest.mark.parametrize(
        "case", [case for case in CASES if condition(case.hypotheses)], ids=lambda case: case.name
    )


def having(capability):
    return those(lambda hypotheses: hasattr(hypotheses, capability))


every_class = those(lambda hypotheses: True)
binary_classes = those(lambda hypotheses: getattr(hypotheses, "binary", False))


def samples(p, extreme):
    rng = np.random.default_rng(p)
    yield from (rng.normal(size=(n, p)) for n in (1, 2, 7))
    yield np.ones((3, p))
    yield from (rng.integers(-1, 2, (7, p)).astype(float) for _ in range(3 if extreme else 1))
    if extreme:
        line = np.outer(np.arange(6.0), np.arange(1, p + 1))
        yield line
        yield 0.1 * line
        for direction in (np.inf, -np.inf):
            bent = line + 1
            bent[2, -1] = np.nextafter(bent[2, -1], direction)
            yield bent
        yield 2.0**52 + rng.integers(0, 3, (7, p))
        yield TINY * rng.integers(-2, 3, (6, p))
        yield rng.choice([-HUGE, np.nextafter(HUGE, 0), HUGE, HUGE / 2], (6, p))
        yield rng.choice([-HUGE, -1, -0.0, 0.0, TINY, HUGE], (6, p))


@cache
def problems(case):
    """Samples, each with the twin's members, weights of several kinds, and their true suprema."""
    found, rng = [], np.random.default_rng(0)
    for X in map(case.prepare, samples(case.p, case.extreme)):
        n = len(X)
        whole = np.column_stack(
            [rng.choice([-1, 1], (n, 2)), rng.integers(-3, 4, n), np.ones(n), -np.ones(n)]
        )
        weights = np.column_stack([whole, np.zeros(n), rng.normal(size=(n, 2))])
        members = np.array(list(case.members(X)), dtype=float) if case.members else None
        truth = (
            (members @ weights).max(axis=0)
            if case.members
            else np.array([case.best(X, w) for w in weights.T])
        )
        found.append((X, members, weights, truth))
    return found


def test_every_exported_class_is_under_contract():
    assert {type(case.hypotheses).__name__ for case in CASES} == set(c.__all__) - {
        "Hypothesis",
        "HypothesisClass",
    }


@every_class
def test_supremum_is_what_its_kind_says(case):
    kind = case.hypotheses.kind
    for X, _, weights, truth in problems(case):
        for part in (slice(None), slice(5)):
            excess = case.hypotheses.supremum(X, weights[:, part]) - truth[part]
            assert kind == "lower" or (excess >= -1e-6).all(), X
            assert kind == "upper" or (excess <= 1e-6).all(), X


@every_class
def test_supremum_ignores_row_order_and_batching_and_spoils_nothing(case):
    X, _, weights, _ = problems(case)[4]
    before = X.copy(), weights.copy()
    values = case.hypotheses.supremum(X, weights)
    assert values.dtype == np.float64
    assert case.hypotheses.supremum(X[::-1].tolist(), weights[::-1]) == pytest.approx(values, abs=1e-3)
    assert case.hypotheses.supremum(X, weights[:, -1:]) == pytest.approx(values[-1:])
    assert case.hypotheses.supremum(X, weights[:, :0]).shape == (0,)
    assert (before[0] == X).all()
    assert (before[1] == weights).all()


@binary_classes
def test_supremum_is_right_in_every_lane_and_for_large_weights(case):
    X, members, _, _ = problems(case)[4]
    rng = np.random.default_rng(1)
    for largest in (2, 4680, 30_000, 2**30):
        weights = rng.integers(-largest, largest + 1, (len(X), 70))
        weights[:, :2] = largest, -largest
        assert (case.hypotheses.supremum(X, weights) == (members @ weights).max(axis=0)).all()


@those(lambda hypotheses: hasattr(hypotheses, "witness") and hypotheses.kind != "upper")
def test_witness_is_a_member_that_attains_the_supremum(case):
    for X, members, weights, _ in problems(case):
        for w, value in zip(weights.T, case.hypotheses.supremum(X, weights), strict=True):
            witness = case.hypotheses.witness(X, w)
            values = witness(X)
            assert values @ w == pytest.approx(value, abs=1e-6), (X, w)
            assert witness(X[-1:]) == pytest.approx(values[-1:])
            assert witness.describe([f"feature {j}" for j in range(X.shape[1])])
            if getattr(case.hypotheses, "binary", False):
                assert (members == values).all(axis=1).any()


@those(lambda hypotheses: hasattr(hypotheses, "witness") and hypotheses.kind == "exact")
def test_witness_stays_in_the_class_on_new_rows(case):
    X, _, weights, _ = problems(case)[2]
    new = case.prepare(np.random.default_rng(2).normal(size=(12, case.p)))
    probes = np.random.default_rng(3).normal(size=(12, 8))
    for w in weights.T[[0, 1, -1]]:
        values = case.hypotheses.witness(X, w)(new)
        tried = np.column_stack([probes, values])
        assert (values @ tried <= case.hypotheses.supremum(new, tried) + 1e-6).all()


@having("value_range")
def test_value_range_holds_every_value(case):
    low, high = case.hypotheses.value_range
    X = problems(case)[2][0]
    assert (case.hypotheses.supremum(X, np.eye(len(X))) <= high + 1e-9).all()
    assert (case.hypotheses.supremum(X, -np.eye(len(X))) <= -low + 1e-9).all()


@having("rademacher_bound")
def test_analytic_bound_is_above_the_exact_average(case):
    X = problems(case)[2][0][:5]
    signs = np.array(twins.every_labelling(5), dtype=float)
    if case.members:
        average = (np.array(list(case.members(X))) @ signs.T).max(axis=0).mean() / 5
    else:
        average = np.mean([case.best(X, w) for w in signs]) / 5
    assert average - 1e-9 <= case.hypotheses.rademacher_bound(X) <= 4 * average


@having("second_moment")
def test_second_moment_is_above_that_of_any_member(case):
    """By Cauchy-Schwarz, a supremum is at most |w| times the largest norm of a member."""
    for X, _, weights, truth in problems(case):
        largest = math.sqrt(len(X) * case.hypotheses.second_moment(X))
        assert (truth <= np.linalg.norm(weights, axis=0) * largest + 1e-6).all()


@binary_classes
def test_dichotomies_are_the_twins(case):
    for X, members, _, _ in problems(case):
        result = rb.dichotomies(case.hypotheses, X)
        assert sorted(twins.columns(result.matrix)) == sorted(set(twins.columns(members.T))), X
        assert result.count == result.matrix.shape[1] <= case.hypotheses.growth(len(X), case.p) <= 2 ** len(X)
        assert (-1,) * len(X) in twins.columns(result.matrix)


@binary_classes
def test_shattering_is_decided_as_by_the_twin(case):
    for X, members, _, _ in problems(case):
        result, labellings = rb.shatter(case.hypotheses, X), set(twins.columns(members.T))
        assert result.shattered == (len(labellings) == 2 ** len(X))
        assert result.missing not in labellings
        assert not result.shattered or len(X) <= case.hypotheses.vc_dimension(case.p)


@having("shattered_set")
def test_shattered_set_is_shattered(case):
    X = case.hypotheses.shattered_set(case.p)
    assert X.shape[1] == case.p
    assert len(set(case.members(X))) == 2 ** len(X)
    assert case.hypotheses.shattered_set(case.p, 1).shape == (1, case.p)
    if hasattr(case.hypotheses, "shattered_size"):
        assert case.hypotheses.shattered_size(case.p) == len(X)
    if case.name not in ("trees-2-2d", "convex-2d"):
        assert len(X) == case.hypotheses.vc_dimension(case.p)
        with pytest.raises(rb.InputError):
            case.hypotheses.shattered_set(case.p, len(X) + 1)


@every_class
def test_bad_input_is_refused(case):
    X, _, weights, _ = problems(case)[2]
    for bad in ((X * np.nan, weights), (X, weights[1:]), (X, weights + np.inf), (X[:0], weights[:0])):
        with pytest.raises(rb.InputError):
            case.hypotheses.supremum(*bad)


@every_class
def test_class_is_frozen(case):
    assert isinstance(case.hypotheses, c.HypothesisClass)
    with pytest.raises(dataclasses.FrozenInstanceError):
        case.hypotheses.kind = "lower"
