"""How much of the machine this process may use. A container or a batch job gets only a part."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PROCESS = Path("/proc/self")
THREAD_BYTES = 128 << 20  # a stack, a heap of its own, and the blocks being worked on


def usable_cpus() -> int:
    """How many threads are worth running: no more than there is CPU time and memory for."""
    limits = [os.cpu_count() or 1, *_cpu_quotas(), usable_memory() // THREAD_BYTES]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    return max(min(limits), 1)


def usable_memory() -> int:
    """In bytes: the least of the machine's memory, a container's limit, and `ulimit`."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_memory_limits()]
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        limits.append(resource.getrlimit(kind)[0])
    return min((limit for limit in limits if limit > 0), default=sys.maxsize)


@cache  # every call of a public function asks
def _memory_limits() -> list[int]:
    limits = []
    for group in _control_groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
    return limits


@cache
def _cpu_quotas() -> list[int]:
    """Each limit on CPU time, as the number of CPUs that would use it up."""
    quotas = []
    for group in _control_groups("cpu"):
        version_1 = _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period]:
                quotas.append(math.ceil(quota / period))
    return quotas


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's Linux control groups and their parents, whose limits all hold.

    Version 1 has a tree for each controller. Version 2 has one tree, and names no controller.
    """
    own = {}
    for line in _text(PROCESS / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        own.update(dict.fromkeys(controllers.split(","), Path(path)))
    for line in _text(PROCESS / "mountinfo").splitlines():
        _, _, _, root, mount_point, *_, file_system, _, options = line.split(" ")
        if file_system == "cgroup2":
            group = own.get("")
        elif file_system == "cgroup" and controller in options.split(","):
            group = own.get(controller)
        else:
            continue
        if group and group.is_relative_to(root):
            inside = group.relative_to(root)
            yield from (mount_point / folder for folder in (inside, *inside.parents))


def _numbers(path: Path) -> list[int]:
    """Leaves out "max" and -1, which stand for no limit."""
    return [int(word) for word in _text(path).split() if word.isdecimal()]


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
