from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console
from gmmcolor.cli.printing import print_columns

clip = options.group(click.argument("clip", type=click.Path(readable=False)), options.folder())
rest = options.group(options.table_format(), options.force, options.cache, options.common)
rendering = options.group(
    click.option("--video", is_flag=True, help="Write video.mp4 instead of frames/."),
    click.option("--fps", type=float, help="The frame rate.  [default: the video's own, or 25]"),
)


@click.group()
def video() -> None:
    """Summarize, stabilize or denoise a clip, or find what moves.

    CLIP is a video file, or a folder of frames in natural order.

    \b
    Example:
      gmmcolor video summary holiday.mp4 -o summary/
    """


@video.command()
@options.group(clip, rest)
def summary(**given: Any) -> None:
    """Find shots and key frames, and draw a storyboard.

    \b
    Example:
      gmmcolor video summary holiday.mp4 -o summary/
    """
    shots = gmmcolor.video.summary(**given).shots
    print_columns([list(shots.columns), *([str(v) for v in row.values()] for row in shots)], 0)
    console.note(f"wrote the storyboard, key frames and tables to {given['output']}")


@video.command()
@options.group(clip, rendering, rest)
def stabilize(**given: Any) -> None:
    """Take out shake, and keep deliberate pans.

    \b
    Example:
      gmmcolor video stabilize handheld.mp4 -o steady/ --video
    """
    _done(gmmcolor.video.stabilize(**given).frames, "frames", given)


@video.command()
@options.group(clip, rendering, rest)
def denoise(**given: Any) -> None:
    """Average away noise wherever nothing moves.

    \b
    Example:
      gmmcolor video denoise night-frames/ -o clean/
    """
    _done(gmmcolor.video.denoise(**given).frames, "frames", given)


@video.command()
@clip
@click.option("--background", metavar="FILE", help="Also save the scene without what moves.")
@rest
def foreground(**given: Any) -> None:
    """Write a mask of what moves in each frame.

    \b
    Example:
      gmmcolor video foreground trap-frames/ -o moving/ --background empty.png
    """
    _done(gmmcolor.video.foreground(**given).frames, "masks", given)


def _done(frames: Any, things: str, given: dict[str, Any]) -> None:
    console.note(f"wrote {len(frames):,} {things} to {given['output']}")
