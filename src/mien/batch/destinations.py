"""Where a run's results go, and whether they may."""

import os
from pathlib import Path
from typing import NamedTuple

from mien.drawing.crop_styles import Cropping
from mien.errors import UsageError

EXISTS = "{} exists; pass --overwrite to replace it"
OR_RESUME = ", or --resume to go on from it"


class Destinations(NamedTuple):
    output: Path | None = None
    draw: Path | None = None
    crops: Path | None = None
    where: str | None = None
    overwrite: bool = False
    resume: bool = False
    summary: Path | None = None
    cropping: Cropping = Cropping()
    xmp: bool = False

    @property
    def is_gallery(self) -> bool:
        return self.output is not None and self.output.suffix.lower() == ".html"

    @property
    def is_list(self) -> bool:
        return self.output is not None and self.output.suffix.lower() == ".txt"

    @property
    def summary_place(self) -> str | None:
        """The same from any working folder, and after it has moved along with the output."""
        if not (self.summary and self.output):
            return None
        summary, folder = self.summary.resolve(), self.output.parent.resolve()
        return str(summary.relative_to(folder) if summary.is_relative_to(folder) else summary)

    def beside_output(self, ending: str) -> Path:
        assert self.output
        return self.output.with_name(f"{self.output.name}.{ending}")

    def check(self) -> None:
        """Refuse a call that is wrong whatever the output's format."""
        if self.resume and self.overwrite:
            raise UsageError("choose one of --resume and --overwrite")
        if self.resume and not self.output:
            raise UsageError("--resume needs the -o of the run to go on from")
        if self.cropping != Cropping() and not self.crops:
            raise UsageError("--crop-size, --crop-style and --crop-format need --crops DIR")
        if self.summary:
            self._check_summary(self.summary)

    def check_output(self, journal: Path, exists: bool) -> None:
        """Refuse to touch an output that `exists`, or its journal, unless asked to."""
        if self.resume and exists and not journal.exists():
            raise UsageError(f"cannot resume without {journal}; --overwrite starts anew")
        if (exists or os.path.lexists(journal)) and not (self.overwrite or self.resume):
            raise UsageError(EXISTS.format(self.output if exists else journal) + OR_RESUME)

    def _check_summary(self, path: Path) -> None:
        if path.suffix.lower() != ".csv" or path.is_dir():
            raise UsageError(f"--summary must name a file that ends in .csv, not {path}")
        if self.output and path.resolve().is_relative_to(self.output.resolve()):
            raise UsageError("--summary needs a place of its own, apart from -o")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UsageError(f"cannot write {path}: {folder} is no folder that can be written to")
