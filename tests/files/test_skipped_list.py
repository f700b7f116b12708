"""Commands that write into one folder share its list of skipped files."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import gmmcolor
from tests.synthetic import flat


@pytest.fixture(autouse=True)
def _inputs(save):
    for folder in ("swatches", "photos"):
        save(f"{folder}/red/a.png", flat((200, 40, 40)))
        save(f"{folder}/green/a.png", flat((40, 160, 60)))
        Path(folder, "red/bad.png").write_bytes(b"")


def train(**options):
    return gmmcolor.train("swatches", 1, features="pixels", output="out", **options)


def segment(inputs="photos", **options):
    return gmmcolor.segment("out", inputs, output="out", **options)


def listed():
    rows = pd.read_csv("out/skipped.csv")
    assert list(rows) == ["path", "reason"]
    return [Path(path).parts[0] for path in rows["path"]]


def test_each_command_replaces_only_its_own_rows():
    train()
    segment()
    train()
    assert listed() == ["swatches", "photos"]
    segment("swatches")
    assert listed() == ["swatches"]
    segment()
    Path("swatches/red/bad.png").unlink()
    train()
    assert listed() == ["photos"]
    segment("swatches")
    assert not list(Path("out").glob("*skipped*"))


def test_each_form_lists_the_commands_that_asked_for_it():
    train(format="jsonl")
    segment(format="jsonl")
    for _ in range(2):
        segment()
    assert listed() == ["photos"]
    assert json.loads(Path("out/skipped.jsonl").read_text())["path"].startswith("swatches")
    train()
    assert listed() == ["swatches", "photos"]
    assert not Path("out/skipped.jsonl").exists()


def test_an_edited_list_is_kept():
    train()
    Path("out/skipped.csv").write_text("my notes")
    with pytest.raises(gmmcolor.GmmcolorError, match=r"skipped\.csv was edited"):
        segment()
    segment(format="json")
    assert Path("out/skipped.csv").read_text() == "my notes"


def test_a_command_with_no_list_leaves_it_alone():
    train()
    gmmcolor.assign("out", "photos", output="out/rows.csv")
    with pytest.raises(gmmcolor.GmmcolorError, match="not written by this command"):
        gmmcolor.assign("out", "photos", output="out/skipped.csv")
    assert listed() == ["swatches"]


def test_commands_that_run_at_once_lose_no_rows():
    model = gmmcolor.train("swatches", 1, features="pixels")
    with ThreadPoolExecutor(2) as threads:
        trained = threads.submit(train)
        segmented = threads.submit(gmmcolor.segment, model, "photos", output="out")
    assert len(trained.result().skipped) == len(segmented.result().skipped) == 1
    assert sorted(listed()) == ["photos", "swatches"]


def test_a_list_with_no_ledger_blocks_nothing():
    train()
    manifest = Path("out/.gmmcolor-train.json")
    entries = json.loads(manifest.read_text())
    del entries[".gmmcolor-skipped"]
    manifest.write_text(json.dumps(entries))
    Path("out/.gmmcolor-skipped").unlink()
    segment()
    assert listed() == ["photos"]


def test_rows_that_a_user_gave_its_name_are_kept():
    model = gmmcolor.train("swatches", 1, features="pixels")
    gmmcolor.assign(model, "photos", output="out/skipped.csv")
    with pytest.raises(gmmcolor.GmmcolorError, match="not written by this command"):
        train()
