"""Where each source's copy goes, and that it never goes over a source."""

import os
from collections.abc import Sequence
from pathlib import Path

from mien.errors import UsageError


class Mirror:
    """Names go from the deepest folder that holds all the given paths, so none can collide."""

    def __init__(self, paths: Sequence[str], folder: Path) -> None:
        if os.path.lexists(folder) and not folder.is_dir():
            raise UsageError(f"{folder} is not a folder")
        self.folder = folder
        self._real = folder.resolve()
        if not self._real.name:
            raise UsageError(f"-o needs a folder of its own, not {folder}")
        # Beside the folder, since it names the sources and the folder is to be shared.
        self.journal = self._real.with_name(f"{self._real.name}.journal")
        for path in paths:
            if self.holds(path):
                raise self._overlap(path)
        tops = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths]
        try:
            self._root = os.path.commonpath([os.path.abspath(top) for top in tops])
        except ValueError as error:
            raise UsageError("the paths lie on several drives; blur each drive's apart") from error

    def holds(self, path: str) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._real)

    def name(self, source: str) -> str:
        return os.path.relpath(source, self._root)

    def target(self, source: str) -> Path:
        return self.folder / self.name(source)

    def check(self, source: str) -> None:
        target = self.target(source)
        is_itself = target.exists() and os.path.exists(source) and target.samefile(source)
        if is_itself or self.holds(source):
            raise self._overlap(source)
        if not self.holds(str(target if self.name(source) == os.curdir else target.parent)):
            raise UsageError(f"a link leads {target} out of {self.folder}")

    def _overlap(self, source: str) -> UsageError:
        return UsageError(f"{self.folder} holds the source {source}; -o needs a folder of its own")
