"""Make docs/pictures/ again, by running the commands of the tutorial and the guides.

python scripts/draw_pictures.py

It needs Chromium on PATH, for the picture of the report.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image

import gmmcolor

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
GAP = 12


def follow(page):
    """Run its shell examples in the working folder, with this Python's gmmcolor."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "GMMCOLOR_CACHE_DIR": "cache"}
    for code in re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        subprocess.run(["bash", "-ec", code], env=environment, check=True)


def screenshot(browser, page, width, height):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --hide-scrollbars --user-data-dir=profile"
    flags += f" --screenshot=screenshot.png --window-size={width},{height}"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"  # Chromium refuses to start as root without it
    command = [browser, *flags.split(), Path(page).resolve().as_uri()]
    subprocess.run(command, capture_output=True, check=True)
    return Image.open("screenshot.png")


def row(*pictures, height):
    """Images or files, side by side on white."""
    images = [each if isinstance(each, Image.Image) else Image.open(each) for each in pictures]
    widths = [round(image.width * height / image.height) for image in images]
    sheet, left = Image.new("RGB", (sum(widths) + GAP * (len(images) - 1), height), "white"), 0
    for image, width in zip(images, widths, strict=True):
        scaled = image.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS)
        sheet.paste(scaled, (left, 0), scaled)
        left += width + GAP
    return sheet


def pictures(browser):
    samples = sorted(Path("sample_images").glob("*/*_0[12].jpg"), reverse=True)
    yield "samples", row(*samples, height=96)
    yield "report", screenshot(browser, "gmmcolor-out/report.html", 1200, 1780)
    gmmcolor.report("gmmcolor-out", "sample_images", plots="plots", plot_format="png")
    yield "clusters", row("plots/pair-01-r-g.png", height=400)
    sky = "sample_images/cloudy_skies/cloudy_sky_01.jpg"
    yield "clouds", row(sky, "clouds/labels/cloudy_sky_01.png", height=220)

    sunset = "sample_images/sunsets/sunset_01.jpg"
    swatches = [Image.new("RGB", (2, 5), color) for color in gmmcolor.palette(sunset, 5)["color"]]
    yield "palette", row(sunset, *swatches, height=176)
    yield "shirts", row(*sorted(Path("shop/photos").iterdir()), height=160)
    leaf = "leaves/photos/leaf-6.jpg", *Path("leaves/measured/overlays").glob("leaf-6.*")
    yield "lesions", row(*leaf, height=320)
    yield (
        "seeds",
        row("seeds/tray.jpg", *Path("seeds/measured/overlays").glob("tray.*"), height=320),
    )
    found = Path("robot/found/overlays").glob("3.*")
    yield "robot", row("robot/frames/2.jpg", "robot/masks/2.png", *found, height=210)

    for name, folder in (
        ("fish", "fish/photos"),
        ("landmarks", "fish/placed/overlays"),
        ("warped", "fish/compared/warped"),
    ):
        unmarked = sorted(Path(folder).glob("1[567].*"))
        yield name, row(*unmarked, height=130 if name == "warped" else 240)
    yield "maps", row("fish/maps/maps.png", height=240)


def main():
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        sys.exit("there is no Chromium on PATH")
    with tempfile.TemporaryDirectory() as clone, chdir(clone):
        for folder in ("sample_images", "scripts"):
            shutil.copytree(ROOT / folder, folder)
        for page in (DOCS / "tutorial.md", *sorted(DOCS.glob("guides/*.md"))):
            follow(page)
        for name, picture in pictures(browser):
            picture.save(DOCS / "pictures" / f"{name}.webp", quality=82, method=6)


if __name__ == "__main__":
    main()
