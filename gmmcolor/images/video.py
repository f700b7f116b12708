"""Read video files, through PyAV."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from gmmcolor.arrays import Bytes
from gmmcolor.errors import GmmcolorError, UnreadableImage, missing_extra
from gmmcolor.images.frame import BT601, BT709, LUMA_SHARES, Frame
from gmmcolor.images.profiles import ColorTags, declared_profile
from gmmcolor.images.transforms import apply_profile
from gmmcolor.opencv import cv2

WIDE_PRIMARIES = (9, 11, 12)  # the others are shown as sRGB by every player
SHORT_BY_SECONDS = 0.3
DEFAULT_FPS = 25
CLOCK_RATE = 1000  # a browser's WebM gives its clock's rate for want of a frame rate
UNSPECIFIED, FULL_RANGE = 2, 2  # code points of ITU-T H.273 and FFmpeg
PLANAR = {f"yuv{range_}{layout}p" for range_ in ("", "j") for layout in (411, 420, 422, 440, 444)}

Timed = tuple[int, Frame]  # with the time at which it is shown, in ticks of its clip's clock


def load_av(need: str) -> Any:
    try:
        import av
    except ImportError:
        raise missing_extra("video", need) from None
    return av


class VideoFile:
    def __init__(self, path: str, max_pixels: int, threads: int) -> None:
        self._path, self._threads = path, threads
        self._av = load_av("reading a video file")
        with self.opened() as (container, stream):
            self.fps = _frame_rate(stream)
            self.tick = _fraction(stream.time_base) or 1 / self.fps
            self.start = Fraction(container.start_time or 0, self._av.time_base)
            self._pixel_aspect = float(_fraction(stream.sample_aspect_ratio) or 1)
            self.count = round((container.duration or 0) / self._av.time_base * self.fps) or None
            self.has_sound = bool(container.streams.audio)
            self.pixels = stream.codec_context.width * stream.codec_context.height
            if self.pixels > max_pixels:
                raise GmmcolorError(
                    f"{path}: frames are over {max_pixels:,} pixels; see --max-pixels"
                )

    def frames(self) -> Iterator[Timed | None]:
        """Frames in order, as a player shows them. None stands for one that is broken."""
        reformatter = self._av.video.reformatter.VideoReformatter()
        period, damaged = float(1 / self.fps), False
        with self.opened() as (container, stream):
            codec = stream.codec_context
            codec.thread_type, codec.thread_count = "AUTO", self._threads
            clock = _Clock(self, in_decoding_order=container.format.name == "avi")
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
                    time = clock.time_of(frame)
                    yield None if frame.is_corrupt else (time, self._shown(reformatter, frame))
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

    def _shown(self, reformatter: Any, frame: Any) -> Frame:
        primaries = frame.color_primaries if frame.color_primaries in WIDE_PRIMARIES else BT709
        try:
            profile, _ = declared_profile(ColorTags(cicp=(primaries, frame.color_trc)), "rgb")
        except UnreadableImage as error:
            raise GmmcolorError(f"{self._path}: {error}") from None
        turn = _Turn.of(frame)
        stored = self._stored(reformatter, frame)
        if profile:
            stored = Frame((apply_profile(stored.rgb(), profile, "rgb"),))
        planes = tuple(map(turn.apply, stored.planes))
        aspect = 1 / self._pixel_aspect if turn.swaps else self._pixel_aspect
        return Frame(planes, stored.matrix, stored.full_range, aspect)

    def _stored(self, reformatter: Any, frame: Any) -> Frame:
        name = frame.format.name
        if frame.colorspace == UNSPECIFIED and name.startswith(("yuv", "nv", "p0", "uyvy", "yuyv")):
            is_hd = frame.width >= 1280 or frame.height > 576  # the rule that players follow
            frame.colorspace = BT709 if is_hd and "j" not in name else BT601
        if name in PLANAR and frame.colorspace in LUMA_SHARES:
            planes = tuple(map(_plane_pixels, frame.planes))
            return Frame(planes, frame.colorspace, "j" in name or frame.color_range == FULL_RANGE)
        frame.color_primaries = frame.color_trc = UNSPECIFIED  # FFmpeg refuses some, and uses none
        ways = self._av.video.reformatter.Interpolation
        exact = ways.BILINEAR | ways.ACCURATE_RND | ways.FULL_CHR_H_INT  # or it rounds down
        rgb = reformatter.reformat(
            frame, format="rgb24", src_color_range=frame.color_range, interpolation=exact, threads=1
        )
        return Frame((rgb.to_ndarray(),))

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Any]]:
        """The container and its video stream.

        FFmpeg gets an open file and no protocol, so a playlist can open nothing else.
        """
        sealed = {"protocol_whitelist": "none"}
        if not os.path.getsize(self._path):
            raise GmmcolorError(f"{self._path} is empty")
        try:
            with (
                open(self._path, "rb") as file,
                self._av.open(file, container_options=sealed) as container,
            ):
                cover = self._av.stream.Disposition.attached_pic
                streams = [s for s in container.streams.video if not s.disposition & cover]
                if not streams:
                    raise GmmcolorError(f"{self._path} has no video stream")
                if streams[0].codec_context is None:
                    raise GmmcolorError(f"{self._path}: FFmpeg has no decoder for its video")
                yield container, streams[0]
        except self._av.FFmpegError as error:
            raise GmmcolorError(
                f"{self._path} is not a video, or is a playlist, damaged or cut short: "
                f"{error.strerror}"
            ) from None


class _Clock:
    """Rising times from the start of the file, whatever stamps the frames lack or repeat.

    AVI stores no times of showing. Its frames take those of decoding, which begin late.
    """

    def __init__(self, video: VideoFile, in_decoding_order: bool) -> None:
        self._second = float(1 / video.tick)
        self._period = max(round(self._second / video.fps), 1)
        self._in_decoding_order = in_decoding_order
        self._origin = None if in_decoding_order else round(video.start / video.tick)
        self._last: int | None = None

    def time_of(self, frame: Any) -> int:
        stamp = frame.dts if self._in_decoding_order else frame.pts
        time = 0 if self._last is None else self._last + self._period
        if stamp is not None:
            if self._origin is None or (self._last or 0) - (stamp - self._origin) > self._second:
                self._origin = stamp - time  # recordings that were joined start again
            time = max(stamp - self._origin, 0 if self._last is None else self._last + 1)
        self._last = time
        return time


def _frame_rate(stream: Any) -> Fraction:
    """AVI pads with empty frames, which raise the average; interlacing doubles the guess."""
    average, guessed = _fraction(stream.average_rate), _fraction(stream.guessed_rate)
    if average:
        return min(average, guessed or average)
    return guessed if guessed and guessed < CLOCK_RATE else Fraction(DEFAULT_FPS)


def _fraction(ratio: Any) -> Fraction | None:
    if ratio is None or ratio.numerator <= 0 or ratio.denominator <= 0:
        return None
    return Fraction(ratio.numerator, ratio.denominator)


def _plane_pixels(plane: Any) -> Bytes:
    rows = np.frombuffer(plane, np.uint8, plane.height * plane.line_size)
    return rows.reshape(plane.height, -1)[:, : plane.width]


class _Turn(NamedTuple):
    """How a frame is shown: with its axes swapped, then with each run forward (1) or back (-1)."""

    swaps: bool = False
    across: int = 1
    down: int = 1

    @classmethod
    def of(cls, frame: Any) -> "_Turn":
        stored = frame.side_data.get("DISPLAYMATRIX")
        if stored is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5].tolist()
        swaps = abs(b) > abs(a)
        across, down = (c, b) if swaps else (a, d)
        return cls(swaps, -1 if across < 0 else 1, -1 if down < 0 else 1)

    def apply(self, plane: Bytes) -> Bytes:
        if self == _Turn():
            return plane
        swapped = cv2.transpose(plane) if self.swaps else plane
        return np.ascontiguousarray(swapped[:: self.down, :: self.across])
