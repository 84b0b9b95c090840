"""A video as a viewer sees it: upright frames of square pixels, at their true times."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import floor
from typing import Self

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from mien.errors import PictureError
from mien.media.colour import conversion_for
from mien.media.cuts import GLIMPSE_SIZE, Shots
from mien.media.decoding import Decoder
from mien.media.display import Display, Layout
from mien.media.frame_picture import FramePicture
from mien.media.limits import MAX_FRAME_PIXELS, MAX_PIXELS, check_max_pixels, check_size
from mien.media.picture import Picture

# Matroska rounds its times to this.
_TICK = 0.001
_USUAL_RATE = 25
# No clock ticks faster, so this already takes every frame.
_MOST_FPS = 1e9


@dataclass(slots=True)
class Frame:
    """It stands for the video from `time` to `until`. `shot` goes up at each cut."""

    number: int
    time: float
    until: float
    shot: int
    _stored: av.VideoFrame
    layout: Layout

    def picture(self) -> Picture:
        """Made anew at each call, since a frame that waits takes far less memory as stored."""
        return FramePicture(self._stored, self.layout)

    def image(self) -> Image.Image:
        """All its pixels in sRGB. To analyze an HDR frame, `picture` costs far less."""
        image = self.layout.render(self._stored)
        convert = conversion_for(image)
        image.info.clear()
        return convert(image) if convert else image


class Video:
    """Use it as a context manager. Once its frames are read, `error` names any damage."""

    def __init__(
        self, path: str, fps: float | None = None, threads: int = 1, max_pixels: int = MAX_PIXELS
    ) -> None:
        check_max_pixels(max_pixels)
        self.path = path
        self.fps = fps and min(fps, _MOST_FPS)
        self.threads = threads
        self.error: str | None = None
        self._max_pixels = min(max_pixels, MAX_FRAME_PIXELS)

    def __enter__(self) -> Self:
        self._decoder = Decoder(self.path, self.threads, self._max_pixels)
        container, stream = self._decoder.container, self._decoder.stream
        self.origin = (container.start_time or 0) / av.time_base
        self.seconds = (container.duration or 0) / av.time_base
        rate = stream.guessed_rate
        self.rate = Fraction(rate.num, rate.den) if rate else Fraction(_USUAL_RATE)
        self._display = Display(stream)
        base = stream.time_base
        self.tick = Fraction(base.num, base.den) if base else Fraction(0)
        self._tick = float(self.tick)
        return self

    def __exit__(self, *error: object) -> None:
        self._decoder.close()

    def share(self, frame: Frame) -> float:
        """How much of the video is over after this frame."""
        return min(frame.until / self.seconds, 1) if self.seconds else 0

    def frames(self) -> Iterator[Frame]:
        """Every good frame, or the first in each 1 / `fps` seconds. Damage raises nothing."""
        held: Frame | None = None
        last_number = last_slot = -1
        try:
            for frame in self._good_frames():
                if held and frame.number == last_number + 1:
                    held.until = frame.time
                slot = floor((frame.time + _TICK) * self.fps) if self.fps else frame.number
                if held and slot == last_slot:
                    held.until = frame.until
                else:
                    yield from [held] if held else ()
                    held = frame
                last_number, last_slot = frame.number, slot
        except (PictureError, av.FFmpegError) as error:
            self.error = getattr(error, "strerror", None) or str(error)
        if held:
            yield held

    def _good_frames(self) -> Iterator[Frame]:
        shots, scaler = Shots(), VideoReformatter()
        origin, frame, damaged_from = self.origin, None, None
        for number, stored in enumerate(self._decoder.frames()):
            expected = frame.until if frame else 0.0
            if self._decoder.damaged and damaged_from is None:
                damaged_from = expected
            if stored is None:
                continue
            stamp = self._decoder.stamp(stored)
            time = expected if stamp is None else max(stamp * self._tick - origin, 0.0)
            if frame and stamp is not None and time <= frame.time:
                if stamp * self._tick - origin < frame.time - 1:
                    # Recordings that were joined start their clocks again.
                    origin, time = stamp * self._tick - expected, expected
                else:
                    time = frame.time + _TICK
            layout = self._display.layout(stored, self._decoder.stream.codec_context)
            check_size(*layout.size, self._max_pixels)
            # Every frame is looked at, since between sampled ones any movement is like a cut.
            glimpse = scaler.reformat(
                stored, *GLIMPSE_SIZE, "rgb24", interpolation="AREA", threads=1
            )
            until = time + (stored.duration * self._tick or 1 / self.rate)
            frame = Frame(number, time, until, shots.see(glimpse.to_ndarray()), stored, layout)
            yield frame
        if frame is None:
            raise PictureError("damaged or truncated: no frame can be read")
        if self._decoder.truncated:
            raise PictureError(f"truncated: the file ends early, after {frame.until:.2f} s")
        if self._decoder.damaged:
            start = frame.until if damaged_from is None else damaged_from
            raise PictureError(f"damaged or truncated: frames are missing, first at {start:.2f} s")
