import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import gmmcolor
from gmmcolor.parallel import Budget, ordered_map
from gmmcolor.parallel import cluster as dask_cluster
from gmmcolor.runtime import workers
from gmmcolor.runtime.run import Run
from gmmcolor.settings import RunOptions
from tests.cluster import LOOPBACK_ONLY, local_cluster


def test_missing_repeated_and_foreign_shards(samples):
    for number in range(3):
        gmmcolor.features(samples, shard=f"{number}/3", output=f"{number}.npz")
    Path("copy.npz").write_bytes(Path("0.npz").read_bytes())
    repeated = gmmcolor.fit(["0.npz", "1.npz", "2.npz", "copy.npz"], 3)
    assert (len(repeated.assignments), repeated.skipped[0].path) == (60, "shard 0/3")
    assert gmmcolor.fit(["0.npz", "2.npz"], 3).skipped == [("shard 1/3", "missing from the inputs")]
    gmmcolor.features(samples, shard="1/3", ignore="white", output="other.npz")
    with pytest.raises(gmmcolor.GmmcolorError, match="another recipe"):
        gmmcolor.fit(["0.npz", "other.npz"], 3)


@pytest.mark.parametrize("kind", ["mean", "pixels", "layout"])
def test_a_shard_may_be_empty(samples, kind):
    photo = samples / "forests" / "forest_01.jpg"
    for number in range(2):
        gmmcolor.features(photo, features=kind, shard=(number, 2), output=f"{number}.npz")
    result = gmmcolor.fit(["0.npz", "1.npz"], 1)
    assert (result.assignments["path"], result.skipped) == ([str(photo)], [])


def test_feature_files_train_classifiers_and_hold_no_pickle(samples):
    gmmcolor.features(samples, output="all.npz")
    assert gmmcolor.train("all.npz").model.names == ("cloudy_skies", "forests", "sunsets")
    with np.load("all.npz", allow_pickle=False) as file:
        arrays = dict(file)
    np.savez("pickled.npz", **arrays | {"paths": arrays["paths"].astype(object)})
    np.savez("newer.npz", **arrays | {"header": str(arrays["header"]).replace('n":2', 'n":9')})
    Path("cut.npz").write_bytes(Path("all.npz").read_bytes()[:900])
    for name in ("pickled.npz", "newer.npz", "cut.npz"):
        with pytest.raises(gmmcolor.GmmcolorError, match="not a usable gmmcolor feature file"):
            gmmcolor.fit(name, 1)


def test_work_in_flight_is_bounded_and_in_order():
    drawn = []
    with ThreadPoolExecutor(3) as pool:
        items = (drawn.append(number) or number for number in range(200))
        for taken, result in enumerate(ordered_map(pool, lambda n: n * n, items, 5)):
            assert result == taken**2
            assert len(drawn) <= taken + 6
    assert taken == 199


def test_large_images_take_turns_and_a_mask_does_not_wait_for_its_own_image():
    budget, inside, most = Budget(100), [], []

    def read_image_and_mask():
        taken = budget.claim(80) + budget.claim(80)
        inside.append(1)
        time.sleep(0.01)
        most.append(len(inside))
        inside.pop()
        budget.release(taken)

    threads = [threading.Thread(target=read_image_and_mask, daemon=True) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(10)
    assert most == [1] * 4


@pytest.mark.parametrize("command", ["features", "palette", "assign"])
def test_rows_flow_while_paths_are_still_arriving(samples, sample_model, command):
    words = [
        sys.executable,
        "-m",
        "gmmcolor",
        command,
        *[sample_model] * (command == "assign"),
        "-",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*words, "--format", "jsonl"], **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        print(samples / "forests" / "forest_01.jpg", file=process.stdin)
        first = process.stdout.readline()
        process.communicate()
        watchdog.cancel()
    assert "forest_01" in first
    assert process.returncode == 0


def require_same_measuring(remote):
    Path("masks").mkdir()
    for photo in Path("photos/forests").iterdir():
        with Image.open(photo) as image:
            green = np.asarray(image)[..., 1]
        Image.fromarray(green > np.median(green)).save(f"masks/{photo.stem}.png")
    labels = {"masks": "masks", "classes": {"shade": 0, "light": 255}}
    model = gmmcolor.train("photos/forests", 1, **labels).model
    assert (
        gmmcolor.train("photos/forests", 1, **labels, **remote).model.to_json() == model.to_json()
    )
    scores = [gmmcolor.evaluate(model, "photos/forests", **labels, **how) for how in ({}, remote)]
    assert np.array_equal(scores[0].confusion, scores[1].confusion)
    gmmcolor.segment(model, "photos/forests", output="near")
    gmmcolor.segment(model, "photos/forests", output="far", **remote)
    for name in ("areas.csv", "labels/forest_01.png"):
        assert Path("far", name).read_bytes() == Path("near", name).read_bytes()


def test_a_dask_cluster_gives_the_same_bytes_even_if_a_worker_dies(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "REMOTE_BATCH_BYTES", 10_000)
    Path("photos").symlink_to(samples)  # a relative path, which the workers do not share
    with local_cluster(tmp_path, 2) as cluster:
        remote = {"scheduler": cluster.address, "cache": False}
        assert gmmcolor.palette("photos/forests", **remote) == gmmcolor.palette("photos/forests")
        script = LOOPBACK_ONLY + "from gmmcolor.cli import main; main()"
        words = ["features", "photos", "--no-cache", "--scheduler", cluster.address]
        guarded = subprocess.run([sys.executable, "-c", script, *words], capture_output=True)
        assert (guarded.returncode, guarded.stdout.count(b"\n"), guarded.stderr) == (0, 61, b"")

        require_same_measuring(remote)

        class Killer(gmmcolor.Listener):
            def progress(self, task, done, total):
                cluster.workers[0].kill()

        for kind, listener in (("mean", None), ("pixels", Killer())):
            options = {"features": kind, "starts": 2}
            gmmcolor.fit("photos", 3, output="here", **options)
            gmmcolor.fit("photos", 3, output="there", listener=listener, **options, **remote)
            for name in ("model.json", "assignments.csv"):
                assert Path("there", name).read_bytes() == Path("here", name).read_bytes()


def test_no_scheduler_gets_one_line(samples, shell, cli, monkeypatch):
    done = shell("features", samples, "--scheduler", "tcp://127.0.0.1:1", status=1)
    assert done.err == "error: no Dask scheduler answers at tcp://127.0.0.1:1\n"
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "such as tcp://" in cli("features", samples, "--scheduler", "", status=2).err
    assert ".[cluster]" in cli("features", samples, "--scheduler", "127.0.0.1:1", status=1).err


def test_overlapping_calls_leave_the_process_as_they_found_it():
    def state():
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return blas, list(warnings.filters)

    with threadpool_limits(2):
        before, first, second = state(), Run(RunOptions()), Run(RunOptions())
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert 1 in state()[0]
        second.__exit__(None, None, None)
        assert state() == before


def test_a_cluster_may_be_empty_grow_be_of_another_version_or_vanish(
    samples, tmp_path, monkeypatch
):
    with local_cluster(tmp_path, 0) as cluster:
        remote = {"scheduler": cluster.address, "cache": False}
        with monkeypatch.context() as patch:
            patch.setattr(dask_cluster, "WORKER_SECONDS", 0)
            with pytest.raises(gmmcolor.GmmcolorError, match="has no workers"):
                gmmcolor.features(samples, **remote)

        class Starter(gmmcolor.Listener):
            def note(self, text):
                assert "waiting" in text
                cluster.add_worker()

        assert gmmcolor.features(samples, listener=Starter(), **remote) == gmmcolor.features(
            samples
        )
        with monkeypatch.context() as patch:
            patch.setattr("gmmcolor.runtime.run.VERSION", "9.9")
            with pytest.raises(gmmcolor.GmmcolorError, match=r"has gmmcolor 0.*this is 9\.9"):
                gmmcolor.features(samples, **remote)

        monkeypatch.setattr(workers, "REMOTE_BATCH_BYTES", 1)
        with pytest.raises(gmmcolor.GmmcolorError, match="lost the connection to the Dask"):
            gmmcolor.features(samples, on_rows=lambda _: cluster.scheduler.kill(), **remote)


def test_more_work_is_sent_when_the_window_grows():
    together, window = threading.Barrier(4, timeout=20), [1]

    def work(_):
        window[0] = 4
        return together.wait()  # all four must be in flight at once

    with ThreadPoolExecutor(4) as pool:
        assert sorted(ordered_map(pool, work, range(4), lambda: window[0])) == [0, 1, 2, 3]


def test_shards_do_not_depend_on_how_each_job_spells_its_input(samples):
    Path("photos").symlink_to(samples)
    spellings = ["./photos", samples, sorted(Path("photos").iterdir(), reverse=True)]
    for number, spelling in enumerate(spellings):
        gmmcolor.features(spelling, shard=(number, 3), output=f"{number}.npz")
    merged = gmmcolor.fit(["0.npz", "1.npz", "2.npz"], 3, strict=True)
    assert merged.model.to_json() == gmmcolor.fit(samples, 3).model.to_json()

    gmmcolor.features("photos/forests", shard=(2, 3), output="2.npz")
    with pytest.raises(gmmcolor.GmmcolorError, match="saw different images"):
        gmmcolor.fit(["0.npz", "1.npz", "2.npz"], 3, strict=True)


def test_each_part_keeps_its_skipped_files(save):
    save("in/good.png", np.zeros((4, 4, 3), np.uint8))
    for number in range(6):
        Path(f"in/bad-{number}.jpg").write_text("no image")
    parts = [f"{number}.npz" for number in range(3)]
    for number, part in enumerate(parts):
        gmmcolor.features("in", shard=(number, 3), output=part)
    assert sorted(gmmcolor.fit(parts, 1).skipped) == gmmcolor.fit("in", 1).skipped != []


UNGUARDED_SCRIPT = """
import sys, gmmcolor
from gmmcolor.runtime import workers
print("started")
here = gmmcolor.features(sys.argv[1:], cache=False, jobs=2)
assert "loky" not in sys.modules
workers.FILES_BEFORE_PROCESSES = workers.FILES_FOR_PROCESSES = 0
there = gmmcolor.features(sys.argv[1:], cache=False, jobs=2)
print("loky" in sys.modules, len(there), there == here, there.skipped == here.skipped != [])
"""


def test_worker_processes_give_the_same_rows_and_need_no_guard(samples, save):
    save("large.png", np.zeros((2100, 2100, 3), np.uint8))  # a small file, left to the threads
    Path("bad.jpg").write_text("no image")
    Path("script.py").write_text(UNGUARDED_SCRIPT)
    words = [sys.executable, "script.py", samples, "large.png", "bad.jpg"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=100)
    assert (done.stdout, done.stderr) == ("started\nTrue 61 True True\n", "")
