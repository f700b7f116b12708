import errno
import os
import shutil
import signal
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gmmcolor
from gmmcolor.files import disk
from gmmcolor.files.scratch import Scratch
from gmmcolor.files.staging import Output, Outputs
from gmmcolor.runtime import run, task

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and signals")


def contents(folder="out"):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def write(files, patterns=(), force=False):
    with Outputs() as outputs:
        output = outputs.add(Output(Path("out"), "job", force, lambda _: False), patterns)
        for name, text in files.items():
            output.path(name).write_text(text)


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
        patch.setattr(task.ImageTask, "run", None)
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


def test_a_run_that_is_killed_among_the_renames_can_be_repeated(monkeypatch):
    write({"a": "1", "sub/b": "1", "stale": "1"})
    replace, moments = os.replace, []

    def replace_and_remember(source, target):
        replace(source, target)
        moments.append(shutil.copytree("out", f"moment-{len(moments)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_and_remember)
        write({"a": "2", "sub/b": "2", "new": "2"})
    assert len(moments) == 6
    for moment in moments:
        shutil.rmtree("out")
        os.rename(moment, "out")
        write({"a": "3"}, ["a", "sub/*", "new", "stale"])
        assert {path for path, data in contents().items() if data} == {
            os.path.join("out", name) for name in ("a", ".gmmcolor-job.json")
        }


@pytest.mark.parametrize("windows", [False, True])
def test_a_failed_rename_takes_back_the_others(monkeypatch, windows):
    monkeypatch.setattr(disk, "WINDOWS", windows)
    write({"a": "1", "stale": "1"})
    before, replace = contents(), os.replace

    def fill_the_disk(source, target):
        if target.name == "z":
            raise OSError(errno.ENOSPC, "No space left")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fill_the_disk)
    with pytest.raises(gmmcolor.GmmcolorError, match="z: No space left"):
        write({"a": "2", "new/b": "2", "z": "2"})
    assert contents() == before


def test_a_page_and_its_plots_arrive_together_or_not_at_all(samples, sample_model):
    class Intruder(gmmcolor.Listener):
        def progress(self, *_):
            Path("page.html").write_text("mine")

    with pytest.raises(gmmcolor.GmmcolorError, match="not written by this command"):
        options = {"output": "page.html", "plots": "plots", "listener": Intruder()}
        gmmcolor.report(sample_model, samples / "forests/forest_01.jpg", **options)
    assert os.listdir() == ["page.html"]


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


@posix
@pytest.mark.parametrize("moved", ["labels", "labels/day"])
def test_nothing_behind_a_link_is_replaced_or_deleted(moved):
    write({"labels/day/a.png": "1"})
    os.rename(f"out/{moved}", "archive")
    os.symlink(os.path.abspath("archive"), f"out/{moved}")
    before = contents("archive")
    for name in ("labels/day/a.png", "labels/day/b.png"):
        with pytest.raises(gmmcolor.GmmcolorError, match=f"{moved} is a link"):
            write({name: "2"}, force=True)
    write({"table": "2"})  # for which the archived file is a stale one
    assert contents("archive") == before


@posix
def test_a_linked_subfolder_is_refused_before_the_work_and_a_linked_file_is_not_followed():
    write({"a": "1"})
    os.rename("out/a", "archived")
    os.symlink("../archived", "out/a")
    write({"a": "2"})
    assert (Path("archived").read_text(), Path("out/a").read_text()) == ("1", "2")
    os.symlink("..", "out/labels")
    with pytest.raises(gmmcolor.GmmcolorError, match="labels is a link"):
        write({}, ["labels/**/*.png"])


@posix
def test_a_rerun_keeps_each_files_mode():
    write({"private": "1", "shared": "1"})
    os.chmod("out/private", 0o600)
    os.chmod("out/shared", 0o664)
    write({"private": "2", "shared": "2", "new": "2"})
    Path("usual").touch()
    modes = [os.stat(path).st_mode for path in ("out/private", "out/shared", "out/new")]
    assert modes == [stat.S_IFREG | 0o600, stat.S_IFREG | 0o664, os.stat("usual").st_mode]


@posix
@pytest.mark.parametrize("count", [1, 40])
def test_files_are_flushed_before_they_are_renamed_and_folders_after(monkeypatch, count):
    events, replace = [], os.replace

    def renamed(source, target):
        assert os.stat(source).st_ino in events
        events.append("rename")
        replace(source, target)

    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", renamed)
    write({f"sub/{number}": "1" for number in range(count)})
    assert set(events[-3:]) == {os.stat(folder).st_ino for folder in (".", "out", "out/sub")}


def test_a_disk_that_cannot_flush_is_no_failure_but_one_that_loses_data_is(monkeypatch):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fail)
    number = errno.EINVAL
    write({"a": "1"})
    number = errno.EIO
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        write({"a": "2"})
    assert Path("out/a").read_text() == "1"


@pytest.mark.parametrize("step", ["mkdir", "unlink"])
def test_ctrl_c_while_making_or_removing_the_scratch_folder_leaves_none(monkeypatch, step):
    Path("out").mkdir()
    original = getattr(os, step)

    def interrupted(*arguments, **options):
        original(*arguments, **options)
        signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), Outputs() as outputs:
        patch.setattr(os, step, interrupted)
        outputs.add(Output(Path("out"), "job", False, bool), []).path("a").touch()
        raise KeyboardInterrupt
    assert os.listdir("out") == []


def test_a_thread_that_outlives_a_failed_run_leaves_nothing():
    with pytest.raises(KeyboardInterrupt), Outputs() as outputs:
        output = outputs.add(Output(Path("out"), "job", False, bool), [])
        late = output.path("labels/a.png")
        raise KeyboardInterrupt
    with pytest.raises(FileNotFoundError):
        late.touch()
    with pytest.raises(gmmcolor.GmmcolorError, match="has ended"):
        output.path("labels/b.png")
    assert os.listdir() == []


def test_only_a_dead_runs_scratch_folder_is_removed():
    running = Scratch(Path("out"))
    running.create()
    (live,) = Path("out").iterdir()
    dead, remote, old = (Path(f"out/.gmmcolor-{name}.part") for name in ("dead", "remote", "old"))
    for folder in (dead, remote, old):
        shutil.copytree(live, folder)
    for folder in (remote, old):
        (folder / "lock").write_text("another machine")
    for folder in (live, old):
        os.utime(folder, (0, 0))
    write({"a": "1"})
    assert set(Path("out").glob("*.part")) == {live, remote}
    running.remove()


def test_two_runs_of_one_command_at_once_leave_one_whole_result(samples):
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda k: gmmcolor.fit(samples / "forests", k, output="out"), (2, 3)))
    has_three = len(gmmcolor.load("out").names) == 3
    assert ("p_2" in Path("out/assignments.csv").read_text()) == has_three
    gmmcolor.fit(samples / "forests", 1, output="out")


def test_the_longest_file_name_can_be_written_and_written_again(samples):
    name = "é" * 125 + ".npz"
    for _ in range(2):
        gmmcolor.features(samples / "forests", output=name)
    assert len(gmmcolor.fit(name, 1).assignments) == 20


class TestAsOnWindows:
    @pytest.fixture(autouse=True)
    def _windows(self, monkeypatch):
        monkeypatch.setattr(disk, "WINDOWS", True)
        monkeypatch.setattr(time, "sleep", lambda _: None)

    @staticmethod
    def hold_open(monkeypatch, name, attempts=1000):
        """Renaming that file, or onto it, fails this many times."""
        remaining = iter(range(attempts, 0, -1))

        def rename(source, target, original=os.replace):
            if name in (source.name, target.name) and next(remaining, 0):
                error = PermissionError(errno.EACCES, "The process cannot access the file")
                error.winerror = 32
                raise error
            original(source, target)

        monkeypatch.setattr(os, "rename", rename)
        monkeypatch.setattr(os, "replace", rename)

    @pytest.mark.parametrize(("patterns", "files"), [(["b.csv"], {}), ([], {"a": "2"})])
    def test_a_table_open_in_excel_is_named_and_nothing_changes(self, monkeypatch, patterns, files):
        write({"a": "1", "b.csv": "1"})
        before = contents()
        self.hold_open(monkeypatch, "b.csv")
        with pytest.raises(gmmcolor.GmmcolorError, match=r"b\.csv is open in another program"):
            write(files, patterns)
        assert contents() == before

    def test_a_virus_scanner_is_waited_for(self, monkeypatch):
        self.hold_open(monkeypatch, "a", attempts=3)
        write({"a": "1"})
        assert Path("out/a").read_text() == "1"

    def test_results_are_not_made_in_a_private_folder(self, monkeypatch):
        modes, mkdir = [], os.mkdir
        monkeypatch.setattr(os, "mkdir", lambda path, mode: (modes.append(mode), mkdir(path)))
        write({"a": "1"})
        assert modes == [0o777, 0o777]
