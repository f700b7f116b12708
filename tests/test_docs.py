"""The docs' examples run, and every command and option is documented."""

import glob
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

from gmmcolor.cli import gmmcolor as root

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXT = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(group=root):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield command
        if isinstance(command, click.Group):
            yield from commands(command)


@pytest.fixture
def follow(cli):
    """Run a page's examples in order. Those in `bash` blocks need a cluster or an install."""

    def run(line):
        program, *words = shlex.split(line, comments=True)
        if program == "gmmcolor":
            cli(*(path for w in words for path in (sorted(glob.glob(w)) if "*" in w else [w])))
        else:
            line = re.sub(r"\bpython ", f"{shlex.quote(sys.executable)} ", line)
            line = line.replace("| gmmcolor ", f"| {shlex.quote(sys.executable)} -m gmmcolor ")
            subprocess.run(line, shell=True, check=True, capture_output=True)

    def follow(page):
        for folder in ("sample_images", "scripts"):
            shutil.copytree(ROOT / folder, folder)
        examples = EXAMPLE.findall(TEXT[page])
        for language, code in examples:
            for line in code.splitlines() if language == "sh" else ():
                run(line)
            exec(code if language == "python" else "", {})
        return examples

    return follow


@pytest.mark.parametrize("page", [p for p in TEXT if EXAMPLE.search(TEXT[p]) and p != "labels.md"])
def test_examples_run(follow, page):
    assert follow(page)


def test_the_walk_throughs_give_the_right_answers(follow):
    follow("labels.md")
    truth = runpy.run_path("scripts/draw_walkthroughs.py")
    centers = pd.read_csv("ball/objects.csv")[["x", "y"]]
    assert np.allclose(centers, [truth["ball_center"](frame) for frame in range(5)], atol=0.5)
    assert pd.read_csv("ball/areas.csv")["objects"].iloc[-1] == 0
    areas = pd.read_csv("leaves/areas.csv")
    shares = areas[areas["name"] == "diseased"]["fraction"]
    assert np.allclose(shares, truth["DISEASED_SHARES"], atol=0.005)
    seeds = pd.read_csv("seeds/objects.csv")
    assert len(seeds) == truth["SEEDS"]
    assert np.allclose(seeds["area_mm2"], np.pi * truth["SEED_RADIUS_MM"] ** 2, rtol=0.03)


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_every_command_and_option_is_documented(command):
    assert "Example" in command.help
    assert re.search(rf"`(shapes |video )?{command.name}\b", TEXT["commands.md"])
    for option in command.params:
        if isinstance(option, click.Option):
            assert option.help
            assert re.search(rf"{option.opts[-1]}(?![\w-])", "".join(TEXT.values())), option.opts


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", TEXT[page.name]):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", TEXT[target.name], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
