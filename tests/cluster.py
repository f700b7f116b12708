"""A real Dask scheduler and workers, in processes of their own, on the loopback address only."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

# Any socket call toward another host ends the process, before the call is made.
LOOPBACK_ONLY = """
import os, sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1"):
            print("refused", event, address, file=sys.stderr, flush=True)
            os._exit(99)
sys.addaudithook(guard)
"""
DASK = "from dask.__main__ import main; main()"
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def local_cluster(scratch, workers):
    folder = Path(mkdtemp(dir=scratch))
    with ExitStack() as stack:

        def start(name, *arguments, ready):
            log = folder / f"{name}.log"
            stream = stack.enter_context(log.open("w"))
            process = subprocess.Popen(
                [sys.executable, "-c", LOOPBACK_ONLY + DASK, *arguments, *LOCAL],
                stderr=stream,
                cwd=folder,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            deadline = time.monotonic() + 60
            while not ready(log.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            return process

        card = folder / "scheduler.json"
        options = ["--port", "0", "--scheduler-file", str(card)]
        scheduler = start(
            "scheduler",
            "scheduler",
            *options,
            ready=lambda _: card.exists() and card.stat().st_size,
        )
        address = json.loads(card.read_text())["address"]
        worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
        processes = []

        def add_worker():
            name = f"worker-{len(processes)}"
            processes.append(start(name, *worker, ready=lambda log: "Registered to" in log))

        for _ in range(workers):
            add_worker()
        yield SimpleNamespace(
            address=address, scheduler=scheduler, workers=processes, add_worker=add_worker
        )
