"""Install gmmcolor into a clean environment, and run every command outside the checkout.

python scripts/try_install.py [PIP_ARGUMENT...]     (default: a wheel built from this checkout)
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = """
fit photos -k 3 --report
assign gmmcolor-out/model.json photos
features photos --features shares -o all.npz
palette photos/forests
tag photos
find photos --color green -n 3
report gmmcolor-out/model.json photos -o page.html --plots plots
sort gmmcolor-out/model.json photos --into sorted
train photos --features pixels -k 1 -o trained
evaluate trained/model.json photos
segment trained/model.json photos/forests -o labels --smooth --overlays --objects forests --split
fit photos/forests --features layout --shift 2 -k 1 -o layout
align layout/model.json photos/forests -o aligned
shapes train fish/photos --landmarks fish/marks.csv -o fish-model
shapes place fish-model fish/photos -o placed --tps
shapes warp fish-model fish/photos -o compared
fit photos/forests --features layout --size 16 --angle 30 --zoom 1.2 -k 1 -o turned
align turned/model.json photos/forests -o unturned
cache --clear
"""
VIDEO_COMMANDS = """
video summary photos/sunsets -o summary
video stabilize photos/sunsets -o steady --video
video denoise photos/sunsets -o clean
video foreground photos/sunsets -o moving
"""
NEEDS_EXTRA = {
    "video": "video summary photos/sunsets -o summary",
    "cluster": "features photos --scheduler tcp://127.0.0.1:1",
}


def main(install):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        venv.create(folder / "env", with_pip=True)
        scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        environment = os.environ | {"GMMCOLOR_CACHE_DIR": str(folder / "cache")}

        def run(program, *arguments, status=0):
            command = [scripts / program, *arguments]
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True
            )
            if done.returncode != status:
                sys.exit(f"{command} ended with status {done.returncode}:\n{done.stderr}")
            return done

        if not install:
            run("pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
        run("pip", "install", *(install or folder.glob("*.whl")))
        assert list((folder / "env").rglob("gmmcolor/py.typed")), "py.typed is not installed"
        shutil.copytree(ROOT / "sample_images", folder / "photos")
        run("python", ROOT / "scripts" / "draw_specimens.py", "fish")
        for line in COMMANDS.strip().splitlines():
            run("gmmcolor", *shlex.split(line))
        for extra, line in NEEDS_EXTRA.items():
            message = run("gmmcolor", *shlex.split(line), status=1).stderr
            assert f'pip install ".[{extra}]"' in message, message
        if not install:
            run("pip", "install", f"{next(folder.glob('*.whl'))}[video]")
            for line in VIDEO_COMMANDS.strip().splitlines():
                run("gmmcolor", *shlex.split(line))
    print("Every command runs from a clean install.")


if __name__ == "__main__":
    main(sys.argv[1:])
