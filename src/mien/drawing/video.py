"""A video with its faces marked, as an MP4 that browsers play: H.264, and AAC sound."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from math import inf
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from mien.drawing.marks import Captioned, draw_faces
from mien.files import replacing
from mien.media.decoding import open_container
from mien.media.encoding import Encoder
from mien.media.video import Frame, Video

_SIDES = (512, 1920)
_SAMPLE_RATE = 48_000
# Sound that starts late, or has a gap, leaps to its true time once it is this many samples early.
_DRIFT = 2400
_ENCODING = {"preset": "veryfast", "crf": "22"}


class DrawnVideo:
    def __init__(self, container: OutputContainer, video: Video, stack: ExitStack) -> None:
        self.has_result = False
        self._encoder = Encoder(container, video, "libx264", _ENCODING)
        self._sound = _Sound(stack.enter_context(open_container(video.path)), container, video)
        stack.enter_context(closing(self._sound))

    def add(self, frame: Frame, faces: Sequence[Captioned] | None) -> None:
        """`faces` is None where `--where` keeps nothing of the frame."""
        image = frame.image()
        if not self._encoder.size:
            scale = np.clip(max(image.size), *_SIDES) / max(image.size)
            width, height = (max(round(side * scale / 2), 1) * 2 for side in image.size)
            self._encoder.start((width, height))
        image, scale = self._encoder.fitted(image)
        if faces is not None:
            self.has_result = True
            draw_faces(image, faces, scale)
        self._encoder.add(image, frame)
        self._sound.write_until(frame.until)

    def finish(self) -> None:
        if self._encoder.size:
            self._encoder.finish()
            self._sound.finish()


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
) -> Generator[av.AudioFrame]:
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
