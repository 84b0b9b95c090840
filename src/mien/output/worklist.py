"""A run's inputs, kept in a temporary database so that memory stays flat however many they are."""

import os
import sqlite3
from collections.abc import Iterable, Iterator

from mien.output.entry import Input


class Worklist:
    """Each input is either waiting, or done at some offset of the journal."""

    def __init__(self, sources: Iterable[tuple[str, bool]]) -> None:
        """`sources` holds each path, and whether it is a video."""
        self._database = sqlite3.connect("")
        self._database.executescript(
            "CREATE TABLE inputs (source BLOB, stamp TEXT, is_video INTEGER);"
            "CREATE TABLE done (number INTEGER PRIMARY KEY, offset INTEGER);"
        )
        listed = ((os.fsencode(source), _stamp(source), video) for source, video in sources)
        self._database.executemany("INSERT INTO inputs VALUES (?, ?, ?)", listed)
        counting = self._database.execute("SELECT count(*), max(is_video) FROM inputs")
        self.total, self.has_video = counting.fetchone()

    def close(self) -> None:
        self._database.close()

    def count_done(self) -> int:
        (count,) = self._database.execute("SELECT count(*) FROM done").fetchone()
        return int(count)

    def waiting(self) -> Iterator[Input]:
        query = "SELECT rowid, * FROM inputs WHERE rowid NOT IN (SELECT number FROM done)"
        for number, source, stamp, is_video in self._database.execute(f"{query} ORDER BY rowid"):
            yield Input(number, os.fsdecode(source), stamp, bool(is_video))

    def finish(self, number: int, offset: int) -> None:
        self._database.execute("INSERT OR REPLACE INTO done VALUES (?, ?)", (number, offset))

    def recall(self, source: str, stamp: str, offset: int) -> None:
        """Take an earlier run's entry for every input that is still that same file."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_source ON inputs (source)")
        self._database.execute(
            "INSERT OR REPLACE INTO done SELECT rowid, ? FROM inputs "
            "WHERE source = ? AND stamp = ?",
            (offset, os.fsencode(source), stamp),
        )

    def offsets(self) -> Iterator[int]:
        return (row[0] for row in self._database.execute("SELECT offset FROM done ORDER BY number"))


def _stamp(source: str) -> str:
    try:
        status = os.stat(source)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"
