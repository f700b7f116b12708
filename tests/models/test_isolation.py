import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import gmmcolor


def library(seed, count=500):
    """Mean colors as photos have them: near gray, and of any lightness but the ends."""
    rng = np.random.default_rng(seed)
    return (rng.beta(7, 7, (count, 1)) + rng.standard_t(6, (count, 3)) * 0.03).clip(0, 1)


JUNK = np.array([(0, 0, 0), (0.01, 0.01, 0.01), (1, 1, 1), (0.7, 0.2, 0.7), (0.2, 0.7, 0.3)])


@pytest.mark.parametrize("k", [4, "auto"])
@pytest.mark.parametrize("seed", range(3))
def test_junk_is_flagged_and_few_photos_are(seed, k):
    colors = np.vstack([library(seed), JUNK])
    flagged = gmmcolor.fit(colors, k, features="mean", output="out").assignments["outlier"]
    assert flagged[500:].all()
    assert flagged[:500].mean() <= 0.02
    assert np.array_equal(gmmcolor.assign("out", colors)["outlier"], flagged)
    assert gmmcolor.assign("out", library(9))["outlier"].mean() < 0.04


def test_a_model_without_the_summary_keeps_the_ellipsoid_test():
    colors = np.vstack([library(0), JUNK])
    result = gmmcolor.fit(colors, 4, features="mean", output="out")
    document = json.loads(Path("out/model.json").read_text())
    del document["isolation"]
    Path("plain.json").write_text(json.dumps(document))
    flagged = gmmcolor.assign("plain.json", colors)["outlier"]
    assert np.array_equal(flagged, result.model.mixture.evaluate(colors).outlier)
    assert not flagged[500:].all()


@pytest.mark.parametrize("count", [40, 500, 20_000])
def test_the_summary_is_small_and_holds_no_row(count):
    colors = np.vstack([library(0, count), JUNK])
    isolation = gmmcolor.fit(colors, 3, features="mean").model.isolation
    assert len(isolation.centers) <= min(128, count / 4)
    assert cdist(isolation.centers, colors).min() > 1e-5
