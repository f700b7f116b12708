"""The default fit on labeled tables, and junk frames planted among photos."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import faster, files_in, race_calls, row

SEEDS = range(10)
TINTS = [(1.3, 0.5, 1.3), (0.5, 1.3, 0.5), (0.4, 1.1, 1.3), (1.4, 0.6, 0.6), (1.2, 1.2, 0.4)]
SPOILERS = {
    "blank": lambda photo, rng: 0 * photo + rng.choice([0, 3, 250, 255]),
    "night": lambda photo, rng: photo * rng.uniform(0.04, 0.15),
    "tinted": lambda photo, rng: photo * rng.choice(TINTS),
}


def run(data, scratch):
    tables(data / "clusters")
    junk(files_in(data / "scenes"))


def read(path):
    table = pd.read_csv(path)
    return table.drop(columns="label").to_numpy(float), table["label"]


def tables(folder):
    means = []
    for path in sorted(folder.glob("*.csv")):
        points, labels = read(path)
        given, chosen = (
            [gmmcolor.fit(points, k, seed=seed) for seed in SEEDS]
            for k in (labels.nunique(), "auto")
        )
        means.append([agreement(labels, given), agreement(labels, chosen)])
        counts = sorted({len(fit.model.names) for fit in chosen})
        row(path.stem, labels.nunique(), *np.round(means[-1], 2), counts)
    row("mean", "", *np.mean(means, axis=0).round(3))

    points, _ = read(folder / "a3.csv")

    def each_k(threads):
        with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
            return [GaussianMixture(k, random_state=0).fit(points) for k in range(1, 56)]

    own, *others = race_calls(lambda: gmmcolor.fit(points), lambda: each_k(1), lambda: each_k(2))
    faster("API, -k auto on a3", own, "scikit-learn, each K up to 55", min(others))


def agreement(labels, fits):
    return np.mean([adjusted_rand_score(labels, fit.assignments["cluster"]) for fit in fits])


def junk(paths):
    rng, photos = np.random.default_rng(1), [pixels_of(path) for path in paths]
    for name, spoil in SPOILERS.items():
        caught, others = [], []
        for _ in range(20):
            chosen = [photos[index] for index in rng.permutation(len(photos))[:505]]
            chosen[500:] = [spoil(p, rng).clip(0, 255).astype(np.uint8) for p in chosen[500:]]
            flagged = gmmcolor.fit(chosen).assignments["outlier"]
            caught.append(flagged[500:].mean())
            others.append(flagged[:500].mean())
        rest = f"of the others {np.mean(others):.1%}, at most {max(others):.1%}"
        row(f"Five {name} frames among 500 scenes", f"{np.mean(caught):.0%} flagged", rest)
