"""A picture for each frame, written as the frames come."""

from collections.abc import Iterator

from gmmcolor.arrays import Bytes
from gmmcolor.files.staging import Output
from gmmcolor.images.writing import save_png
from gmmcolor.parallel import ordered_map
from gmmcolor.runtime.run import Run

Frames = Iterator[tuple[int, Bytes]]  # each with its number


def save_frames(run: Run, folder: Output | None, name: str, frames: Frames) -> list[Bytes]:
    """Write numbered PNGs into a subfolder; or, with no folder, return the frames."""
    if folder is None:
        return [pixels for _, pixels in frames]

    def save(frame: tuple[int, Bytes]) -> None:
        save_png(folder.path(f"{name}/{frame[0]:06}.png"), frame[1])

    for _ in ordered_map(run.threads, save, frames, 2 * run.jobs):
        pass
    return []
