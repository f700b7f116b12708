"""`palette`, `report` and `sort`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from pylette import extract_colors
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import copies, costs, faster, files_in, once, ours, race, row
from gmmcolor.color.spaces import from_hex, from_srgb


def palette_errors(path):
    photo = Image.open(path)
    pixels = from_srgb(pixels_of(path).reshape(-1, 3), "oklab")
    palettes = {
        "gmmcolor": [255 * from_hex(color) for color in gmmcolor.palette(path, 5)["color"]],
        "Pylette": [color.rgb for color in extract_colors(path, 5).colors],
        "median cut": photo.quantize(5, Image.Quantize.MEDIANCUT).getpalette()[:15],
        "octree": photo.quantize(5, Image.Quantize.FASTOCTREE).getpalette()[:15],
    }
    centers = {n: from_srgb(np.reshape(p, (-1, 3)) / 255, "oklab") for n, p in palettes.items()}
    centers["KMeans"] = KMeans(5, n_init=10, random_state=0).fit(pixels).cluster_centers_
    return {n: np.sqrt(cdist(pixels, c, "sqeuclidean").min(1).mean()) for n, c in centers.items()}


def run(data, scratch):
    kodak = files_in(data / "kodak")
    errors = pd.DataFrame(map(palette_errors, kodak))
    row("palette -k 5, Kodak: RMS Oklab error", errors.mean().round(4).to_dict())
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
