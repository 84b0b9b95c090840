"""A run's inputs, kept in a temporary database so that memory stays flat however many they are."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator

from mien.batch.entry import Input
from mien.text import encodable


class Worklist:
    """Each input is either waiting, or done at some offset of the journal.

    It also holds the absent sources: those that an earlier run finished, and that are now out of
    reach. `name` is a source as tables show it, and `raw` its bytes where the two differ.
    """

    def __init__(self, sources: Iterable[tuple[str, bool]]) -> None:
        """`sources` holds each path, and whether it is a video."""
        self._database = sqlite3.connect("")
        self._database.executescript(
            "CREATE TABLE inputs (name TEXT, raw BLOB, stamp TEXT, is_video INTEGER);"
            "CREATE TABLE done (number INTEGER PRIMARY KEY, offset INTEGER);"
            "CREATE TABLE absent (name TEXT PRIMARY KEY, after INTEGER, offset INTEGER);"
        )
        listed = ((*_names(source), _stamp(source), video) for source, video in sources)
        self._database.executemany("INSERT INTO inputs VALUES (?, ?, ?, ?)", listed)
        self.total = self._number("SELECT count(*) FROM inputs")
        self.has_video = bool(self._number("SELECT max(is_video) FROM inputs"))
        self._last_reached = 0

    def close(self) -> None:
        self._database.close()

    def count_done(self, reachable: bool = False) -> int:
        query = "SELECT count(*) FROM done JOIN inputs ON number = inputs.rowid"
        return self._number(f"{query} WHERE stamp != ''" if reachable else query)

    def count_absent(self) -> int:
        return self._number("SELECT count(*) FROM absent")

    def waiting(self) -> Iterator[Input]:
        query = "SELECT rowid, * FROM inputs WHERE rowid NOT IN (SELECT number FROM done)"
        for number, name, raw, stamp, is_video in self._database.execute(f"{query} ORDER BY rowid"):
            yield Input(number, os.fsdecode(raw) if raw else name, stamp, bool(is_video))

    def finish(self, number: int, offset: int) -> None:
        self._database.execute("INSERT OR REPLACE INTO done VALUES (?, ?)", (number, offset))

    def redo(self, is_lost: Callable[[str], bool]) -> None:
        """Let those finished inputs wait again whose outputs are lost."""
        done = self._database.execute(
            "SELECT number, name, raw FROM done JOIN inputs ON number = inputs.rowid"
        )
        lost = [(n,) for n, name, raw in done if is_lost(os.fsdecode(raw) if raw else name)]
        self._database.executemany("DELETE FROM done WHERE number = ?", lost)

    def recall(self, source: str, stamp: str, offset: int) -> int:
        """Take an earlier run's entry for every input that is still that same file; count them."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_name ON inputs (name)")
        query = (
            "INSERT OR REPLACE INTO done SELECT rowid, ? FROM inputs WHERE name = ? AND stamp = ?"
        )
        return self._database.execute(query, (offset, encodable(source), stamp)).rowcount

    def keep_if_absent(self, source: str, offset: int = 0) -> bool:
        """If a source is out of reach, keep its earlier entry, after the last one that was not."""
        is_listed = self.recall(source, "", offset)
        query = "SELECT max(rowid) FROM inputs WHERE name = ? AND stamp != ''"
        if reached := self._number(query, encodable(source)):
            self._last_reached = reached
            return False
        kept = (encodable(source), self._last_reached, None if is_listed else offset)
        self._database.execute("INSERT OR REPLACE INTO absent VALUES (?, ?, ?)", kept)
        return True

    def offsets(self) -> Iterator[int]:
        query = (
            "SELECT number, 0, offset FROM done UNION ALL "
            "SELECT after, 1, offset FROM absent WHERE offset NOT NULL ORDER BY 1, 2, 3"
        )
        return (offset for *_, offset in self._database.execute(query))

    def _number(self, query: str, *values: str) -> int:
        return self._database.execute(query, values).fetchone()[0] or 0


def _names(source: str) -> tuple[str, bytes | None]:
    name = encodable(source)
    return name, None if name == source else os.fsencode(source)


def _stamp(source: str) -> str:
    """It is empty for a file that is out of reach."""
    try:
        status = os.stat(source)
    except OSError, ValueError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"
