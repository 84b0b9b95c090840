"""Telling Mien's own drawings and crops from a user's photos, so that no run reads them again."""

import os
import re
from pathlib import Path

from mien.media.finding import OUTPUT_MARKER

# In a folder that also holds other files, only those with Mien's own names are passed over.
_MIXED_MARKER = f"{OUTPUT_MARKER}-mixed"
_OUTPUT_PATH = re.compile(
    r"(?P<folder>.*/)?[^/]*-[0-9a-f]{12}\."
    r"(?:drawn\.jpg|drawn\.mp4|face\d+\.(?:jpg|png)|faces(?:/track\d+\.frame\d+\.(?:jpg|png))?)",
    re.DOTALL,
)


def output_folder(path: str) -> str | None:
    """If the path is named as a drawing or a crop is, the folder that it would belong to."""
    match = _OUTPUT_PATH.fullmatch(path.replace(os.sep, "/"))
    return match and (match["folder"] or ".")


def is_marked_output(path: str) -> bool:
    folder = output_folder(path)
    return folder is not None and os.path.lexists(os.path.join(folder, _MIXED_MARKER))


def mark_output_folder(folder: Path) -> None:
    with os.scandir(folder) as entries:
        is_mixed = any(not (one.name.startswith(".") or output_folder(one.name)) for one in entries)
    (folder / (_MIXED_MARKER if is_mixed else OUTPUT_MARKER)).touch()
    (folder / (OUTPUT_MARKER if is_mixed else _MIXED_MARKER)).unlink(missing_ok=True)
