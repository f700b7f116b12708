from dataclasses import dataclass
from typing import Unpack

import numpy as np
from PIL import Image

from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.images.writing import save_png
from gmmcolor.settings import RunOptions
from gmmcolor.views.storyboard import MOST_PANELS, PANEL, storyboard
from gmmcolor.workflows.run import PathName, Run, table_files
from gmmcolor.workflows.video.camera import Camera
from gmmcolor.workflows.video.clip import Clip, ClipArgument

COLUMNS = ("shot", "first_frame", "last_frame", "cluster", "key_frame")


@dataclass(eq=False)
class Summary(Result):
    frames: Table
    shots: Table
    storyboard: Image.Image


def summary(
    clip: ClipArgument,
    *,
    output: PathName | None = None,
    format: str | None = None,
    **options: Unpack[RunOptions],
) -> Summary:
    """Split a clip into shots, group those into scenes, and pick a key frame for each shot."""
    form = table_format(format)
    with Run(options) as run:
        source = Clip(run, clip)
        patterns = ["key_frames/*.png", "storyboard.png", *table_files(form, "frames", "shots")]
        folder = run.output(output, "video-summary", patterns)
        camera = Camera(run, source)
        scenes, numbers = camera.scenes, source.numbers
        spans = scenes.spans
        keys = {int(span[scenes.scores[span].argmax()]): shot for shot, span in enumerate(spans)}
        rows = [
            (shot, numbers[span[0]], numbers[span[-1]], int(scenes.clusters[key]), numbers[key])
            for (key, shot), span in zip(keys.items(), spans, strict=True)
        ]
        longest = set(sorted(keys.values(), key=lambda shot: -len(spans[shot]))[:MOST_PANELS])
        if len(spans) > MOST_PANELS:
            run.note(f"the storyboard shows the {MOST_PANELS} longest of {len(spans):,} shots")

        panels = {}
        for index, pixels in camera.track():
            if index in keys and folder:
                save_png(folder.path(f"key_frames/{numbers[index]:06}.png"), pixels)
            if keys.get(index) in longest:
                panels[keys[index]] = panel = Image.fromarray(pixels)
                panel.thumbnail(PANEL)
        shots = Table.of_rows(COLUMNS, rows)
        result = Summary(camera.table(), shots, storyboard(list(shots), panels))
        if folder:
            save_png(folder.path("storyboard.png"), np.asarray(result.storyboard))
            run.write_tables(folder, form, frames=result.frames, shots=shots)
        return run.finish(result)
