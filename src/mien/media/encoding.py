"""Encoding sRGB pictures as a video's frames, each at its own time."""

from collections.abc import Mapping
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from mien.errors import PictureError
from mien.media.video import Frame, Video

FINE_TICK = Fraction(1, 90_000)

_LONGEST_FRAME = 2**31 - 1
# FFmpeg's number for it as a colour space, a transfer function and a set of primaries.
_BT709 = 1


class Encoder:
    """A new video stream, to which the frames of `video` go in order."""

    def __init__(
        self,
        container: OutputContainer,
        video: Video,
        codec_name: str,
        options: Mapping[str, str],
        tick: Fraction = FINE_TICK,
    ) -> None:
        self.size: tuple[int, int] | None = None
        self._container, self._tick = container, tick
        rate = min(video.rate, Fraction(video.fps or video.rate)).limit_denominator(1001)
        # Reordered frames would need a steady frame rate to keep their lengths.
        stream = container.add_stream(codec_name, rate or 1, {**options, "bf": "0"})
        assert isinstance(stream, av.VideoStream)
        self._stream, codec = stream, stream.codec_context
        # MPEG-2 counts in frames, so its packets get their true times after the encoding.
        self._codec_tick = codec.time_base = 1 / rate if codec_name == "mpeg2video" else tick
        codec.colorspace = codec.color_trc = codec.color_primaries = _BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_type, codec.thread_count = "AUTO", video.threads
        self._spans: dict[int | None, tuple[int, int]] = {}
        self._last_start = self._end = 0
        self._last_stamp = -1

    def start(self, size: tuple[int, int]) -> None:
        codec = self._stream.codec_context
        codec.width, codec.height = self.size = size
        # H.264 halves the colours of an even size only.
        is_odd = codec.name == "libx264" and any(side % 2 for side in size)
        codec.pix_fmt = "yuv444p" if is_odd else "yuv420p"

    def fitted(self, image: Image.Image) -> tuple[Image.Image, float]:
        """The image at the stream's size, and its scale. A recording may change shape midway."""
        assert self.size
        scale = min(self.size[0] / image.width, self.size[1] / image.height)
        if image.size != self.size:
            size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
            image = image.resize(size, Image.Resampling.BILINEAR).crop((0, 0, *self.size))
        return image, scale

    def add(self, image: Image.Image, frame: Frame) -> None:
        """Show a fitted image for as long as that frame lasts."""
        coded = av.VideoFrame.from_numpy_buffer(np.asarray(image)).reformat(
            format=self._stream.codec_context.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        start = max(round(frame.time / self._tick), self._end)
        self._end = max(round(frame.until / self._tick), start + 1)
        if self._end - self._last_start > _LONGEST_FRAME:
            hours = float((self._end - self._last_start) * self._tick / 3600)
            raise PictureError(f"the timestamps jump by {hours:.1f} hours, more than MP4 allows")
        stamp = max(round(start * self._tick / self._codec_tick), self._last_stamp + 1)
        self._spans[stamp] = start, self._end - start
        self._last_start, self._last_stamp = start, stamp
        coded.pts, coded.time_base = stamp, self._codec_tick
        self._encode(coded)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, coded: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(coded):
            packet.pts, packet.duration = self._spans.pop(packet.pts)
            packet.dts, packet.time_base = packet.pts, self._tick
            self._container.mux(packet)
