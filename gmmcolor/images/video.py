"""Video files, through PyAV."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from gmmcolor.arrays import Bytes
from gmmcolor.errors import GmmcolorError, UnreadableImage, missing_extra
from gmmcolor.images.profiles import ColorTags, declared_profile
from gmmcolor.images.transforms import apply_profile

WIDE_PRIMARIES = (9, 11, 12)  # the others are shown as sRGB by every player
SHORT_BY_SECONDS = 0.3
BT709, LIMITED_RANGE, SRGB_CURVE = 1, 1, 13  # code points of ITU-T H.273 and FFmpeg


def _av(need: str) -> Any:
    try:
        import av
    except ImportError:
        raise missing_extra("video", need) from None
    return av


class VideoFile:
    def __init__(self, path: str, max_pixels: int, threads: int) -> None:
        self._path, self._threads = path, threads
        self._av = _av("reading a video file")
        with self._opened() as (_, stream):
            self.fps: Fraction | None = stream.average_rate or stream.guessed_rate
            self.pixel_aspect: Fraction | None = stream.sample_aspect_ratio
            self.count: int | None = stream.frames or None
            if stream.codec_context.width * stream.codec_context.height > max_pixels:
                raise GmmcolorError(
                    f"{path}: frames are over {max_pixels:,} pixels; see --max-pixels"
                )

    def frames(self) -> Iterator[Bytes | None]:
        """Upright sRGB frames in order. None stands for one that is broken."""
        reformatter = self._av.video.reformatter.VideoReformatter()
        period, damaged = 1 / float(self.fps or 25), False
        with self._opened() as (container, stream):
            codec = stream.codec_context
            codec.thread_type, codec.thread_count = "AUTO", self._threads
            due = None  # when the next frame should be shown
            ends: dict[int, float] = defaultdict(float)  # of each stream's packets so far
            for packet in container.demux():
                if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = float((start + (packet.duration or 0)) * packet.time_base)
                    ends[packet.stream_index] = max(ends[packet.stream_index], end)
                try:
                    frames = packet.decode() if packet.stream is stream else []
                except self._av.InvalidDataError:
                    frames, damaged = [], True
                for frame in frames:
                    # Healthy files have gaps too; one counts as lost frames only beside damage.
                    damaged |= frame.is_corrupt
                    if damaged and due is not None and frame.time is not None:
                        lost = round((frame.time - due) / period)
                        yield from repeat(None, lost)
                        damaged = lost <= 0
                    due = None if frame.time is None else frame.time + period
                    yield None if frame.is_corrupt else self._pixels(reformatter, frame)
            self._require_whole(container, stream, max(ends.values(), default=0), period)
            if damaged and due is not None:
                yield from repeat(None, round((ends[stream.index] - due) / period))

    def _require_whole(self, container: Any, stream: Any, end: float, period: float) -> None:
        declared, slack = (container.duration or 0) / self._av.time_base, SHORT_BY_SECONDS
        if container.format.name == "avi":  # FFmpeg shrinks its duration to what is left
            declared, slack = float(stream.frames * stream.time_base), 0
        if end and end < declared - max(slack, 2.5 * period):
            raise GmmcolorError(
                f"{self._path} is damaged or cut short: it holds {end:.1f} of {declared:.1f} "
                "seconds; copy it again, or keep what is there with ffmpeg -i IN -c copy OUT"
            )

    def _pixels(self, reformatter: Any, frame: Any) -> Bytes:
        primaries = frame.color_primaries if frame.color_primaries in WIDE_PRIMARIES else BT709
        try:
            profile, _ = declared_profile(ColorTags(cicp=(primaries, frame.color_trc)), "rgb")
        except UnreadableImage as error:
            raise GmmcolorError(f"{self._path}: {error}") from None
        rgb = reformatter.reformat(frame, format="rgb24", src_color_range=frame.color_range)
        pixels = np.ascontiguousarray(np.rot90(rgb.to_ndarray(), round(frame.rotation / 90)))
        return apply_profile(pixels, profile, "rgb") if profile else pixels

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        try:
            # A playlist posing as a video must not reach the network.
            local = {"protocol_whitelist": "file"}
            with self._av.open(os.path.abspath(self._path), container_options=local) as container:
                cover = self._av.stream.Disposition.attached_pic
                streams = [s for s in container.streams.video if not s.disposition & cover]
                if not streams:
                    raise GmmcolorError(f"{self._path} has no video stream")
                yield container, streams[0]
        except self._av.FFmpegError as error:
            raise GmmcolorError(
                f"{self._path} is not a video, or is damaged or cut short: {error.strerror}"
            ) from None


def require_video_output() -> None:
    _av("--video")


def write_video(
    path: Path,
    frames: Iterator[tuple[int, Bytes]],
    fps: Fraction,
    pixel_aspect: Fraction | None = None,
) -> None:
    """H.264 that any player shows. An odd width or height gains one repeated pixel."""
    av = _av("--video")
    reformatter = av.video.reformatter.VideoReformatter()
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, options={"crf": "16", "preset": "veryfast"})
        codec = stream.codec_context
        codec.thread_type = "FRAME"
        codec.pix_fmt, codec.color_range = "yuv420p", LIMITED_RANGE
        codec.colorspace, codec.color_primaries, codec.color_trc = BT709, BT709, SRGB_CURVE
        if pixel_aspect:
            codec.sample_aspect_ratio = pixel_aspect
        for number, pixels in frames:
            margins = [(0, length % 2) for length in pixels.shape[:2]] + [(0, 0)]
            even = np.pad(pixels, margins, "edge") if np.any(margins) else pixels
            if not codec.is_open:
                codec.height, codec.width = even.shape[:2]
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(even, "rgb24"),
                format="yuv420p",
                dst_colorspace="ITU709",
                dst_color_range="MPEG",
            )
            frame.pts, frame.time_base = number, 1 / fps
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
