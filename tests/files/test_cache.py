import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import gmmcolor
from gmmcolor.files import cache as cache_module
from gmmcolor.files.cache import FeatureCache, cache_file, cache_parts
from gmmcolor.runtime import task, workers
from tests.synthetic import flat


@pytest.fixture
def decoded(monkeypatch):
    """The list of files that have been decoded."""
    paths, open_picture = [], task.open_picture
    monkeypatch.setattr(task, "open_picture", lambda p, *a: paths.append(p) or open_picture(p, *a))
    return paths


@pytest.mark.parametrize("features", ["mean", "shares"])
def test_nothing_is_decoded_twice(samples, decoded, features):
    for folder, space in (("cold", "rgb"), ("warm", "rgb"), ("other", "lab")):
        gmmcolor.fit(samples, 3, features=features, space=space, output=folder)
    assert len(decoded) == 60
    assert Path("cold/model.json").read_bytes() == Path("warm/model.json").read_bytes()
    gmmcolor.features(samples, features=features, ignore="white")
    assert len(decoded) == 120


def test_no_cache_neither_reads_nor_writes(samples, decoded, cli):
    cli("features", samples, "--no-cache")
    assert not cache_parts()
    cli("features", samples)
    cli("features", samples, "--no-cache")
    assert len(decoded) == 180
    cli("cache", "--clear")
    assert not cache_parts()


def test_a_stopped_run_resumes(samples, decoded, monkeypatch):
    monkeypatch.setattr(workers, "BATCH_BYTES", 1)
    seen = []

    def stop_halfway(rows):
        seen.extend(rows["path"])
        if len(seen) == 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gmmcolor.features(samples, on_rows=stop_halfway)
    assert len(gmmcolor.features(samples)) == 60
    assert all(decoded.count(path) == 1 for path in seen)


def test_a_replacement_of_the_same_size_and_time_is_read_again(save, decoded):
    status = os.stat(save("a.bmp", flat((255, 0, 0))))
    time.sleep(0.05)
    assert [gmmcolor.features("a.bmp")[0]["r"] for _ in range(2)] == [1, 1]
    assert len(decoded) == 1
    os.utime(save("a.bmp", flat((0, 0, 255))), ns=(status.st_atime_ns, status.st_mtime_ns))
    time.sleep(0.05)
    assert gmmcolor.features("a.bmp")[0]["r"] == 0


def test_it_is_private_and_holds_no_paths(samples):
    gmmcolor.features(samples)
    assert cache_file().stat().st_mode & 0o077 == 0
    assert b"sunset" not in cache_file().read_bytes()


@pytest.mark.parametrize("fault", ["garbage", "flipped values", "locked", "no folder"])
def test_a_faulty_cache_costs_time_only(samples, fault, monkeypatch):
    expected = gmmcolor.features(samples)
    with closing(sqlite3.connect(cache_file(), isolation_level=None)) as database:
        if fault == "garbage":
            cache_file().write_bytes(b"garbage" * 1000)
        elif fault == "flipped values":
            database.execute(
                "UPDATE features SET value = CAST(substr(value, 1, 9) || zeroblob(23) AS BLOB)"
            )
        elif fault == "locked":
            database.execute("DELETE FROM features")
            database.execute("BEGIN EXCLUSIVE")
        else:
            monkeypatch.setenv("GMMCOLOR_CACHE_DIR", str(cache_file() / "below"))
        assert gmmcolor.features(samples) == expected


def test_many_jobs_share_one(samples, shell):
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: shell("features", samples), range(8)))
    assert {(run.out, run.err) for run in runs} == {
        (shell("features", samples, "--no-cache").out, "")
    }


def test_the_oldest_entries_make_room(monkeypatch):
    monkeypatch.setenv("GMMCOLOR_CACHE_MB", "1")
    with closing(FeatureCache("method")) as cache:
        for number in range(300):
            cache.put([(b"%d" % number, bytes(10_000))])
    with closing(FeatureCache("method")) as cache:
        assert cache.get([b"0", b"299"]) == [None, bytes(10_000)]
    assert gmmcolor.cache().size < 1.1 * 2**20


def test_it_uses_no_shared_memory_even_if_it_once_did(samples):
    cache_file().parent.mkdir()
    with closing(sqlite3.connect(cache_file())) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE other (x)")
    gmmcolor.features(samples)
    with closing(sqlite3.connect(cache_file())) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        assert database.execute("SELECT count(*) FROM features").fetchone() == (60,)


def test_entries_are_written_while_the_run_goes_on(monkeypatch):
    monkeypatch.setattr(cache_module, "WAITING_SECONDS", -1)
    with closing(FeatureCache("method")) as one, closing(FeatureCache("method")) as other:
        one.put([(b"stamp", b"value")])
        assert other.get([b"stamp"]) == [b"value"]
