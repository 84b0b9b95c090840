"""One run of a paper's experiment: its data, and the finished parts that a resumed run skips."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mien.cache import cached_arrays
from mien.datasets import Dataset, read_dataset
from mien.datasets.describing import Progress, no_progress
from mien.errors import DatasetError, UsageError
from mien.files import replacing
from mien.geometry import Array

log = logging.getLogger(__name__)

PAGE = "index.html"
_WORK = "work"


@dataclass
class Experiment:
    """`data` holds the sets, each in a folder of its own. `notes` go at the top of the page."""

    name: str
    data: Path
    out: Path
    quick: bool = False
    device: str = "auto"
    photo: Path | None = None
    progress: Progress = no_progress
    notes: list[str] = field(default_factory=list)

    def open(self, overwrite: bool) -> None:
        """Claim the output folder, which must be empty or hold a run of the same call."""
        if not self.data.is_dir():
            raise DatasetError(f"{self.data} is no folder")
        record = self.out / _WORK / "call.json"
        call = {
            "experiment": self.name,
            "data": str(self.data.resolve()),
            "quick": self.quick,
            "photo": self.photo and str(self.photo.resolve()),
        }
        # A run that has nothing to show yet holds no claim.
        began = record.exists() and len(list(record.parent.iterdir())) > 1
        if began and overwrite:
            shutil.rmtree(record.parent)
        elif began and (earlier := json.loads(record.read_text())) != call:
            changed = ", ".join(
                f"{key} {earlier[key]}" for key in call if earlier[key] != call[key]
            )
            raise UsageError(f"{self.out} holds a run with {changed}; --overwrite starts anew")
        elif not record.exists() and record.parent.exists():
            raise UsageError(f"{record.parent} is in the way; choose another folder")
        elif not (record.exists() or overwrite) and any(self.out.glob("*")):
            raise UsageError(f"{self.out} holds other files; pass --overwrite to write there")
        if overwrite:
            (self.out / PAGE).unlink(missing_ok=True)
        with replacing(record) as partial:
            partial.write_text(json.dumps(call))

    def dataset(self, folder: str) -> Dataset:
        if not (self.data / folder).is_dir():
            raise DatasetError(f"{self.data} has no folder {folder}, which {self.name} needs")
        return read_dataset(self.data / folder)

    def optional_dataset(self, folder: str) -> Dataset | None:
        if (self.data / folder).is_dir():
            return self.dataset(folder)
        self.note(f"Skipped: {folder}, which is not in the data folder.")
        return None

    def note(self, text: str) -> None:
        log.info("%s", text)
        self.notes.append(text)

    def result(self, name: str, compute: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
        """Figures that JSON can hold, worked out once. `compute` may use `checkpoint(name)`."""
        path = self.file(name, ".json")
        if not path.exists():
            log.info("working out %s", name)
            figures = compute()
            with replacing(path) as partial:
                partial.write_text(json.dumps(figures))
        shutil.rmtree(self.checkpoint(name).parent, ignore_errors=True)
        return json.loads(path.read_text())

    def arrays(self, name: str, compute: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
        """The same for arrays."""
        arrays = cached_arrays(self.file(name, ".npz"), compute)
        shutil.rmtree(self.checkpoint(name).parent, ignore_errors=True)
        return arrays

    def checkpoint(self, name: str) -> Path:
        return self.file(name, ".checkpoints") / "run.safetensors"

    def file(self, name: str, suffix: str) -> Path:
        return self.out / _WORK / f"{slug(name)}{suffix}"


def slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))
