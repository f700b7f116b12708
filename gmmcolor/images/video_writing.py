"""Write H.264 that any player shows, with the sound of its source."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gmmcolor.errors import GmmcolorError
from gmmcolor.images.frame import BT709, Frame
from gmmcolor.images.video import Timed, VideoFile, load_av

LIMITED_RANGE, SRGB_CURVE = 1, 13  # code points of FFmpeg and ITU-T H.273
COPIED_SOUND = ("aac", "mp3", "ac3", "eac3", "alac")  # the rest is made AAC, which players know
AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000)
MOST_THREADS = 8  # each holds frames of its own


def write_video(
    path: Path,
    frames: Iterator[Timed],
    fps: Fraction,
    tick: Fraction,
    cpus: int,
    sound_of: VideoFile | None = None,
) -> None:
    """Frames come from `for_encoding`. Their times are in ticks, and `fps` is their mean rate."""
    av = load_av("--video")
    first = next(frames)
    with ExitStack() as stack:
        container = stack.enter_context(av.open(str(path), "w"))
        stream = _video_stream(container, first[1], fps, tick)
        stream.codec_context.thread_type = "FRAME"
        stream.codec_context.thread_count = min(cpus + 1, MOST_THREADS)
        sound: Iterator[Any] = iter(())
        if sound_of is not None:
            source, _ = stack.enter_context(sound_of.opened())
            tracks = {own.index: _Track(av, container, own) for own in source.streams.audio}
            sound = stack.enter_context(closing(_sound_packets(source, tracks, sound_of.start)))
        waiting = next(sound, None)
        for time, frame in chain([first], frames):
            planes = np.concatenate([plane.ravel() for plane in frame.planes])
            picture = av.VideoFrame.from_numpy_buffer(planes.reshape(-1, frame.shape[1]), "yuv420p")
            picture.pts, picture.time_base = time, tick
            container.mux(_lasting(stream.encode(picture), fps))
            while waiting is not None and float(waiting.pts * waiting.time_base) <= time * tick:
                container.mux(waiting)
                waiting = next(sound, None)
        container.mux(_lasting(stream.encode(), fps))
        if waiting is not None:
            for packet in chain([waiting], sound):
                container.mux(packet)


def _video_stream(container: Any, frame: Frame, fps: Fraction, tick: Fraction) -> Any:
    stream = container.add_stream("libx264", fps, options={"crf": "16", "preset": "veryfast"})
    codec = stream.codec_context
    codec.height, codec.width = frame.shape
    codec.time_base = stream.time_base = tick
    codec.pix_fmt, codec.color_range = "yuv420p", LIMITED_RANGE
    codec.colorspace, codec.color_primaries, codec.color_trc = frame.matrix, BT709, SRGB_CURVE
    codec.sample_aspect_ratio = Fraction(frame.pixel_aspect).limit_denominator(1000)
    return stream


def _lasting(packets: list[Any], fps: Fraction) -> list[Any]:
    """Each frame lasts until the next. The last needs a duration of its own, or it is dropped."""
    for packet in packets:
        packet.duration = max(round(float(1 / fps) / float(packet.time_base)), 1)
    return packets


class _Track:
    """One sound track: copied if MP4 players know its codec, and else encoded again."""

    def __init__(self, av: Any, container: Any, source: Any) -> None:
        codec, self._av = source.codec_context, av
        if codec is None:
            raise GmmcolorError("FFmpeg has no decoder for this clip's sound; --fps leaves it out")
        self._is_copied = codec.codec.canonical_name in COPIED_SOUND
        self._end: int | None = None  # of what has been written
        self._last, self._delay = -math.inf, 0  # of copied packets
        if self._is_copied:
            self._stream = container.add_stream_from_template(source)
        else:
            rate = codec.sample_rate if codec.sample_rate in AAC_RATES else 48000
            layout = {1: "mono", 6: "5.1"}.get(codec.channels, "stereo")
            self._stream = container.add_stream("aac", rate, layout=layout)

    def packets(self, packet: Any, start: Fraction) -> list[Any]:
        """What to write for one of the source's packets. An empty one ends the track."""
        if self._is_copied:
            if packet.pts is None:
                return []
            stamp = packet.pts - round(float(start) / float(packet.time_base)) + self._delay
            if self._end is not None and (self._end - stamp) * float(packet.time_base) > 1:
                self._delay += self._end - stamp  # recordings that were joined start again
                stamp = self._end
            if stamp <= self._last:
                return []
            packet.pts = packet.dts = self._last = stamp
            self._end = stamp + (packet.duration or 1)
            packet.stream = self._stream
            return [packet]
        try:
            pieces = packet.decode()
        except self._av.InvalidDataError:  # players skip it too
            pieces = []
        written = []
        for piece in pieces:
            if self._end is None:
                self._end = round(((piece.time or 0) - start) * piece.sample_rate)
            # Counted in samples, as coarse stamps would leave gaps and overlaps.
            piece.pts, piece.time_base = self._end, Fraction(1, piece.sample_rate)
            self._end += piece.samples
            written += self._stream.encode(piece)
        return written if packet.size else written + self._stream.encode()


def _sound_packets(source: Any, tracks: dict[int, _Track], start: Fraction) -> Any:
    for packet in source.demux(*source.streams.audio):
        yield from tracks[packet.stream.index].packets(packet, start)
