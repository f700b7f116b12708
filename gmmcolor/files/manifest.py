"""A hidden manifest per job records each file's hash, so a rerun can tell its own unedited files
from anything else.
"""

import hashlib
import json
import os
from pathlib import Path

PREFIX = ".gmmcolor-"
LONGEST_NAME = 255  # bytes, on nearly every disk
Manifest = dict[str, list[str]]  # relative path -> the hashes that it may have


def manifest_path(folder: Path, job: str) -> Path:
    name = f"{PREFIX}{job}.json"
    if len(os.fsencode(name)) > LONGEST_NAME:  # a job may be named after its file
        name = f"{PREFIX}{hashlib.sha256(os.fsencode(job)).hexdigest()}.json"
    return folder / name


def is_manifest(name: str) -> bool:
    return name.startswith(PREFIX) and name.endswith(".json")


def read_manifest(path: Path) -> Manifest:
    """A damaged manifest owns nothing, and none owns anything outside its folder."""
    try:
        entries = json.loads(path.read_bytes()).items() if path.is_file() else ()
        return {
            name: list(hashes)
            for name, hashes in entries
            if not Path(name).anchor and ".." not in Path(name).parts
        }
    except (OSError, ValueError, AttributeError, TypeError):
        return {}


def write_manifest(path: Path, manifest: Manifest) -> None:
    path.write_text(json.dumps(manifest, indent=1))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
