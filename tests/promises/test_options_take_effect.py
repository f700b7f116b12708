"""Each option changes the result, and in the way that the manual says."""

import time

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import gmmcolor


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


def means_of_points(seed):
    points = np.random.default_rng(0).uniform(size=(200, 2))
    return gmmcolor.fit(points, 6, starts=1, seed=seed).model.mixture.means.tolist()


def means_of_thumbnails(seed):
    result = gmmcolor.fit(noise(0, 30, 4, 4), 3, features="layout", size=4, starts=1, seed=seed)
    return result.model.mixture.means.tolist()


def colors_of_a_palette(seed):
    return list(gmmcolor.palette(noise(0, 30, 30), 7, seed=seed)["color"])


@pytest.mark.parametrize("outcome", [means_of_points, means_of_thumbnails, colors_of_a_palette])
def test_the_seed_decides_among_equally_good_fits(outcome):
    first = outcome(seed=1)
    assert outcome(seed=1) == first
    assert outcome(seed=2) != first


def test_the_command_line_passes_the_seed_on(cli):
    points = np.random.default_rng(0).uniform(size=(200, 2))
    pd.DataFrame(points, columns=["x", "y"]).to_csv("points.csv", index=False)
    for seed in (1, 2):
        cli("fit", "points.csv", "-k", 6, "--starts", 1, "--seed", seed, "-o", seed)
        assert np.allclose(gmmcolor.load(str(seed)).mixture.means, means_of_points(seed))
    assert not np.allclose(means_of_points(1), means_of_points(2))


@pytest.mark.parametrize(
    ("flags", "priors"),
    [([], [0.8, 0.2]), (["--priors", "data"], [0.8, 0.2]), (["--priors", "equal"], [0.5, 0.5])],
)
def test_priors_enter_bayes_rule(cli, flags, priors):
    rng = np.random.default_rng(0)
    classes = {"common": rng.normal(0, 1, 80), "rare": rng.normal(2, 1, 20)}
    table = pd.concat(pd.DataFrame({"x": x, "kind": name}) for name, x in classes.items())
    table.to_csv("table.csv", index=False)
    cli("train", "table.csv", "--label", "kind", "-k", 1, "--prior", 0, *flags, "-o", "model")

    x = np.linspace(-1, 3, 9)
    joint = np.array([norm.pdf(x, own.mean(), own.std()) for own in classes.values()]).T * priors
    rows = gmmcolor.assign("model", pd.DataFrame({"x": x}))
    assert rows["p_0"] == pytest.approx(joint[:, 0] / joint.sum(axis=1), abs=1e-6)


@pytest.mark.parametrize(("priors", "weights"), [(None, [0.5, 0.5]), ("data", [0.75, 0.25])])
def test_swatches_have_equal_priors_unless_told_otherwise(save, priors, weights):
    save("swatches/dark/0.png", noise(0, 30, 10) // 2)
    save("swatches/light/0.png", noise(1, 10, 10) // 2 + 128)
    model = gmmcolor.train("swatches", 1, features="pixels", priors=priors).model
    assert model.weights == pytest.approx(weights)


@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_the_cache_keeps_fast_and_exact_features_apart(save, order):
    # Clipping at full size pulls the mean of such harsh noise away from that of the blocks.
    save("photo.jpg", (noise(0, 1024, 1024) > 200) * np.uint8(255), quality=30)
    time.sleep(0.05)  # a file that has only just changed is not cached

    def mean_color(**options):
        return list(gmmcolor.features("photo.jpg", **options))

    uncached = {fast: mean_color(fast=fast, cache=False) for fast in order}
    assert uncached[True] != uncached[False]
    for fast in order:
        assert mean_color(fast=fast) == uncached[fast]
        assert gmmcolor.cache().size > 0


def test_a_weight_in_a_layout_fit_counts_like_repeats():
    images = noise(0, 8, 4, 4) // 8
    images[:4, :2] += 200
    images[4:, 2:] += 200
    weights = np.array([9, 1, 3, 2, 1, 1, 2, 1])
    options = {"k": 2, "features": "layout", "size": 4}

    weighted = gmmcolor.fit(images, weights=weights, **options).model
    repeated = gmmcolor.fit(images.repeat(weights, axis=0), **options).model
    assert weighted.weights == pytest.approx([0.75, 0.25])
    assert weighted.mixture.means == pytest.approx(repeated.mixture.means)
    assert weighted.fit.bic == pytest.approx(repeated.fit.bic)


def test_a_large_image_counts_no_more_than_a_small_one_in_shares():
    tints = np.random.default_rng(0).integers(0, 190, (8, 1, 1, 3), np.uint8)
    images = list(tints + noise(1, 8, 8, 8) // 4)
    enlarged = [images[0].repeat(16, axis=0).repeat(16, axis=1), *images[1:]]

    expected, found = (gmmcolor.fit(each, 2, features="shares") for each in (images, enlarged))
    assert found.model.mixture.means == pytest.approx(expected.model.mixture.means)
    assert found.assignments["log_density"] == pytest.approx(expected.assignments["log_density"])
