"""A picture for each frame, written as the frames come."""

from collections.abc import Callable, Iterator

from gmmcolor.arrays import Bytes
from gmmcolor.files.staging import Output
from gmmcolor.images.writing import save_png
from gmmcolor.parallel import ordered_map
from gmmcolor.runtime.run import Run

Numbered = tuple[int, Bytes]
BYTES_AT_ONCE = 200_000  # handing a small frame to a thread costs as much as saving it


def save_frames(
    run: Run,
    folder: Output | None,
    name: str,
    frames: Iterator[Numbered],
    finish: Callable[[Bytes], Bytes] = lambda pixels: pixels,
) -> list[Bytes]:
    """Write numbered PNGs into a subfolder; or, with no folder, return the frames."""
    if folder is None:
        return [finish(pixels) for _, pixels in frames]

    def save(batch: list[Numbered]) -> None:
        for number, pixels in batch:
            save_png(folder.path(f"{name}/{number:06}.png"), finish(pixels))

    for _ in ordered_map(run.threads, save, _batches(frames), 2 * run.jobs):
        pass
    return []


def _batches(frames: Iterator[Numbered]) -> Iterator[list[Numbered]]:
    batch = []
    for frame in frames:
        batch.append(frame)
        if len(batch) * frame[1].nbytes >= BYTES_AT_ONCE:
            yield batch
            batch = []
    yield batch
