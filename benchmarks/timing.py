"""Time whole processes in turns, so that a noisy machine treats all alike."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 5
PATIENCE = 10  # seconds; a command that has used this many is not run again
# A child's peak memory starts from its parent's, so a small parent stands in between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak, file=sys.stderr)
sys.exit(status)
"""


@dataclass
class Timing:
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s"


def ours(*arguments):
    return [Path(sys.executable).with_name("gmmcolor"), *arguments]


def peer(*arguments):
    return [sys.executable, Path(__file__).with_name("peers.py"), *arguments]


def once(command, cache=None):
    """One run, with a cold feature cache unless a folder is given for it."""
    with tempfile.TemporaryDirectory() as cold:
        environment = os.environ | {"GMMCOLOR_CACHE_DIR": str(cache or cold)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        words = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
        done = subprocess.run(words, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    return Timing(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout)


def race(*commands, rounds=ROUNDS, before=lambda: None):
    """The median run of each command. `before` is called ahead of each, and is not timed."""
    runs = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, runs, strict=True):
            if sum(run.seconds for run in own) < PATIENCE:
                before()
                own.append(once(command))
    return [sorted(own, key=lambda run: run.seconds)[(len(own) - 1) // 2] for own in runs]


def race_calls(*functions, rounds=ROUNDS, before=lambda: None):
    """The median seconds of each function, called in this process."""
    runs = [[] for _ in functions]
    for _ in range(rounds):
        for function, own in zip(functions, runs, strict=True):
            if sum(own) < PATIENCE:
                before()
                start = time.perf_counter()
                function()
                own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in runs]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def faster(job, own, name, other):
    own, other = (getattr(x, "seconds", x) for x in (own, other))
    row(job, f"{own:.3g} s", f"{name}: {other:.3g} s", f"{other / own:.1f}x faster")


def costs(job, own, name, other):
    row(job, own, f"{name}: {other}", f"{own.seconds / other.seconds:.2f}x the time")


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def copies(paths, folder, count):
    """`count` copies of these files, in turn, a thousand to a subfolder."""
    for number in range(count):
        original = paths[number % len(paths)]
        target = folder / str(number // 1000) / f"{number}{original.suffix}"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, target)
    os.sync()  # so that writing them back does not slow the timed runs
    return folder
