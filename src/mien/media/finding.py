"""Finding the pictures and videos in folders."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from mien.errors import UsageError, needs_extra
from mien.media import formats

# A folder that holds this file is searched only when it is named.
OUTPUT_MARKER = ".mien-output"

_REPEATED = "repeated folder"
# "IMG 2024.05.01" and "v1.2 final" have a dot, but no extension.
_EXTENSION = re.compile(r"\.(?:[a-z]\w*|3[a-z]\w)$", re.ASCII)
# The bins, snapshots and thumbnails of Windows, macOS, Linux, Synology, QNAP and NetApp.
_SYSTEM_FOLDERS = frozenset({
    "$recycle.bin", "system volume information", "__macosx", "lost+found", "#recycle", "#snapshot",
    "@eadir", "@recycle", "@recently-snapshot", "~snapshot",
})  # fmt: skip
_STILL_SUFFIXES = formats.PICTURE_SUFFIXES | formats.RAW_SUFFIXES


class Finder:
    """Walks each folder once, in a stable order, and counts by kind what it passes over."""

    def __init__(
        self, is_output: Callable[[str], bool] = lambda path: False, videos: bool = False
    ) -> None:
        self.passed_over: Counter[str] = Counter()
        self._is_output = is_output
        self._videos = videos
        self._visited: set[str] = set()

    def expand(self, path: str) -> Iterator[str]:
        """A folder's pictures (and videos, if asked), or else the path itself, whatever it is."""
        if os.path.isdir(path):
            yield from self._walk(path, Path(path).resolve())
        else:
            yield path

    def report(self) -> str:
        kinds = ", ".join(f"{n} {kind}" for kind, n in self.passed_over.most_common())
        return kinds and f"passed over {kinds}"

    def found_nothing(self) -> UsageError:
        return UsageError("; ".join(filter(None, ["found no pictures or videos", self.report()])))

    def _walk(self, folder: str, root: Path) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in self._visited:
            self.passed_over[_REPEATED] += 1
            return
        self._visited.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            # Opening it as a picture fails in the same way, which gives it an error line.
            yield folder
            return
        for name in names:
            if name.startswith(OUTPUT_MARKER):
                continue
            path = os.path.join(folder, name)
            is_folder = os.path.isdir(path)
            kind = _folder_kind(name, path, root) if is_folder else self._file_kind(name, path)
            if kind:
                self.passed_over[kind] += 1
            elif is_folder:
                yield from self._walk(path, root)
            else:
                yield path

    def _file_kind(self, name: str, path: str) -> str | None:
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
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def _folder_kind(name: str, path: str, root: Path) -> str | None:
    """What to count a folder under `root` as, or None if it is to be searched."""
    if is_hidden_folder(name):
        return "hidden folder" if name.startswith(".") else "system folder"
    if os.path.lexists(os.path.join(path, OUTPUT_MARKER)):
        return "folder of earlier output"
    # Pictures go by their own folder's name, even where a link to it comes first.
    if os.path.islink(path) and (target := Path(path).resolve()).is_relative_to(root):
        return None if any(map(is_hidden_folder, target.relative_to(root).parts)) else _REPEATED
    return None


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
