"""Published optima, the choice of K, `shares`, and plain points."""

import numpy as np
from sklearn.mixture import GaussianMixture

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import costs, faster, files_in, ours, race, race_calls, row

MCLUST = [
    ("faithful", "full", 2, -1130.264),
    ("faithful", "tied", 3, -1126.326),
    ("iris", "full", 3, -180.1858),
    ("iris", "tied", 3, -256.3547),
    ("iris", "diag", 3, -307.1808),
]


def run(data, scratch):
    for name, shape, k, published in MCLUST:
        table = data / "tables" / f"{name}.csv"
        fit = gmmcolor.fit(table, k, covariance=shape, prior=0, tol=1e-8).model.fit
        row(f"{name}, {shape}, K = {k}", f"{fit.n * fit.mean_log_likelihood:.3f}", published)
    for name in ("faithful", "iris"):
        row(f"-k auto, {name}", len(gmmcolor.fit(data / "tables" / f"{name}.csv").model.names))
    photos = files_in(data / "kodak") + files_in(data / "camera")
    sizes = [len(gmmcolor.fit(path, features="pixels").model.names) for path in photos]
    row("-k auto, pixels of each of 20 photos", sorted(sizes))

    mean = ours("fit", data / "camera", "-k", 3, "-o", scratch)
    shares, mean = race([*mean, "--features", "shares"], mean)
    costs("shares, camera", shares, "mean", mean)

    rng = np.random.default_rng(0)
    pixels = np.concatenate([pixels_of(path).reshape(-1, 3) for path in photos[4:8]])
    points = (rng.permutation(pixels)[:1_000_000] + rng.random((1_000_000, 3))) / 256
    other = GaussianMixture(8, random_state=0)
    own, theirs = race_calls(lambda: gmmcolor.fit(points, 8), lambda: other.fit(points))
    score = gmmcolor.fit(points, 8).model.fit.mean_log_likelihood
    job = f"API, a million points, K = 8: log-likelihood {score:.3f}"
    faster(job, own, f"scikit-learn, {other.score(points):.3f}", theirs)
