import os
from pathlib import Path

import pytest

import gmmcolor
from tests.synthetic import flat

RED = flat((200, 0, 0))


def test_sorted_order_once_each_without_hidden_files(save):
    for name in ("in/b.png", "in/a/z.PNG", "in/a.png", "in/.hidden/x.png", "in/.y.png"):
        save(name, RED)
    Path("in/notes.txt").write_text("hello")
    Path("in/link.png").symlink_to("b.png")
    paths = gmmcolor.features(["in", "./in/a", "in/b.png"])["path"]
    assert paths == ["in/a.png", "in/a/z.PNG", "in/b.png"]
    assert gmmcolor.features("in/.hidden")["path"] == ["in/.hidden/x.png"]


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_nothing_in_a_folder_hangs_or_ends_the_run(save, monkeypatch):
    for name in ("in/good.png", "in/locked/a.png", "in/vanishes.png"):
        save(name, RED)
    Path("in/loop").symlink_to(".")
    Path("in/self.png").symlink_to("self.png")
    Path("in/dangling.png").symlink_to("nowhere")
    os.mkfifo("in/pipe.png")
    scandir = os.scandir

    def locked(path):  # permissions would not stop root
        if "locked" in str(path):
            os.remove("in/vanishes.png")
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", locked)
    table = gmmcolor.features("in")
    assert table["path"] == ["in/good.png"]
    assert dict(table.skipped) == {
        "in/dangling.png": "broken link",
        "in/locked/": "cannot list this folder: permission denied",
        "in/pipe.png": "not a regular file",
        "in/self.png": "broken link",
        "in/vanishes.png": "no such file or directory",
    }


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (b"\xef\xbb\xbfa.png\r\n\r\n  \r\nb c.png\r\na.png", []),
        (b' a.png \n"b c.png"\n', []),
        (b"a.png\rb c.png\r", []),
        (b"a.png\0b c.png\0", ["-0"]),
    ],
)
def test_path_lists_as_they_are_saved(save, shell, text, flags):
    names = [save("a.png", RED), save("b c.png", RED)]
    done = shell("features", "-", *flags, input=text)
    assert ([row["path"] for row in done.rows], done.err) == (names, "")


def test_nul_without_the_flag_is_explained(shell):
    assert "add -0" in shell("features", "-", input=b"a.png\0", status=1).err


def test_own_output_is_passed_over_unless_it_is_named(save):
    save("a.png", RED)
    model = gmmcolor.fit(".", features="pixels", output="gmmcolor-out")
    for output in ("out", ".", "."):
        assert len(gmmcolor.segment(model, ".", output=output).areas) == 1
    save("out/mine.png", RED)
    assert gmmcolor.features("out")["path"] == ["out/labels/a.png", "out/mine.png"]
    gmmcolor.sort(model, "a.png", into="sorted")
    assert gmmcolor.features(".")["path"] == ["a.png", "labels/a.png", "out/mine.png"]
