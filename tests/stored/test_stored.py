"""Models and feature files that any release has written must open in every later one."""

from pathlib import Path

import pandas as pd
import pytest

import gmmcolor
from gmmcolor.files import feature_file, model_file

HERE = Path(__file__).parent
MODELS = sorted(HERE.glob("*/*/model.json"))


def test_the_current_versions_have_their_files():
    assert len(list(HERE.glob(f"{model_file.FORMAT_VERSION}/*/model.json"))) == 12
    assert len(list(HERE.glob(f"{feature_file.FORMAT_VERSION}/*.npz"))) == 4


@pytest.mark.parametrize("model", MODELS, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_stored_files_give_their_assignments(model, monkeypatch):
    monkeypatch.chdir(model.parents[1])
    expected = pd.read_csv(model.with_name("assignments.csv"))
    features = Path(model.parent.name.removesuffix("-classifier") + ".npz")
    for source in ["images", features] if features.exists() else ["table.csv"]:
        rows = pd.DataFrame(gmmcolor.assign(model, source))
        pd.testing.assert_frame_equal(rows[list(expected)], expected, rtol=1e-6, atol=1e-9)
