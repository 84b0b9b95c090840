"""Writing a file so that it is either whole or absent."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A partial file's name holds only the end of its target's, which may be as long as a name can be.
_KEPT_CHARACTERS = 48
_PARTIAL = re.compile(r"\.mien-[0-9a-f]{12}-(.*)\.partial", re.DOTALL)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".mien-{os.urandom(6).hex()}-{path.name[-_KEPT_CHARACTERS:]}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def partial_target(name: str) -> str | None:
    """If a killed `replacing` left a file of this name, the end of its target's name."""
    match = _PARTIAL.fullmatch(name)
    return match[1] if match else None


def remove_partials(path: Path) -> None:
    """Remove what killed writers of `path` have left."""
    for other in path.parent.glob(".mien-*.partial"):
        if partial_target(other.name) == path.name[-_KEPT_CHARACTERS:]:
            other.unlink(missing_ok=True)
