import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import gmmcolor

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "draw_specimens.py"))


@pytest.fixture(scope="session")
def fish(tmp_path_factory):
    """Fourteen drawn fish with their true landmarks, and a model of the first eight."""
    folder = tmp_path_factory.mktemp("fish")
    SCRIPT["draw"](folder, 14, 8)
    pixels, truth, patterns = zip(*map(SCRIPT["fish"], range(14)), strict=True)
    trained = gmmcolor.shapes.train(
        folder / "photos", folder / "marks.csv", output=folder / "model"
    )
    return SimpleNamespace(
        folder=folder,
        photos=sorted((folder / "photos").iterdir()),
        pixels=pixels,
        truth=truth,
        patterns=patterns,
        names=list(SCRIPT["LANDMARKS"]),
        trained=trained,
    )
