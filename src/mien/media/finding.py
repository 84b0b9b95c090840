"""Finding the pictures and videos in folders."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator

from mien.errors import UsageError, needs_extra
from mien.media import formats

# "IMG 2024.05.01" and "v1.2 final" have a dot, but no extension.
_EXTENSION = re.compile(r"\.(?:[a-z]\w*|3[a-z]\w)$", re.ASCII)
# Synology keeps its thumbnails in the first, and macOS's archiver its metadata in the second.
_SYSTEM_FOLDERS = ("@eaDir", "__MACOSX")
_STILL_SUFFIXES = formats.PICTURE_SUFFIXES | formats.RAW_SUFFIXES


class Finder:
    """Walks folders in a stable order, and counts by kind what it passes over."""

    def __init__(
        self, is_output: Callable[[str], bool] = lambda path: False, videos: bool = False
    ) -> None:
        self.passed_over: Counter[str] = Counter()
        self._is_output = is_output
        self._videos = videos

    def expand(self, path: str) -> Iterator[str]:
        """A folder's pictures (and videos, if asked), or else the path itself, whatever it is."""
        if os.path.isdir(path):
            yield from self._walk(path, ())
        else:
            yield path

    def _walk(self, folder: str, ancestors: tuple[str, ...]) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in ancestors:
            return
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            # Opening it as a picture fails in the same way, which gives it an error line.
            yield folder
            return
        for name in names:
            path = os.path.join(folder, name)
            if not os.path.isdir(path):
                if kind := self._other_kind(name, path):
                    self.passed_over[kind] += 1
                else:
                    yield path
            elif is_hidden_folder(name):
                self.passed_over["hidden folder"] += 1
            else:
                yield from self._walk(path, (*ancestors, real))

    def _other_kind(self, name: str, path: str) -> str | None:
        """What to count a file as, or None if it is an input."""
        if name.startswith("._"):
            return "._ metadata"
        if self._is_output(path):
            return "earlier output"
        suffix = _suffix(name)
        kind = suffix or "no extension"
        if suffix in _STILL_SUFFIXES or (not suffix and _looks_like_a_picture(path)):
            return None
        if self._videos and (suffix in formats.VIDEO_SUFFIXES or (not suffix and is_video(path))):
            try:
                require_video()
            except UsageError as missing:
                # A clip among the photos is no reason to refuse the photos.
                return f"{kind} ({missing})"
            return None
        return kind


def is_hidden_folder(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def is_video(path: str) -> bool:
    """Content decides, and then the extension. A file named as a picture is not opened."""
    suffix = _suffix(os.path.basename(path))
    if suffix in _STILL_SUFFIXES:
        return False
    start = _start(path) or b""
    named = suffix in formats.VIDEO_SUFFIXES
    return formats.starts_a_video(start) or (named and formats.identify(start) is None)


def require_video() -> None:
    with needs_extra("video", "video"):
        import av  # noqa: F401


def _suffix(name: str) -> str:
    match = _EXTENSION.search(name.lower())
    return match[0] if match else ""


def _looks_like_a_picture(path: str) -> bool:
    start = _start(path)
    # What cannot be read may be one, so it gets an error line.
    return start is None or formats.identify(start) is not None


def _start(path: str) -> bytes | None:
    """A file's first bytes, or None if it cannot be read. Reading a pipe could wait for ever."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(formats.SIGNATURE_BYTES)
    except OSError:
        return None
