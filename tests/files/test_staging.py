import errno
import os
import signal
from pathlib import Path

import pytest

import gmmcolor
from gmmcolor.workflows import run


def contents(folder="out"):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_rerun_replaces_its_own_files_and_nothing_else(samples):
    gmmcolor.fit(samples, "2-3", output="out")
    Path("out/notes.txt").write_text("mine")
    gmmcolor.fit(samples, 2, output="out", format="jsonl")
    visible = {path.name for path in Path("out").glob("[!.]*")}
    assert visible == {"model.json", "components.jsonl", "assignments.jsonl", "notes.txt"}


def test_an_edited_or_foreign_file_is_refused_before_any_reading(samples, monkeypatch):
    gmmcolor.fit(samples, 3, output="out")
    with pytest.raises(gmmcolor.GmmcolorError, match="not written by this command"):
        gmmcolor.train(samples, output="out")
    with open("out/model.json", "a") as file:
        file.write(" ")
    before = contents()
    with monkeypatch.context() as patch, pytest.raises(gmmcolor.GmmcolorError, match="was edited"):
        patch.setattr(run.Run, "workers", None)
        gmmcolor.fit(samples, 2, output="out")
    assert contents() == before
    gmmcolor.fit(samples, 2, output="out", force=True)
    assert len(gmmcolor.load("out").names) == 2


def test_an_input_is_never_replaced(samples):
    gmmcolor.features(samples, output="colors.csv")
    with pytest.raises(gmmcolor.UsageError, match="is an input"):
        gmmcolor.features("colors.csv", output="colors.csv", force=True)
    gmmcolor.fit(samples, 3, output="out")
    with pytest.raises(gmmcolor.UsageError, match="is an input"):
        gmmcolor.assign("out", samples, output="out/model.json", force=True)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_run_leaves_everything_as_it_was(samples, monkeypatch, fault):
    gmmcolor.fit(samples, 3, output="out")
    before = contents(".")

    def fail(path, *_):
        path.write_text("half a tab")
        raise fault

    monkeypatch.setattr(run, "write_tables", fail)
    for folder in ("out", "new/deeper"):
        with pytest.raises((gmmcolor.GmmcolorError, KeyboardInterrupt)):
            gmmcolor.fit(samples, 2, output=folder)
    assert contents(".") == before


def test_ctrl_c_among_the_renames_waits_for_the_last(samples, monkeypatch):
    gmmcolor.fit(samples, 3, output="out")
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *a: (replace(*a), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        gmmcolor.fit(samples, 2, output="out")
    assert len(gmmcolor.load("out").names) == 2
    assert "p_2" not in Path("out/assignments.csv").read_text()


def test_a_run_that_dies_among_the_renames_can_be_repeated(samples, monkeypatch):
    gmmcolor.fit(samples, 3, output="out")
    replace = os.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            os, "replace", lambda a, b: replace(a, b) if b.name != "model.json" else 1 / 0
        )
        gmmcolor.fit(samples, 2, output="out")
    assert len(gmmcolor.fit(samples, 2, output="out").model.names) == 2


def test_a_manifest_cannot_claim_files_outside_its_folder(samples):
    gmmcolor.fit(samples, 3, output="out")
    Path("precious").write_bytes(Path("out/model.json").read_bytes())
    manifest = Path("out/.gmmcolor-fit.json")
    manifest.write_text(manifest.read_text().replace("model.json", "../precious"))
    gmmcolor.fit(samples, 2, output="out", force=True)
    assert Path("precious").exists()


def test_a_failed_rename_is_one_of_our_errors(samples, monkeypatch):
    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Permission denied", source, None, target)

    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(gmmcolor.GmmcolorError, match=r"^out.*json: Permission denied$"):
        gmmcolor.fit(samples, 2, output="out")
