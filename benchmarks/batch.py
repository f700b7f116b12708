"""The cache, resuming, and Dask."""

import os
import subprocess
import threading
import time

from benchmarks.timing import copies, costs, faster, files_in, once, ours, race, row
from tests.cluster import local_cluster


def run(data, scratch):
    photos = copies(files_in(data / "camera"), scratch / "photos", 200)
    out, cache = scratch / "out", scratch / "cache"
    fit = ours("fit", photos, "-k", 3, "-o", out)
    cold, without = race(fit, [*fit, "--no-cache"])
    costs("First fit of 200 camera photos", cold, "--no-cache", without)
    once(fit, cache)
    faster("Second fit", min(once(fit, cache).seconds for _ in range(3)), "the first", cold)
    auto = ours("fit", photos, "-o", scratch / "auto")
    faster(
        "Second fit, -k auto",
        min(once(auto, cache).seconds for _ in range(3)),
        "the first",
        once(auto),
    )
    model = (out / "model.json").read_bytes()

    environment = os.environ | {"GMMCOLOR_CACHE_DIR": str(scratch / "killed")}
    with subprocess.Popen(list(map(str, fit)), env=environment) as process:
        time.sleep(cold.seconds / 2)
        process.kill()
    resumed = once(fit, scratch / "killed")
    assert (out / "model.json").read_bytes() == model
    costs("Repeating a run killed halfway (same bytes)", resumed, "a whole run", cold)

    scenes = ours("fit", data / "scenes", "-k", 4, "-o", out)
    cold_scenes, without = race(scenes, [*scenes, "--no-cache"], rounds=9)
    costs("First fit of scenes", cold_scenes, "--no-cache", without)

    timings = []
    for workers in (1, 2):
        with local_cluster(scratch, workers) as cluster:
            remote = [*fit, "--no-cache", "--scheduler", cluster.address]
            once(remote)  # the workers import gmmcolor
            timings += race(remote, rounds=3)
            assert (out / "model.json").read_bytes() == model
            if workers == 2:
                threading.Timer(timings[1].seconds / 2, cluster.workers[0].kill).start()
                survived = once(remote)
                assert (out / "model.json").read_bytes() == model
                row("Dask, one of two workers killed midway (same bytes)", survived)
    faster("Dask, two workers, 200 camera photos", timings[1], "one worker", timings[0])
