from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.clip import Clip, ClipArgument
from gmmcolor.models.similarity import Similarity
from gmmcolor.parameters import described
from gmmcolor.results.video.camera import frame_table
from gmmcolor.results.video.saving import save_frames
from gmmcolor.results.video.watcher import Watcher, reduced
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import DEFAULT_MAX_PIXELS, Listener, PathName, RunOptions, pick, require

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


@dataclass(eq=False)
class Foreground(Result):
    frames: Table
    masks: list[Bytes]  # 255 where something moves; empty if they were written to `output`
    background: Image.Image | None


@described
def foreground(
    clip: ClipArgument,
    *,
    background: PathName | bool | None = None,
    fps: float | None = None,
    output: PathName | None = None,
    format: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Foreground:
    """Mark what moves in each frame, learning the background as the clip goes."""
    options, form = pick(RunOptions, locals()), table_format(format)
    with Run(options) as run:
        source, file = Clip(run, clip, fps), None
        folder = run.output(
            output, "video-foreground", ["masks/*.png", *table_files(form, "frames")]
        )
        if not isinstance(background, bool | None):
            known = Path(background).suffix.lower() in PICTURE_SUFFIXES
            require(known, f"--background takes a file ending in {', '.join(PICTURE_SUFFIXES)}")
            file = run.output_file(background, "video-background")
        watcher = Watcher(source, keeps_picture=bool(background))
        frames = source.frames("watching", reduced)
        found = ((number, watcher.votes(frame, *small)) for number, frame, small in frames)
        masks = save_frames(run, folder, "masks", found, watcher.mask)
        table = frame_table(source, Similarity.stack(watcher.motions), watcher.scenes, {})
        picture = watcher.picture() if background else None
        if picture and file:
            picture.save(file)
        if folder:
            run.write_tables(folder, form, frames=table)
        return run.finish(Foreground(table, masks, picture))
