import copy
import pickle
from dataclasses import FrozenInstanceError, replace
from fractions import Fraction

import numpy as np
import pytest

import riskbound as rb
from riskbound.core.ledger import Charge, Ledger, shares


def test_a_ledger_cannot_be_overspent_even_by_one_ulp():
    ledger = Ledger(0.5).spend("a", "t", 0.25)
    assert ledger.spend("b", "t", 0.25).spent == 0.5
    with pytest.raises(rb.InputError, match="more than delta"):
        ledger.spend("b", "t", np.nextafter(0.25, 1))
    assert len(ledger) == 1


@pytest.mark.parametrize("share", [0, -0.01, float("nan"), 1])
def test_a_share_must_be_a_probability(share):
    with pytest.raises(rb.InputError):
        Charge("a", "t", share)


def test_shares_never_add_up_to_more_than_delta():
    generator = np.random.default_rng(0)
    for _ in range(300):
        delta = 10 ** generator.uniform(-300, -0.1)
        parts = shares(delta, generator.random(generator.integers(1, 30)) + 0.01)
        assert sum(map(Fraction, parts)) <= Fraction(delta)
        assert delta * (1 - 1e-12) <= sum(parts) <= delta


def test_a_certificate_is_frozen_and_keeps_its_ledger_within_delta():
    certificate = rb.certify_counts(3, 100)
    with pytest.raises(FrozenInstanceError):
        certificate.upper = 0
    with pytest.raises(rb.InputError, match="budget"):
        replace(certificate, delta=0.01)
    assert copy.deepcopy(certificate).ledger.budget == 0.05
    assert pickle.loads(pickle.dumps(certificate)) == certificate
