"""Work on several threads or machines, within what this process is allowed."""

from gmmcolor.parallel.budget import Budget
from gmmcolor.parallel.executors import ordered_map
from gmmcolor.parallel.machine import usable_cpus, usable_memory

__all__ = ["Budget", "ordered_map", "usable_cpus", "usable_memory"]
