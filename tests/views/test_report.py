import base64
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gmmcolor
from tests.synthetic import flat

HOSTILE_FILE, HOSTILE_NAME = "<img onerror=alert(1) src=x>.png", "</h3><script>alert(2)</script>$x"
BROWSER = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


def pictures(html):
    encoded = re.findall(r'src="data:image/webp;base64,([^"]+)"', html)
    return [base64.b64decode(text) for text in encoded]


@pytest.fixture
def page(sample_model, samples, save):
    exif = Image.Exif()
    exif[0x013B] = "Secret Photographer"
    odd = Path(save(f"private/in/{HOSTILE_FILE}", flat((255, 0, 255)), exif=exif)).resolve()
    edited = json.loads(sample_model.read_text()) | {"names": [HOSTILE_NAME, "b", "c"]}
    Path("m.json").write_text(json.dumps(edited))
    return gmmcolor.report("m.json", [samples, odd], output="r.html", plots="plots").html


def test_the_page_shows_the_images_and_gives_nothing_away(page, samples):
    assert Path("r.html").read_text(encoding="utf-8") == page
    assert "shows 61 of the 61 images" in page
    assert page.index("Outliers") < page.index("&lt;img onerror") < page.index("Between two")
    assert page.count("<svg") == len(list(Path("plots").glob("*.svg"))) == 7
    for secret in ("private", str(samples), "<script", "<img onerror"):
        assert secret not in page
    assert len(pictures(page)) == 61
    assert not any(
        b"Secret" in data or Image.open(io.BytesIO(data)).getexif() for data in pictures(page)
    )


def test_the_most_typical_image_comes_first(page, samples):
    rows = gmmcolor.assign("m.json", samples / "sunsets")
    typical = Path(rows["path"][rows["log_density"].argmax()]).name
    assert re.search(r"<figcaption>(.*?)<", page)[1] == typical


@pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH to open the report in")
def test_a_browser_finds_no_error_and_makes_no_request(page, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def visit(name):
        own = [f"--user-data-dir={tmp_path / 'profile'}", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command = [BROWSER, *flags.split(), *own, (tmp_path / name).as_uri()]
        return subprocess.run(command, capture_output=True, text=True, timeout=90, check=True)

    # The page's policy forbids every request, so an attempt at one is a console error.
    Path("leaky.html").write_text(
        page.replace("<main>", '<main><img src="x.png">'), encoding="utf-8"
    )
    assert "CONSOLE" in visit("leaky.html").stderr
    done = visit("r.html")
    assert "CONSOLE" not in done.stderr
    assert "<figcaption>&lt;img onerror=alert(1) src=x&gt;.png</figcaption>" in done.stdout
    assert "<script" not in done.stdout


def test_a_large_collection_shows_a_part_and_says_so(save):
    path = save("a.png", flat((10, 20, 30)))
    colors = np.random.default_rng(0).random((5000, 3))
    Path("t.csv").write_text(
        "path,r,g,b\n" + "".join(f"{path},{r},{g},{b}\n" for r, g, b in colors)
    )
    html = gmmcolor.report(gmmcolor.fit("t.csv", 2, starts=1), "t.csv").html
    assert len(pictures(html)) < 200
    assert re.search(r"shows \d+ of the 5,000 images", html)
    assert re.search(r"Showing 32 of [\d,]{5}", html)


def test_pixel_and_layout_models_have_pictures_of_their_own(samples):
    forests = samples / "forests"
    pixels = gmmcolor.fit(forests, 3, features="pixels", starts=1)
    html = gmmcolor.report(pixels, forests).html
    painted = Image.open(io.BytesIO(pictures(html)[-1])).convert("RGB")
    assert {"#" + bytes(color).hex() for _, color in painted.getcolors()} == set(
        pixels.model.colors
    )
    layout = gmmcolor.fit(forests, 1, features="layout", size=8, rank=2)
    captions = set(re.findall(r"<figcaption>(\w+)", gmmcolor.report(layout, forests).html))
    assert {"mean", "variance", "component", "sampled"} <= captions
