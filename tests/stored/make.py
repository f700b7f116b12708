"""Write a small file of each stored format and model kind, with its expected assignments.

python tests/stored/make.py FORMAT_VERSION

Run it once for a new format version. The folders of earlier versions never change.
"""

import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import gmmcolor

LAYOUT = {"features": "layout", "size": 4, "shift": 1, "rank": 1, "flip": True, "rotate": True}
MODELS = {
    "mean": {"space": "lab", "covariance": "diag"},
    "pixels": {"features": "pixels", "ignore": ["white"]},
    "shares": {"features": "shares"},
    "layout": LAYOUT,
    "table": {},
    "rank": {"rank": 1},
}


def main(folder):
    samples = Path(__file__).resolve().parents[2] / "sample_images"
    folder.mkdir()
    os.chdir(folder)
    for path in sorted(samples.glob("*/*_0[1-4].jpg")):
        target = Path("images", path.parent.name, f"{path.stem}.png")
        target.parent.mkdir(parents=True, exist_ok=True)
        Image.open(path).resize((10, 7)).save(target)
    rows = np.random.default_rng(0).normal(np.arange(24)[:, None] % 2 * 6, 1, (24, 3)).round(2)
    lines = (f"{x},{y},{z},{'ab'[n % 2]}\n" for n, (x, y, z) in enumerate(rows))
    Path("table.csv").write_text("x,y,z,kind\n" + "".join(lines))
    for name, options in MODELS.items():
        source, label = ("table.csv", "kind") if name in ("table", "rank") else ("images", None)
        gmmcolor.fit(source, 2, output=name, **options)
        gmmcolor.train(
            source, 1 + (name == "pixels"), label=label, output=f"{name}-classifier", **options
        )
        gmmcolor.assign(f"{name}-classifier", source, output=f"{name}-classifier/assignments.csv")
        if source == "images":
            recipe = {key: options.get(key) for key in ("features", "size", "ignore")}
            gmmcolor.features(source, output=f"{name}.npz", **recipe)
    for unneeded in [*Path().rglob(".gmmcolor-*"), *Path().rglob("components.csv")]:
        unneeded.unlink()


if __name__ == "__main__":
    main(Path(__file__).resolve().with_name(sys.argv[1]))
