"""`palette`, `report` and `sort`."""

import sys
from pathlib import Path

import numpy as np
from pylette import extract_colors
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import copies, costs, faster, files_in, once, ours, race, row
from gmmcolor.color.spaces import from_hex, from_srgb


def run(data, scratch):
    kodak, errors = files_in(data / "kodak"), []
    for path in kodak:
        pixels = from_srgb(pixels_of(path).reshape(-1, 3), "oklab")
        own = np.array([from_hex(color) for color in gmmcolor.palette(path, 5)["color"]])
        other = np.array([color.rgb for color in extract_colors(path, 5).colors]) / 255
        best = KMeans(5, n_init=10, random_state=0).fit(pixels).cluster_centers_
        palettes = (from_srgb(own, "oklab"), best, from_srgb(other, "oklab"))
        errors.append([np.sqrt(cdist(pixels, p, "sqeuclidean").min(1).mean()) for p in palettes])
    own, best, other = np.transpose(errors)
    peers = f"KMeans: {best.mean():.4f}; Pylette: {other.mean():.4f}"
    row(
        "palette, Kodak: RMS Oklab error",
        f"{own.mean():.4f}",
        peers,
        f"worst {max(own / best):.3f}x",
    )
    pylette = [Path(sys.executable).with_name("pylette"), *kodak, "--n", 5]
    own, other = race(ours("palette", *kodak, "-k", 5), pylette)
    faster("palette, Kodak", own, "Pylette", other)

    fit = ours("fit", data / "scenes", "-k", 4, "-o", scratch / "out")
    with_report, alone = race([*fit, "--report"], fit)
    costs("fit --report, scenes", with_report, "fit alone", alone)
    many = copies(files_in(data / "scenes"), scratch / "many", 20_000)
    own = once(ours("fit", many, "-k", 12, "--report", "-o", scratch / "out"))
    size = (scratch / "out" / "report.html").stat().st_size
    row("fit --report, 20,000 photos, K = 12", own, "", f"a page of {size / 1e6:.1f} MB")
    own = once(ours("sort", scratch / "out", many, "--into", scratch / "sorted"))
    costs("sort, 20,000 photos", own, "assign", once(ours("assign", scratch / "out", many)))
