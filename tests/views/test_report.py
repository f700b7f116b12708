import base64
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urljoin

import numpy as np
import pytest
from PIL import Image

import gmmcolor
from gmmcolor.views import page as views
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


def test_every_photo_can_be_reached_most_typical_first(save, monkeypatch):
    monkeypatch.setattr(views, "FOLD_SIZE", 30)
    colors = np.random.default_rng(0).normal(128, 9, (100, 3)).astype(np.uint8)
    paths = [save(f"in/{n}.png", flat(color)) for n, color in enumerate(colors)]
    gmmcolor.features(paths, output="all.npz")
    result = gmmcolor.fit("all.npz", 1)
    rows = sorted(result.assignments, key=lambda row: (row["outlier"], -row["log_density"]))
    os.remove(rows[50]["path"])  # it is still listed
    html = gmmcolor.report(result, "all.npz").html
    assert re.findall(r'title="(\d+\.png)"', html) == [Path(row["path"]).name for row in rows]
    assert html.count("data:image/webp") == 99
    assert "shows 99 of the 100 images" in html
    assert html.count("<details>") == 3


def test_shares_and_strips_are_those_of_the_images_shown(sample_model, samples, save):
    shown = [samples / "forests" / f"forest_0{n}.jpg" for n in (1, 2, 3)]
    html = gmmcolor.report(sample_model, [*shown, samples / "sunsets" / "sunset_01.jpg"]).html
    assert sorted(re.findall(r"<small>([\d.]+)%</small></a>", html)) == ["0.0", "25.0", "75.0"]

    halves = flat((255, 0, 0), 40, 40)
    halves[:, 30:] = (0, 0, 255)
    html = gmmcolor.report(gmmcolor.fit(halves, 1), halves).html
    strip = re.findall(r"flex: ([\d.]+); background: (#\w+)", html.partition("bar strip")[2])
    assert strip == [("0.7500", "#ff0000"), ("0.2500", "#0000ff")]


def test_links_lead_to_the_files(sample_model, save):
    path = save("in/a #1?%.png", flat((20, 90, 30)))
    assert '.png"><img' not in gmmcolor.report(sample_model, path).html
    for output in ("out/r.html", None):
        html = gmmcolor.report(sample_model, path, links=True, output=output).html
        address = urljoin(
            Path("out/r.html").resolve().as_uri(),
            re.search('"([^"]*)"><img', html.split("<a href=")[-1])[1],
        )
        assert address == Path(path).resolve().as_uri()


def test_skipped_files_and_confusions_are_listed(samples):
    classifier = gmmcolor.train(samples, 1)
    for label, source in (("forests", "forests/forest"), ("cloudy_skies", "sunsets/sunset")):
        Path("private", label).mkdir(parents=True)
        for n in (1, 2):
            shutil.copy(samples / f"{source}_0{n}.jpg", Path("private", label))
    Path("private/forests/<b>.jpg").touch()
    html = gmmcolor.report(classifier, "private").html
    assert re.findall(r'%">(\d+)</td>', html) == list("002020")
    assert "50.0% right" in html
    assert "cloudy_skies <small>taken for</small> sunsets" in html
    assert "<li>forests/&lt;b&gt;.jpg</li>" in html
    assert "the file is empty" in html
    assert "private" not in html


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
