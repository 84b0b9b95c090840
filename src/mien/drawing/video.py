"""A video with its faces marked, as an MP4 that browsers play: H.264, and AAC sound."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from math import inf
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from mien.drawing.marks import Captioned, draw_faces
from mien.errors import PictureError
from mien.files import replacing
from mien.media.decoding import open_container
from mien.media.video import Frame, Video

_SIDES = (512, 1920)
_TICKS = 90_000
_LONGEST_FRAME = 2**31 - 1
_SAMPLE_RATE = 48_000
# Sound that starts late, or has a gap, leaps to its true time once it is this many samples early.
_DRIFT = 2400
# Reordered frames would need a steady frame rate to keep their lengths.
_ENCODING = {"preset": "veryfast", "crf": "22", "bf": "0"}
# FFmpeg's number for it as a colour space, a transfer function and a set of primaries.
_BT709 = 1


class DrawnVideo:
    def __init__(self, container: OutputContainer, video: Video, stack: ExitStack) -> None:
        self.has_result = False
        self._container = container
        rate = min(video.rate, Fraction(video.fps or video.rate)).limit_denominator(1001)
        self._stream = container.add_stream("libx264", rate or 1, dict(_ENCODING))
        codec = self._stream.codec_context
        codec.time_base = Fraction(1, _TICKS)
        codec.colorspace = codec.color_trc = codec.color_primaries = _BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_type, codec.thread_count = "FRAME", video.threads
        self._lengths: dict[int | None, int] = {}
        self._last_start = self._end = 0
        self._sound = _Sound(stack.enter_context(open_container(video.path)), container, video)
        stack.enter_context(closing(self._sound))

    def add(self, frame: Frame, faces: Sequence[Captioned] | None) -> None:
        """`faces` is None where `--where` keeps nothing of the frame."""
        image, codec = frame.image(), self._stream.codec_context
        if not self._end:
            scale = np.clip(max(image.size), *_SIDES) / max(image.size)
            codec.width, codec.height = (max(round(n * scale / 2), 1) * 2 for n in image.size)
        size = (codec.width, codec.height)
        # A recording may change its shape midway, and the drawing cannot.
        scale = min(size[0] / image.width, size[1] / image.height)
        if image.size != size:
            fitted = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
            image = image.resize(fitted, Image.Resampling.BILINEAR).crop((0, 0, *size))
        if faces is not None:
            self.has_result = True
            draw_faces(image, faces, scale)
        drawn = av.VideoFrame.from_numpy_buffer(np.asarray(image)).reformat(
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        start = max(round(frame.time * _TICKS), self._end)
        self._end = max(round(frame.until * _TICKS), start + 1)
        if self._end - self._last_start > _LONGEST_FRAME:
            hours = (self._end - self._last_start) / _TICKS / 3600
            raise PictureError(f"the timestamps jump by {hours:.1f} hours, more than MP4 allows")
        self._lengths[start], self._last_start = self._end - start, start
        drawn.pts, drawn.time_base = start, Fraction(1, _TICKS)
        self._encode(drawn)
        self._sound.write_until(frame.until)

    def finish(self) -> None:
        if self._end:
            self._encode(None)
            self._sound.finish()

    def _encode(self, drawn: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(drawn):
            packet.duration = self._lengths.pop(packet.pts)
            self._container.mux(packet)


class _Sound:
    """The source's sound, if it has any, as far as it can be read."""

    def __init__(self, source: InputContainer, target: OutputContainer, video: Video) -> None:
        self._target = target
        self._written = -inf
        heard = next((stream for stream in source.streams.audio if stream.codec_context), None)
        self._stream = heard and target.add_stream("aac", _SAMPLE_RATE, layout="stereo")
        if self._stream:
            # The default coder takes longer than the pictures do.
            self._stream.codec_context.options = {"aac_coder": "fast"}
        self._pieces = _pieces(source, heard, video.origin)

    def close(self) -> None:
        self._pieces.close()

    def write_until(self, seconds: float) -> None:
        while self._stream and self._written < seconds and (piece := next(self._pieces, None)):
            self._written = ((piece.pts or 0) + piece.samples) / _SAMPLE_RATE
            self._target.mux(self._stream.encode(piece))

    def finish(self) -> None:
        if self._stream:
            self._target.mux(self._stream.encode())


def _pieces(
    source: InputContainer, heard: av.AudioStream | None, origin: float
) -> Generator[av.AudioFrame, None, None]:
    resampler, position = av.AudioResampler("fltp", "stereo", _SAMPLE_RATE), 0
    with suppress(av.FFmpegError):
        for packet in source.demux(heard) if heard else ():
            # The resampler raises ValueError where the sound changes its format.
            with suppress(av.FFmpegError, ValueError):
                for frame in packet.decode():
                    due = round(((frame.time or 0) - origin) * _SAMPLE_RATE)
                    position = due if due > position + _DRIFT else position
                    frame.pts = None
                    for piece in resampler.resample(frame):
                        piece.pts, piece.time_base = position, Fraction(1, _SAMPLE_RATE)
                        position += piece.samples
                        yield piece


@contextmanager
def drawn_video(video: Video, path: Path) -> Iterator[DrawnVideo]:
    """Like a picture, a video in which `--where` keeps nothing gets no drawing."""
    with replacing(path) as partial, ExitStack() as stack:
        partial.touch()
        # A browser can start to play once it has the index.
        container = av.open(f"file:{partial}", "w", "mp4", {"movflags": "faststart"})
        drawing = DrawnVideo(stack.enter_context(container), video, stack)
        yield drawing
        drawing.finish()
    if not drawing.has_result:
        path.unlink()
