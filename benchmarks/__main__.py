"""Side-by-side timings and accuracy runs: python -m benchmarks DATA [SUITE...]

docs/performance.md says what DATA holds. Each result is printed as a row of its tables.
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

SUITES = (
    "fitting",
    "reading",
    "choosing",
    "clusters",
    "seeing",
    "subjects",
    "labeling",
    "measuring",
    "batch",
    "datasets",
    "layout",
    "shapes",
    "video",
    "large",
    "calls",
)

if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
    sys.exit(f"{__doc__}\nSuites: {', '.join(SUITES)}")
for suite in sys.argv[2:] or SUITES:
    print(f"\n## {suite}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        import_module(f"benchmarks.{suite}").run(Path(sys.argv[1]).resolve(), Path(scratch))
