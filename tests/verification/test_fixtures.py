"""Files of format 1, which every later version must open, verify and predict with."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import riskbound as rb

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
MODELS = json.loads((FOLDER / "predictions.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:.*was saved with scikit-learn")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("results/*.json")), ids=lambda path: path.stem)
def test_a_result_still_verifies(path):
    assert rb.verify(path).failed == ()


@pytest.mark.parametrize("name", MODELS)
def test_a_model_still_predicts_and_bears_out_its_certificate(name):
    path, data, expected = (
        FOLDER / "models" / f"{name}.model",
        FOLDER / MODELS[name]["table"],
        MODELS[name]["predictions"],
    )
    rows = rb.read_table(data).drop(["y"]).take(np.arange(12))
    predictions = rb.load(path).predict(rows).tolist()
    if expected is None:  # The randomised classifier draws afresh.
        assert set(predictions) <= {"no", "yes"}
    else:
        assert predictions == pytest.approx(expected, abs=1e-9)
    result = rb.verify(FOLDER / "results" / f"{name}.json", data=data, model=path)
    assert (result.failed, result.recounted) == ((), True)


def test_a_selection_is_still_recounted():
    result = rb.verify(FOLDER / "results" / "selection.json", data=FOLDER / "scores.csv")
    assert (result.failed, result.recounted) == ((), True)


def test_the_models_hold_every_storable_type():
    sources = "".join(path.read_text(encoding="utf-8") for path in Path(rb.__file__).parent.rglob("*.py"))
    manifests = "".join(
        zipfile.Path(path, "model.json").read_text() for path in FOLDER.glob("models/*.model")
    )
    assert (
        set(re.findall(r'@storable\("(.+)"\)', sources)) - set(re.findall(r'"type": "(.+?)"', manifests))
        == set()
    )
    assert ".skops" in manifests
