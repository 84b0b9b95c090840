"""The journal of a run with `-o`: JSON lines from which every format is rendered.

The first line holds the format version, the weights' hashes and the settings. Each later line is
one input, or a frame of the video whose own line follows. Lines are only ever added, so a kill can
cost no more than the last input.
"""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mien.analysis.settings import MIN_SCORE
from mien.batch.entry import Entry, Input
from mien.batch.worklist import Worklist
from mien.errors import UsageError
from mien.results import Result
from mien.results.answers import Cell

JOURNAL_FORMAT = 1
# The default score and the networks of Mien 0.2.0.
_OLDER_MIN_SCORE = 0.8
_OLDER_WEIGHTS = [
    "39a059df66e6fd6a6979d0e617fda301d14edd0a9aebcaf533b9378a4b62d2dd",
    "d73b188f3d1efdf86f38158553774bf9b0052259d2fc7e967a9ca16fe7e19aec",
    "d3a64c25d507de569660214b59a8b8205b024d57c082425c4a5882cced74e12c",
]


class Journal:
    """With `accept_older`, it also resumes a run of 0.2.0's weights, which `is_older`."""

    def __init__(
        self,
        path: Path,
        settings: Mapping[str, Any],
        worklist: Worklist,
        resume: bool,
        accept_older: bool = False,
    ) -> None:
        self.is_older = False
        self._accept_older = accept_older
        self._path = path
        self._worklist = worklist
        self._first_frame: int | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = open(path, "a+b")  # noqa: SIM115
        try:
            self._lock()
            header = {"journal": JOURNAL_FORMAT, **settings}
            self._file.truncate(self._recall(header) if resume else 0)
            if not self._file.seek(0, os.SEEK_END):
                self._write(header)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def add(self, item: Input, entry: Entry) -> None:
        offset = self._file.tell()
        fields: dict[str, Any] = {"result": entry.result and entry.result.to_dict()}
        if entry.thumbnails:
            fields["thumbnails"] = entry.thumbnails
        if entry.preview:
            fields["preview"] = entry.preview
        if entry.result and entry.result.extra_cells:
            fields["cells"] = entry.result.extra_cells
        if entry.notes:
            fields["notes"] = entry.notes
        first_frame = self._first_frame or offset
        self._first_frame = None if entry.is_last else first_frame
        if entry.is_last:
            if item.is_video:
                fields |= {"frame_bytes": offset - first_frame, "tracks": entry.tracks}
            self._write({"source": item.source, "stamp": item.stamp, **fields})
            self._worklist.finish(item.number, offset)
        elif entry.result:
            self._write(fields)

    def entries(self) -> Iterator[Entry]:
        """The entries of the worklist's inputs, in its order."""
        for offset, last in self._inputs():
            if "frame_bytes" in last:
                self._file.seek(offset - last["frame_bytes"])
                while self._file.tell() < offset:
                    yield _entry(json.loads(self._file.readline()))
            yield _entry(last)

    def tracks(self) -> Iterator[Sequence[Cell]]:
        return (row for _, fields in self._inputs() for row in fields.get("tracks", ()))

    def _inputs(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for offset in self._worklist.offsets():
            self._file.seek(offset)
            yield offset, json.loads(self._file.readline())

    def _write(self, fields: Mapping[str, Any]) -> None:
        self._file.write(json.dumps(fields, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise UsageError(f"another run is writing {self._path}") from error
            except OSError:
                # Some file systems, such as Lustre by default, have no locks.
                pass

    def _recall(self, header: Mapping[str, Any]) -> int:
        """Mark what is done in the worklist, and return where the last whole input ends."""
        self._file.seek(0)
        first = self._file.readline()
        if not first.endswith(b"\n"):
            return 0
        self._check(first, header)
        after = end = len(first)
        last_hole = 0
        for line in self._file:
            offset, after = after, after + len(line)
            try:
                fields = json.loads(line)
            except ValueError:
                # A power cut can leave a hole, whose input is simply done again.
                last_hole = offset
                continue
            if "source" in fields and line.endswith(b"\n"):
                end = after
                if offset - fields.get("frame_bytes", 0) > last_hole:
                    self._recall_input(fields, offset)
        return end

    def _recall_input(self, fields: Mapping[str, Any], offset: int) -> None:
        source, has_frames = fields["source"], bool(fields.get("frame_bytes"))
        failed = fields["result"] and fields["result"]["error"]
        if (has_frames or not failed) and self._worklist.keep_if_absent(source, offset):
            self._worklist.has_video |= has_frames
        # What could not be read is tried again, as the cause may have passed.
        elif not failed:
            self._worklist.recall(source, fields["stamp"], offset)

    def _check(self, line: bytes, header: Mapping[str, Any]) -> None:
        stored = _header(line, self._path)
        self.is_older = self._accept_older and stored.get("weights") == _OLDER_WEIGHTS
        if self.is_older:
            stored["weights"] = header["weights"]
            if (stored["min_score"], header["min_score"]) == (_OLDER_MIN_SCORE, MIN_SCORE):
                stored["min_score"] = MIN_SCORE
        changes = [
            name
            if name in ("weights", "models", "inputs")
            else f"{name} (it was {stored.get(name)})"
            for name in {**header, **stored}
            # The summary is rendered from the same lines, wherever it goes.
            if name != "summary" and stored.get(name) != header.get(name)
        ]
        if changes:
            raise UsageError(
                f"cannot resume, as these have changed: {', '.join(changes)}; "
                "--overwrite starts anew"
            )


def read_header(path: Path) -> dict[str, Any]:
    with open(path, "rb") as file:
        return _header(file.readline(), path)


def _header(line: bytes, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} is no journal; --overwrite starts anew") from error


def _entry(fields: Mapping[str, Any]) -> Entry:
    result = fields["result"] and Result.from_dict(fields["result"])
    if "cells" in fields:
        result = replace(result, extra_cells=fields["cells"])
    return Entry(
        result,
        fields.get("thumbnails", ()),
        is_last="source" in fields,
        preview=fields.get("preview"),
        notes=fields.get("notes"),
    )
