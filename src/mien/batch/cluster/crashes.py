"""Finding out which input kills its worker."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

MAX_CRASHES = 3
FATAL = f"a worker died {MAX_CRASHES} times while it read this file"

# Suspects take turns, so that one thread's input is not blamed for another's.
_one_suspect = threading.Lock()


class Crashes:
    """A file beside a part, with one byte an input: the workers that died while they read it."""

    def __init__(self, part: Path, inputs: int) -> None:
        self._path = _path_for(part)
        self._path.touch()
        self._file = open(self._path, "r+b", buffering=0)  # noqa: SIM115
        self._counts = self._file.read().ljust(inputs, b"\0")

    def close(self) -> None:
        self._file.close()
        self._path.unlink(missing_ok=True)

    def is_fatal(self, index: int) -> bool:
        return self._counts[index] >= MAX_CRASHES

    @contextmanager
    def watching(self, index: int) -> Iterator[None]:
        """The crash is written first, and taken back if the worker lives."""
        count = self._counts[index]
        with _one_suspect if count else nullcontext():
            self._write(index, count + 1)
            try:
                yield
            finally:
                self._write(index, count)

    def _write(self, index: int, count: int) -> None:
        self._file.seek(index)
        self._file.write(bytes([count]))


def count_crashes(part: Path) -> int:
    path = _path_for(part)
    return sum(path.read_bytes()) if path.exists() else 0


def forget_crashes(folder: Path) -> None:
    for path in folder.glob(".part-*.crashes"):
        path.unlink(missing_ok=True)


def _path_for(part: Path) -> Path:
    return part.with_name(f".{part.stem}.crashes")
