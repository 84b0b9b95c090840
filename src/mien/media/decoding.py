"""Opening a video file, and decoding the frames of it that are intact."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import cast

import av
from av.container import InputContainer
from av.stream import Disposition

from mien.errors import PictureError
from mien.media.integrity import Integrity
from mien.media.limits import MAX_FRAME_PIXELS, check_size

type _Packet = "av.Packet[av.VideoStream]"

# FFmpeg also reads playlists, which could lead it to other files and to the network.
_ONLY_THIS_FILE = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,m4v",
    "protocol_whitelist": "file",
}
_NO_VIDEO = "damaged or truncated, or not a video (MP4, M4V, MOV, WebM, MKV, AVI, MPG, MTS)"
# Muxers disagree on how long a file's last packet lasts.
_SLACK_SECONDS = 0.25
_MOST_THREADS = 8


def open_container(path: str) -> InputContainer:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise PictureError("not a regular file")
        if not status.st_size:
            raise PictureError("the file is empty")
        return av.open(f"file:{path}", container_options=_ONLY_THIS_FILE)
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise PictureError(error.strerror) from error
    except (av.FFmpegError, OSError, ValueError) as error:
        raise PictureError(_NO_VIDEO) from error


def _main_stream(container: InputContainer, max_pixels: int) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or Disposition.attached_pic in stream.disposition:
        raise PictureError("the file holds no video")
    if stream.codec_context is None:
        raise PictureError("the video's codec is not supported")
    check_size(stream.codec_context.width, stream.codec_context.height, max_pixels)
    return stream


class Decoder:
    """Decodes a file's main video stream. Afterwards, `damaged` and `truncated` tell its state."""

    def __init__(self, path: str, threads: int, max_pixels: int) -> None:
        self._path = path
        self._max_pixels = max_pixels
        self._delay: int | None = None
        self._open(min(threads, _MOST_THREADS))

    def close(self) -> None:
        self._opened.close()

    def frames(self) -> Iterator[av.VideoFrame | None]:
        """Every frame, with None for a damaged one and for those that are built on it."""
        given, reached = 0, 0
        if self.stream.codec_context.thread_count > 1:
            for frame in self._intact_frames():
                if self.damaged or frame is None:
                    break
                given, reached = given + 1, (frame.pts or 0) + max(frame.duration * 3 // 4, 1)
                yield frame
            # Damage to the last few frames shows only by their absence.
            if not self.damaged and reached > self._last_stamp:
                return
            # Threads blur which frames are damaged, so one thread goes over the file again.
            self.close()
            self._open(1)
        yield from islice(self._intact_frames(), given, None)

    def stamp(self, frame: av.VideoFrame) -> int | None:
        """When to show a frame, in the stream's ticks."""
        if self._format != "avi":
            return frame.best_effort_timestamp
        if frame.dts is None:
            return None
        # AVI holds only the times of decoding, and frames come out a fixed time later.
        self._delay = frame.dts if self._delay is None else self._delay
        return frame.dts - self._delay

    def _open(self, threads: int) -> None:
        with ExitStack() as stack:
            self.container = stack.enter_context(open_container(self._path))
            self.stream = _main_stream(self.container, self._max_pixels)
            self._file = stack.enter_context(open(self._path, "rb"))
            self._opened = stack.pop_all()
        codec = self.stream.codec_context
        # With threads, a frame can come out before it is marked as corrupt.
        strictness = {"err_detect": "explode"} if threads > 1 else {}
        codec.options = {"max_pixels": str(MAX_FRAME_PIXELS), **strictness}
        codec.thread_type, codec.thread_count = "FRAME", threads
        self._format = self.container.format.name.partition(",")[0]
        self._last_stamp = 0
        self.damaged = self.truncated = False

    def _intact_frames(self) -> Iterator[av.VideoFrame | None]:
        spoilt = False
        for frame in self._decoded():
            spoilt = frame is None or frame.is_corrupt or (spoilt and not frame.key_frame)
            self.damaged |= spoilt
            yield None if spoilt else frame

    def _decoded(self) -> Iterator[av.VideoFrame | None]:
        lost = False
        for packet in self._packets():
            if not lost or packet.is_keyframe:
                frames = self._decode(packet)
                lost = frames is None
                yield from self._drain() if frames is None else frames
            if lost:
                yield None
        yield from self._drain()

    def _decode(self, packet: "_Packet | None") -> list[av.VideoFrame] | None:
        try:
            return self.stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return None

    def _drain(self) -> list[av.VideoFrame]:
        """The frames that the decoder still holds back for reordering."""
        frames = self._decode(None)
        self.stream.codec_context.flush_buffers()
        return frames or []

    def _packets(self) -> Iterator[_Packet]:
        """Every packet of the video. Only the decoder may judge that a frame is unfit."""
        end, integrity = 0.0, Integrity(self._file, self._format)
        try:
            # Sound may outlast the pictures, so every stream counts towards the file's length.
            for packet in self.container.demux():
                if not packet.size:
                    continue
                stamp = (packet.dts if packet.pts is None else packet.pts) or 0
                end = max(end, (stamp + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream_index == self.stream.index:
                    self.damaged = self.damaged or integrity.shows_loss(packet)
                    if not packet.is_discard:
                        self._last_stamp = max(self._last_stamp, packet.pts or 0)
                    yield cast(_Packet, packet)
        except av.FFmpegError:
            self.damaged = True
        self.damaged |= integrity.ends_corrupt
        self.truncated = self._ends_early(end)

    def _ends_early(self, end: float) -> bool:
        """FFmpeg takes a cut-off file for a short one, so compare it with what its header says."""
        container, stream = self.container, self.stream
        match self._format:
            case "mov":
                entries, size = stream.index_entries, os.fstat(self._file.fileno()).st_size
                return len(entries) > 0 and entries[-1].pos + entries[-1].size > size
            case "avi":
                return end + _SLACK_SECONDS < stream.frames * float(stream.time_base or 0)
            # A stream has a duration only where the header has none, and FFmpeg has guessed it.
            case "matroska" if stream.duration is None:
                return end + _SLACK_SECONDS < (container.duration or 0) / av.time_base
        return False
