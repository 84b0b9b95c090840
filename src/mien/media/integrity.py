"""Proof of the damage that FFmpeg steps over in silence. It is reported, and costs no frame."""

from typing import IO, Any

import av

# Matroska's Segment, Cluster and BlockGroup, and then its Block and SimpleBlock.
_PARENT_IDS = (b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75", b"\xa0")
_BLOCK_IDS = (b"\xa1", b"\xa3")
_MOST_ID_BYTES, _MOST_LENGTH_BYTES = 4, 8
# The sizes that a transport stream's cells come in. The last 188 bytes of each start alike.
_CELLS, _SYNC_BYTE = (188, 192, 204), b"G"
_MOST_CHECKED_BYTES = 2**24
# The mark of a jump in a transport stream's counter lands this many packets before the jump.
_MARK_LEAD = 2


class Integrity:
    """Looks at a video stream's packets, in order, and at the file's bytes between them."""

    def __init__(self, file: IO[bytes], format_name: str) -> None:
        self._file = file
        self._format = format_name
        self._previous: av.Packet[Any] | None = None
        self._next_element = 0
        self._since_mark: int | None = None

    @property
    def ends_corrupt(self) -> bool:
        return self._since_mark is not None

    def shows_loss(self, packet: "av.Packet[Any]") -> bool:
        previous, self._previous = self._previous, packet
        if self._format == "mpegts":
            broken = previous is not None and self._cells_are_broken(previous, packet)
            return self._counter_jumped(packet) or broken
        if self._format == "matroska" and packet.pos is not None:
            return packet.is_corrupt or not self._elements_lead_to(packet.pos)
        return packet.is_corrupt

    def _counter_jumped(self, packet: "av.Packet[Any]") -> bool:
        """FFmpeg also marks the seam between joined recordings, but there a key frame follows."""
        if self._since_mark is not None:
            self._since_mark = None if packet.is_keyframe else self._since_mark + 1
        if self._since_mark is None and packet.is_corrupt:
            self._since_mark = 0
        return (self._since_mark or 0) >= _MARK_LEAD

    def _cells_are_broken(self, before: "av.Packet[Any]", after: "av.Packet[Any]") -> bool:
        """The counter has four bits, so it misses a loss of 16 or 32 cells."""
        if before.dts is None or after.dts is None or before.pos is None or after.pos is None:
            return False
        if after.dts - before.dts < 1.5 * (before.duration or 0):
            return False
        self._file.seek(before.pos)
        cells = self._file.read(min(max(after.pos - before.pos, 0), _MOST_CHECKED_BYTES))
        return all(cells[size - _CELLS[0] :: size].strip(_SYNC_BYTE) for size in _CELLS)

    def _elements_lead_to(self, position: int) -> bool:
        """Each element states its length. Where that chain breaks, FFmpeg seeks a later cluster."""
        while self._next_element <= position:
            self._file.seek(self._next_element)
            name, length = self._number(_MOST_ID_BYTES), self._number(_MOST_LENGTH_BYTES)
            if not name or not length:
                return False
            self._next_element = self._file.tell()
            if name not in _PARENT_IDS:
                self._next_element += int.from_bytes(length) % 2 ** (7 * len(length))
                if self._next_element > position:
                    return name in _BLOCK_IDS
        return True

    def _number(self, most_bytes: int) -> bytes:
        """An EBML number, whose leading zero bits count its further bytes. Empty if it is none."""
        first = self._file.read(1)
        further = 8 - int.from_bytes(first).bit_length()
        return first + self._file.read(further) if further < most_bytes else b""
