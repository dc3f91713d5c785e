import json

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import riskbound as rb
from riskbound.capacity.random_labels import random_label_test

X = np.random.default_rng(0).normal(size=(100, 3))


def test_a_memoriser_scores_one_and_a_constant_nothing():
    assert random_label_test(DecisionTreeClassifier(), X, draws=3).estimate == 1
    constant = random_label_test(DummyClassifier(strategy="constant", constant=1), X, draws=40)
    assert abs(constant.estimate) < 3 * constant.stderr < 0.07


def test_it_lies_just_below_the_rademacher_average_of_its_class():
    result = random_label_test(DecisionTreeClassifier(max_depth=1), X, draws=60)
    exact = rb.rademacher(rb.classes.Stumps(), X, draws=2000).estimate
    assert 0.6 * exact < result.estimate < exact
    assert result.accuracy == pytest.approx((1 + result.estimate) / 2)


def test_a_regressor_is_judged_by_its_sign():
    assert random_label_test(LinearRegression(), np.eye(20), draws=2).accuracy == 1


def test_the_seed_alone_decides_and_the_estimator_is_left_alone():
    estimator = ExtraTreeClassifier(max_depth=3)
    serial = random_label_test(estimator, X, draws=6, rng=1)
    with parallel_config(backend="threading"):
        assert random_label_test(estimator, X, draws=6, rng=1, n_jobs=2) == serial
    assert random_label_test(estimator, X, draws=6, rng=2).accuracies != serial.accuracies
    assert estimator.random_state is None
    assert not hasattr(estimator, "tree_")


def test_a_labelling_with_one_class_counts_as_fitted():
    assert random_label_test(LogisticRegression(), [[0.0]], draws=2).estimate == 1


def test_it_says_that_it_is_no_certificate():
    result = random_label_test(LogisticRegression(), X, draws=2)
    assert "never a certificate" in " ".join(repr(result).split())
    assert json.loads(json.dumps(result.to_dict()))["kind"] == "lower"
    assert not hasattr(result, "upper")


@pytest.mark.parametrize(
    ("estimator", "rows", "options", "message"),
    [
        (LogisticRegression, X, {}, "instance"),
        (LogisticRegression(), [], {}, "at least one row"),
        (LogisticRegression(), X, {"draws": 1}, "draws"),
        (LogisticRegression(), X, {"n_jobs": 0}, "n_jobs"),
        (LogisticRegression(), np.full((30, 1), np.nan), {}, "could not fit"),
    ],
)
def test_bad_input(estimator, rows, options, message):
    with pytest.raises(rb.InputError, match=message):
        random_label_test(estimator, rows, **options)


def test_class_weights_may_name_the_labels_0_and_1():
    rows = np.random.default_rng(0).normal(size=(20, 60))
    assert (
        random_label_test(LogisticRegression(C=100, class_weight={0: 1, 1: 3}), rows, draws=3).estimate == 1
    )
