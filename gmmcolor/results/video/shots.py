"""A clip's shots, key frames and storyboard."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.images.writing import save_png
from gmmcolor.inputs.clip import Clip
from gmmcolor.results.video.camera import Camera, reduced_size
from gmmcolor.runtime.run import Run
from gmmcolor.views.storyboard import MOST_PANELS, PANEL, storyboard

COLUMNS = ("shot", "first_frame", "last_frame", "cluster", "key_frame")


@dataclass(eq=False)
class Summary(Result):
    frames: Table
    shots: Table
    storyboard: Image.Image


def summarize(run: Run, source: Clip, folder: Output | None) -> Summary:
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

    camera.track_all()
    panels = {}
    for index, (number, frame, _) in enumerate(source.frames("key frames", lambda _: None)):
        if index in keys and folder:
            save_png(folder.path(f"key_frames/{number:06}.png"), frame.rgb())
        if keys.get(index) in longest:
            height, width = frame.shape
            reduction = max(width * frame.pixel_aspect / PANEL[0], height / PANEL[1], 1)
            panels[keys[index]] = Image.fromarray(frame.rgb(reduced_size(frame, reduction)))
    shots, times = Table.of_rows(COLUMNS, rows), source.times
    starts = times[[span[0] for span in spans]]
    shots.columns |= {
        "start_time": starts.round(6),
        "end_time": np.append(starts[1:], 2 * times[-1] - times[-2]).round(6),
        "key_time": times[list(keys)].round(6),
    }
    result = Summary(camera.table(), shots, storyboard(list(shots), panels))
    if folder:
        save_png(folder.path("storyboard.png"), np.asarray(result.storyboard))
    return result
