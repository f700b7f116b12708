import csv
import io
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import skimage.data
from hypothesis import settings
from PIL import Image

import gmmcolor
from gmmcolor import cli as command_line
from gmmcolor.cli.console import console

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GMMCOLOR_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GMMCOLOR_DEBUG", "1")
        patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GMMCOLOR_CACHE_DIR", str(tmp_path_factory.mktemp("cache") / "own"))


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "sample_images"


@pytest.fixture(scope="session")
def sample_model(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    gmmcolor.fit(samples, 3, output=folder)
    return folder / "model.json"


@pytest.fixture(scope="session")
def photos():
    """Real photos that come with scikit-image."""
    names = ("astronaut", "coffee", "chelsea", "rocket", "immunohistochemistry")
    return [getattr(skimage.data, name)() for name in names] + [
        np.dstack([skimage.data.camera()] * 3)
    ]


@pytest.fixture
def save():
    def save(path, pixels, **options):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(path, **options)
        return str(path)

    return save


def _outcome(status, out, err, expected):
    assert status == expected, err
    assert "Traceback" not in err
    rows = list(csv.DictReader(io.StringIO(out, newline="")))
    return SimpleNamespace(out=out, err=err, rows=rows)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, and check its exit status."""

    def run(*arguments, status=0):
        monkeypatch.setattr(console, "quiet", False)
        return _outcome(
            command_line.execute(list(map(str, arguments))), *capsys.readouterr(), status
        )

    return run


@pytest.fixture
def shell():
    """Run a command in a process of its own."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "gmmcolor", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, timeout=100, **options)
        return _outcome(done.returncode, done.stdout.decode(), done.stderr.decode(), status)

    return run
