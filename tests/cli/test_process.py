"""The command as a process: imports, streams, signals and exit statuses."""

import errno
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gmmcolor
from gmmcolor import cli as command_line
from gmmcolor.cli.streams import prepare_streams
from tests.synthetic import flat

COMMAND = [sys.executable, "-m", "gmmcolor"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


def imports(shell, *arguments):
    done = shell(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    return {line.rpartition("|")[2].strip() for line in done.err.splitlines()}


def test_only_what_is_needed_is_imported(shell, samples):
    for arguments in (["--help"], ["fit", "--help"], ["video", "denoise", "--help"]):
        assert "click" in (modules := imports(shell, *arguments))
        assert not modules & {"numpy", "PIL"}
    assert not imports(shell, "fit", samples) & {"scipy", "matplotlib", "tqdm", "sklearn"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("fit empty", 1, "no images found"),
        ("fit missing", 2, "missing: no such file"),
        ("fit in -k 0", 2, "at least 1"),
        ("fit in -k -3", 2, "at least 1"),
        ("fit in -k 5-2", 2, "low to high"),
        ("fit in -k many", 2, "must be a number"),
        ("fit in -k 3 -q", 1, "cannot make 3 clusters from 2 images"),
        ("fit in --prior nan", 2, "--prior"),
        ("fit in --jobs 0", 2, "--jobs"),
        ("fit in --ignore blurple", 2, "--ignore"),
        ("fit in --colour red", 2, "No such option"),
        ("fit in -o in/a.png", 2, "in the way"),
        ("assign missing.json in", 2, "no such model"),
        ("features in --shard 2/2", 2, "--shard"),
        ("features in --features pixels", 2, "-o FILE.npz"),
        ("features in -o x.xlsx", 2, ".csv"),
    ],
)
def test_bad_input_gets_one_line(cli, save, arguments, status, message):
    Path("empty").mkdir()
    save("in/a.png", flat((1, 2, 3)))
    save("in/b.png", flat((9, 9, 9)))
    done = cli(*arguments.split(), status=status)
    (line,) = done.err.splitlines()
    assert message in line
    assert (done.out, sorted(os.listdir())) == ("", ["empty", "in"])


def test_a_broken_image_is_reported_and_skipped(cli, save):
    save("in/a.png", flat((1, 2, 3)))
    Path("in/\x1b[31mbad.png").write_bytes(b"")
    assert cli("fit", "in", "-q").err == "skipped: in/\\x1b[31mbad.png: the file is empty\n"
    assert Path("gmmcolor-out/skipped.csv").read_text().startswith("path,reason\nin/")
    assert "--strict" in cli("fit", "in", "--strict", status=1).err


def test_a_closed_pipe_ends_quietly(samples):
    with subprocess.Popen([*COMMAND, "palette", samples], stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        ("fit in -k 1 -o out", "out/model.json"),
        ("features in -o rows.csv", "rows.csv"),
        ("sort {model} in --into sorted --format csv", "sorted/outliers/b.png"),
    ],
)
def test_the_job_is_finished_when_nobody_reads(save, sample_model, arguments, written):
    save("in/b.png", flat((255, 0, 255)))
    Path("in/a.png").write_bytes(b"")
    reading, writing = os.pipe()
    os.close(reading)
    words = [word.format(model=sample_model) for word in arguments.split()]
    status = subprocess.run([*COMMAND, *words], stdout=writing, stderr=writing).returncode
    os.close(writing)
    assert (status, Path(written).exists()) == (0, True)


@pytest.fixture
def refusing_streams(monkeypatch):
    """Standard streams on this file descriptor, where every write fails."""

    def install(descriptor, number):
        class Refusing(io.FileIO):
            def write(self, data):
                if refuses:
                    raise OSError(number, os.strerror(number))
                return len(data)

        for name in ("stdout", "stderr"):
            raw = Refusing(descriptor, "w", closefd=False)
            monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BufferedWriter(raw)))
        prepare_streams()

    refuses = True
    yield install
    refuses = False  # or the streams would complain as they are collected


@pytest.mark.parametrize(
    ("is_pipe", "number", "status"),
    [(True, errno.EINVAL, 0), (False, errno.EINVAL, 1), (False, errno.ENOSPC, 1)],
)
def test_a_closed_pipe_on_windows_is_not_a_full_disk(
    refusing_streams, save, is_pipe, number, status
):
    save("in/a.png", flat((1, 2, 3)))
    descriptors = os.pipe() if is_pipe else [os.open("file", os.O_CREAT | os.O_WRONLY)]
    refusing_streams(descriptors[-1], number)
    assert command_line.execute(["features", "in"]) == status
    assert command_line.execute(["fit", "in", "-o", "out"]) == status
    assert Path("out/model.json").exists()
    assert command_line.execute(["fit", "missing"]) == 2
    for descriptor in descriptors:
        os.close(descriptor)


def test_any_other_broken_pipe_is_a_failure(cli, monkeypatch):
    def lose_connection(**_):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr(gmmcolor, "fit", lose_connection)
    assert cli("fit", ".", status=1).err == "error: Broken pipe\n"


def test_a_second_signal_does_not_cut_the_clean_up_short():
    program = """
import signal, gmmcolor
from gmmcolor.cli import main

def cache(clear):
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("cleaned up")

gmmcolor.cache = cache
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "cache"], capture_output=True)
    assert (done.returncode, done.stdout) == (130, b"cleaned up\n")


@posix
def test_a_run_under_nohup_outlives_its_terminal(samples):
    command = ["nohup", *COMMAND, "fit", "-"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, bufsize=0) as process:
        process.stdin.write(b"missing.png\n")
        assert b"missing.png" in process.stderr.readline()
        process.send_signal(signal.SIGHUP)
        process.communicate(os.fsencode(samples / "forests"), 30)
    assert (process.returncode, Path("gmmcolor-out/model.json").exists()) == (0, True)


@posix
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_the_earlier_results(shell, samples, number):
    shell("fit", samples, "-k", 3)
    before = {path: path.read_bytes() for path in Path("gmmcolor-out").iterdir()}
    with subprocess.Popen([*COMMAND, "fit", "-"], stdin=-1, stderr=-1, bufsize=0) as process:
        process.stdin.write(b"missing.png\n")
        assert b"missing.png" in process.stderr.readline()
        process.send_signal(getattr(signal, number))
        assert process.wait(30) == (-9 if number == "SIGKILL" else 130)
        assert b"Traceback" not in process.stderr.read()
    assert all(path.read_bytes() == data for path, data in before.items())
    if number == "SIGKILL":
        shell("fit", samples, "-k", 3)
    assert set(Path("gmmcolor-out").iterdir()) == set(before)


@posix
@pytest.mark.parametrize("command", ["fit", "palette", "features"])
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_swatches_and_no_control_characters(save, command, no_color):
    import pty

    save("\x1b]0;x\x07.png", flat((255, 0, 0)))
    terminal, other_end = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color}
    subprocess.run([*COMMAND, command, "."], stdout=other_end, env=environment, check=True)
    os.close(other_end)
    shown = os.read(terminal, 10_000)
    os.close(terminal)
    assert b"\x1b]" not in shown
    assert (b"\x1b[48;2;255;0;0m" in shown) == (command != "features" and not no_color)


def test_shell_completion(shell):
    asked = {
        "_GMMCOLOR_COMPLETE": "bash_complete",
        "COMP_WORDS": "gmmcolor fit --cov",
        "COMP_CWORD": "2",
    }
    assert "--covariance" in shell(env=os.environ | asked).out
