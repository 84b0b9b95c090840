"""Writing a video again in its own kind of file, with new pixels, its sound, and nothing else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer
from PIL import Image

from mien.errors import PictureError
from mien.files import replacing
from mien.media.decoding import open_container
from mien.media.encoding import FINE_TICK, Encoder
from mien.media.video import Frame, Video

_H264 = ("libx264", {"preset": "veryfast", "crf": "18"})
_VP9 = ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "24", "b": "0"})
_MPEG2 = ("mpeg2video", {"qmin": "2", "qmax": "3", "flags": "+low_delay"})
_CODECS = {"webm": _VP9, "mpeg": _MPEG2}
_WEBM_SOUNDS = {"opus", "vorbis"}
_UNSUPPORTED_SOUND = "the codec of its sound is not supported"
# Sound whose clock goes back by so many seconds is a second recording, joined to the first.
_RESTART = 1


@contextmanager
def rewriting(video: Video, path: Path) -> Iterator[Callable[[Image.Image, Frame], None]]:
    """Gives the function that writes an image in the place of the next frame of `video`."""
    with replacing(path) as partial, open_container(video.path) as source:
        partial.touch()
        kind = _kind(source, path.suffix.lower())
        with av.open(f"file:{partial}", "w", kind, _options(source, kind)) as target:
            # AVI knows no finer times than its frame rate.
            tick = video.tick if kind == "avi" else FINE_TICK
            encoder = Encoder(target, video, *_CODECS.get(kind, _H264), tick)
            sound = _Sound(source, target, video.origin)

            def write(image: Image.Image, frame: Frame) -> None:
                if not encoder.size:
                    encoder.start(image.size)
                encoder.add(encoder.fitted(image)[0], frame)
                sound.copy_until(frame.until)

            yield write
            encoder.finish()
            sound.copy_until(inf)


def _kind(source: InputContainer, suffix: str) -> str:
    """FFmpeg's name for what writes such a file. One reader serves several kinds."""
    match reader := source.format.name.partition(",")[0]:
        case "mov" | "m4v":
            is_quicktime = source.metadata.get("major_brand", "qt").strip() == "qt"
            return (
                "3gp" if suffix == ".3gp" else "mov" if is_quicktime and reader == "mov" else "mp4"
            )
        case "matroska":
            # Browsers also record other sound into files that they call WebM.
            return "webm" if suffix == ".webm" and _sounds(source) <= _WEBM_SOUNDS else "matroska"
        case "mpegvideo":
            return "mpeg"
    return reader


def _options(source: InputContainer, kind: str) -> dict[str, str]:
    if kind == "mpegts" and "pcm_bluray" in _sounds(source):
        return {"mpegts_m2ts_mode": "1"}
    return {"movflags": "faststart"} if kind in ("mp4", "mov") else {}


def _sounds(source: InputContainer) -> set[str]:
    return {
        one.codec_context.codec.canonical_name for one in source.streams.audio if one.codec_context
    }


def _stream_like(sound: av.AudioStream, target: OutputContainer) -> av.AudioStream:
    codec = sound.codec_context
    if target.format.name != "avi" or codec.name not in ("aac", "ac3"):
        return target.add_stream_from_template(sound)
    # A template brings a block size, by which AVI would time these packets as if they were samples.
    stream = target.add_stream(codec.name, codec.sample_rate, layout=codec.layout)
    assert isinstance(stream, av.AudioStream)
    stream.codec_context.open()
    # AAC's first two bytes give its profile, rate and channels.
    if not (stream.codec_context.extradata or b"").startswith((codec.extradata or b"")[:2]):
        raise PictureError(_UNSUPPORTED_SOUND)
    return stream


class _Sound:
    """Copies the packets of each sound stream as they are."""

    def __init__(self, source: InputContainer, target: OutputContainer, origin: float) -> None:
        # An iPhone's spatial sound is unknown to FFmpeg, and comes with a plain stream beside it.
        streams = [stream for stream in source.streams.audio if stream.codec_context]
        if source.streams.audio and not streams:
            raise PictureError(_UNSUPPORTED_SOUND)
        self._target = target
        self._copies = {stream.index: _stream_like(stream, target) for stream in streams}
        self._origins = dict.fromkeys(self._copies, origin)
        self._starts = dict.fromkeys(self._copies, -inf)
        self._ends = dict.fromkeys(self._copies, 0.0)
        self._packets = source.demux(*streams) if streams else iter(())
        self._reached = -inf

    def copy_until(self, seconds: float) -> None:
        while self._reached < seconds and (packet := next(self._packets, None)) is not None:
            if not packet.size:
                continue
            index, tick = packet.stream_index, float(packet.time_base)
            start = (
                self._ends[index]
                if packet.pts is None
                else packet.pts * tick - self._origins[index]
            )
            if start < self._starts[index] - _RESTART:
                self._origins[index] += start - self._ends[index]
                start = self._ends[index]
            self._starts[index] = self._reached = start = max(start, self._starts[index] + tick)
            self._ends[index] = start + (packet.duration or 0) * tick
            packet.pts = packet.dts = round(start / tick)
            packet.stream = self._copies[index]
            self._target.mux(packet)
