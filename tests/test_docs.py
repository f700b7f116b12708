"""The docs' examples run and print what the pages show, and every option is documented.

A `text` block is all that the example before it prints. `bash` blocks need a cluster or an install.
"""

import glob
import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gmmcolor.cli import execute
from gmmcolor.cli import gmmcolor as root
from gmmcolor.cli.console import console

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
TEXT = {page: page.read_text(encoding="utf-8") for page in PAGES}
BLOCK = re.compile(r"^```(sh|python|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_COMMAND = re.compile(r"^for .*?^done$|^[^\n]+", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(#[0-9a-f]{6}|(?<![\w.-])-?\d+(?:,\d{3}\b)*(?:\.\d+)?(?:e-?\d+)?)")
DRAWN = runpy.run_path(str(ROOT / "scripts" / "draw_examples.py"))


def commands(group=root):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield command
        if isinstance(command, click.Group):
            yield from commands(command)


def run_in_shell(code, **variables):
    python = shlex.quote(sys.executable)
    programs = f'python() {{ {python} "$@"; }}; gmmcolor() {{ python -m gmmcolor "$@"; }}'
    command = ["bash", "-ec", f"exec 2>&1; {programs}\n{code}"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stdout
    print(done.stdout, end="")


def run_command(line):
    """In this process where no shell is needed, which saves starting Python."""
    program, *words = shlex.split(line, comments=True)
    if program == "gmmcolor" and not {"|", ">"} & set(words):
        arguments = [path for w in words for path in (sorted(glob.glob(w)) if "*" in w else [w])]
        assert execute(arguments) == 0, sys.stdout.getvalue()
    else:
        run_in_shell(line)


def printed_by(language, code):
    with redirect_stdout(io.StringIO()) as screen, redirect_stderr(screen):
        if language == "python":
            exec(code, {})
        else:
            for line in SHELL_COMMAND.findall(code.replace("\\\n", "")):
                run_command(line)
    return screen.getvalue()


def same_number(shown, printed):
    """But for the rounding of another machine: of the last digit, or by a part in a thousand."""
    if shown.startswith("#") or printed.startswith("#"):
        levels = [list(bytes.fromhex(color[1:])) for color in (shown, printed)]
        return np.allclose(*levels, rtol=0, atol=1)
    last_digit = 10.0 ** -len(shown.partition(".")[2]) if "." in shown else 0
    expected = pytest.approx(float(shown.replace(",", "")), rel=1e-3, abs=1.01 * last_digit)
    return float(printed.replace(",", "")) == expected


def same_output(shown, printed):
    ours, theirs = NUMBER.split(shown), NUMBER.split(printed)
    return ours[::2] == theirs[::2] and all(map(same_number, ours[1::2], theirs[1::2]))


@pytest.fixture
def follow(monkeypatch):
    """Run a page's examples in order, as a reader does in a clone."""
    monkeypatch.setattr(console, "quiet", False)
    for folder in ("sample_images", "scripts"):
        shutil.copytree(ROOT / folder, folder)

    def follow(page):
        printed = ""
        for language, code in BLOCK.findall(TEXT[page]):
            if language == "text":
                assert same_output(code, printed), f"{page.name} should show:\n{printed}"
            else:
                printed = printed_by(language, code)

    return follow


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("red #b86356 0.433 26", True),
        ("red #b86357 0.434 26", True),
        ("red #b86359 0.433 26", False),
        ("red #b86356 0.436 26", False),
        ("red #b86356 0.433 27", False),
        ("tan #b86356 0.433 26", False),
        ("red #b86356 0.433", False),
    ],
)
def test_outputs_may_differ_by_rounding_only(printed, same):
    assert same_output("red #b86356 0.433 26", printed) == same


def check_photos():
    folders = [{photo.name[:-7] for photo in f.glob("*.jpg")} for f in Path("by-color").glob("0*")]
    assert sorted(map(list, folders)) == [["cloudy_sky"], ["forest"], ["sunset"]]
    assert set(re.findall(r"<figcaption>([a-z_]+)_\d", Path("orange.html").read_text("utf-8"))) == {
        "sunset"
    }


def check_shop():
    tagged = pd.read_csv("shop/tagged.csv", index_col="sku")
    sure = tagged[~tagged["check"]]["color"].to_dict()
    assert sure == {1001: "Midnight", 1002: "Cherry", 1003: "Moss", 1004: "Lemon", 1005: "Sky"}
    assert set(tagged.loc[1006, ["color", "runner_up"]]) == {"Cherry", "Midnight"}


def check_measuring():
    lesions = pd.read_csv("leaves/measured/areas.csv").query("name == 'lesion'")
    radii = [np.array(own) for own in DRAWN["LESION_RADII_MM"]]
    assert list(lesions["objects"]) == [len(own) for own in radii]
    errors = lesions["area_mm2"] - [np.pi * (own**2).sum() for own in radii]
    rims_mm = np.array([2 * np.pi * own.sum() for own in radii])
    assert (abs(errors) / rims_mm < 0.1).all()  # the edges are right to a third of a pixel

    seeds = pd.read_csv("seeds/measured/objects.csv")
    length, width = DRAWN["SEED_LENGTH_MM"], DRAWN["SEED_WIDTH_MM"]
    assert len(seeds) == DRAWN["SEEDS"]
    assert np.allclose(seeds["area_mm2"], np.pi * length * width / 4, rtol=0.03)
    assert np.allclose(seeds[["length_mm", "width_mm"]], (length, width), atol=0.5)


def check_patterns():
    clusters = pd.read_csv("fish/patterns/assignments.csv")["cluster"].to_numpy()
    assert sorted(clusters[:3]) == [0, 1, 2]
    assert (clusters.reshape(8, 3) == clusters[:3]).all()  # the patterns are drawn in turn
    gold = np.asarray(Image.open(next(Path("fish/maps/maps").glob("00-*"))).convert("L"))
    assert set(np.argsort(np.bincount(gold.ravel()))[-4:]) == {0, 85, 170, 255}  # in thirds


def check_robot():
    found = pd.read_csv("robot/found/objects.csv")
    centers = [DRAWN["ball_center"](frame) for frame in range(DRAWN["FRAMES"] - 1)]
    assert np.allclose(found["x"] + 1j * found["y"], centers, atol=0.5)


def check_datasets():
    rows = pd.read_json("rows.jsonl", lines=True)
    shards = rows["path"].str.partition("::")[0]
    assert sorted(pd.crosstab(shards, rows["cluster"]).max()) == [14, 20, 26]

    (job,) = re.findall(r"^#SBATCH.*?(?=^```)", TEXT[DOCS / "guides/datasets.md"], re.M | re.S)
    by_the_loop = Path("parts").rename("by-the-loop")
    run_in_shell(job, SLURM_ARRAY_TASK_ID="2")
    assert Path("parts/001.npz").read_bytes() == (by_the_loop / "001.npz").read_bytes()


ANSWERS = {
    "photos": check_photos,
    "shop": check_shop,
    "measuring": check_measuring,
    "patterns": check_patterns,
    "robot": check_robot,
    "datasets": check_datasets,
}
GUIDES = [page for page in PAGES if page.parent.name == "guides"]
OTHERS = [page for page in PAGES if page not in GUIDES and BLOCK.search(TEXT[page])]


@pytest.mark.parametrize("page", OTHERS, ids=lambda page: page.name)
def test_examples_run(follow, page):
    follow(page)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_the_guides_give_the_right_answers(follow, page):
    follow(page)
    ANSWERS[page.stem]()


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_every_command_and_option_is_documented(command):
    written = "".join(text for page, text in TEXT.items() if page.name != "reference.md")
    assert "Example" in command.help
    assert re.search(rf"`(shapes |video )?{command.name}\b", TEXT[DOCS / "commands.md"])
    for option in command.params:
        if isinstance(option, click.Option):
            assert option.help
            for text in (written, TEXT[DOCS / "reference.md"]):
                assert re.search(rf"{option.opts[-1]}(?![\w-])", text), option.opts


def links(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", TEXT[page]):
        yield Path(os.path.normpath(page.parent / (file or page.name))), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", TEXT[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {target for target, _ in links(ROOT / "README.md")}
    assert set(DOCS.glob("pictures/*")) <= {target for page in PAGES for target, _ in links(page)}
