from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import RUNNING, takes
from gmmcolor.cli.printing import print_columns


@click.group()
def video() -> None:
    """Summarize, stabilize or denoise a clip, or find what moves.

    CLIP is a video file, or a folder of frames in natural order.

    \b
    Example:
      gmmcolor video summary holiday.mp4 -o summary/
    """


@video.command()
@takes("clip output fps format force", RUNNING, required="output")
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
@takes("clip output video fps format force", RUNNING, required="output")
def stabilize(**given: Any) -> None:
    """Take out shake and roll, and keep deliberate pans.

    \b
    Example:
      gmmcolor video stabilize handheld.mp4 -o steady/ --video
    """
    _done(gmmcolor.video.stabilize(**given).frames, "frames", given)


@video.command()
@takes("clip output video fps format force", RUNNING, required="output")
def denoise(**given: Any) -> None:
    """Average away noise wherever nothing moves.

    \b
    Example:
      gmmcolor video denoise night-frames/ -o clean/
    """
    _done(gmmcolor.video.denoise(**given).frames, "frames", given)


@video.command()
@takes("clip output background fps format force", RUNNING, required="output")
def foreground(**given: Any) -> None:
    """Write a mask of what moves in each frame.

    \b
    Example:
      gmmcolor video foreground trap-frames/ -o moving/ --background empty.png
    """
    _done(gmmcolor.video.foreground(**given).frames, "masks", given)


def _done(frames: Any, things: str, given: dict[str, Any]) -> None:
    console.note(f"wrote {len(frames):,} {things} to {given['output']}")
