"""The errors that Mien raises on purpose. Each message names the cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class MienError(Exception):
    """The base of Mien's errors."""


class UsageError(MienError, ValueError):
    """The call itself is wrong, so no work was done."""


class PictureError(MienError):
    """A picture cannot be read."""


class ModelError(MienError):
    """A model file is damaged, foreign or of a newer format."""


class DatasetError(MienError):
    """A data set is not in the layout that its reader expects."""


def cause_of(error: Exception) -> str:
    """Any error in one line, for the `error` of the input that it befell."""
    if isinstance(error, MienError):
        return str(error)
    return getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"


def alternatives(choices: Iterable[object]) -> str:
    """Choices as a message lists them: "a, b or c"."""
    *others, last = map(str, choices)
    return f"{', '.join(others)} or {last}" if others else last


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into one line with the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f'{purpose} needs {error.name}: in a copy of Mien, run pip install ".[{extra}]"'
        ) from error
