"""What color management, `--fast`, backdrops and very large photos cost."""

import numpy as np
from PIL import Image

import gmmcolor
from benchmarks.timing import copies, costs, files_in, once, ours, race, row
from tests.odd_images import P3, rgb_profile
from tests.synthetic import leaf


def run(data, scratch):
    camera = data / "camera"
    for name, profile in (("plain", None), ("p3", rgb_profile(P3))):
        (scratch / name).mkdir()
        for path in files_in(camera):
            Image.open(path).save(scratch / name / path.name, quality=92, icc_profile=profile)
    tagged, plain = race(ours("features", scratch / "p3"), ours("features", scratch / "plain"))
    costs("Mean, camera photos tagged Display P3", tagged, "untagged", plain)

    fast, full = race(ours("features", camera, "--fast"), ours("features", camera))
    costs("Mean, camera, --fast", fast, "without", full)
    one, other = (gmmcolor.features(camera, fast=on, cache=False) for on in (True, False))
    moved = max(np.abs(one[channel] - other[channel]).max() for channel in "rgb")
    row("Largest change of a mean with --fast", f"{255 * moved:.2f} levels")

    for size, quality, backdrop in (
        (1000, 75, "white"),
        (1000, 75, "border"),
        (400, 90, "white"),
        (400, 75, "white"),
    ):
        leaf(size=size).save(scratch / "leaf.jpg", quality=quality)
        fitted = gmmcolor.fit(scratch / "leaf.jpg", 2, features="pixels", ignore=backdrop)
        row(
            f"A 10% lesion, {size} px, quality {quality}, --ignore {backdrop}",
            f"{fitted.assignments[0]['share_1']:.2%}",
        )

    Image.open(files_in(camera)[1]).resize((16320, 12240)).save(scratch / "huge.jpg")
    folder = copies([scratch / "huge.jpg"], scratch / "huge", 4)
    for extra in ((), ("--features", "pixels"), ("--ignore", "border")):
        own = once(ours("fit", folder, "-k", 1, "--jobs", 8, "-o", scratch / "out", *extra))
        row(f"Four 200 MP photos, 8 threads {' '.join(extra)}", own, "", f"{own.megabytes:.0f} MB")
