"""The result of one picture or frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mien.results.answers import Cell
from mien.results.face import ANSWERS, COLUMN_ORDER, Face
from mien.text import printable

if TYPE_CHECKING:
    from PIL import Image

    from mien.media.sources import Source

_FACES_IN_A_REPR = 4
_FACES_IN_A_NOTEBOOK = 20


@dataclass(frozen=True, slots=True, repr=False)
class Result:
    """The faces of one picture, largest first, or the `error` that kept it from being read.

    A video gives one for each frame, with its number from 0 and its `time` in seconds.
    `channels` is the order in which `draw` reads an array. `extra_cells` holds, for each face, what
    a table cannot work out from the result: its place among faces that were left out, and its crop.
    """

    source: str | None
    width: int | None = None
    height: int | None = None
    error: str | None = None
    faces: tuple[Face, ...] = ()
    frame: int | None = None
    time: float | None = None
    channels: str = field(default="rgb", compare=False)
    extra_cells: Sequence[Mapping[str, Cell]] = field(default=(), compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The result as the command writes it in JSON."""
        return {
            "source": self.source,
            **({} if self.frame is None else {"frame": self.frame, "time": self.time}),
            "width": self.width,
            "height": self.height,
            "error": self.error,
            "faces": [face.to_dict() for face in self.faces],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Result":
        return cls(
            source=data["source"],
            width=data["width"],
            height=data["height"],
            error=data["error"],
            faces=tuple(map(Face.from_dict, data["faces"])),
            frame=data.get("frame"),
            time=data.get("time"),
        )

    def draw(self, image: "Source") -> "Image.Image":
        """An upright copy of the picture, which may be resized, with the faces marked on it."""
        from mien.drawing.marks import draw_faces
        from mien.media.channels import in_rgb
        from mien.media.picture import Picture

        with Picture(in_rgb(image, self.channels)) as picture:
            drawing = picture.view()[0].copy()
        draw_faces(drawing, self.faces, drawing.width / (self.width or drawing.width))
        return drawing

    def __repr__(self) -> str:
        lines = [self._heading(), *map(repr, self.faces[:_FACES_IN_A_REPR])]
        if len(self.faces) > _FACES_IN_A_REPR:
            lines.append("...")
        return "<Result " + "\n  ".join(lines) + ">"

    def _repr_html_(self) -> str:
        from html import escape

        def row(tag: str, cells: list[Any]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(c))}</{tag}>" for c in cells) + "</tr>"

        shown = self.faces[:_FACES_IN_A_NOTEBOOK]
        rows = [row("th", ["box", "score", *captions_by_name(face)]) for face in shown[:1]]
        rows += [row("td", [f.box, f.score, *captions_by_name(f).values()]) for f in shown]
        rows += [row("td", ["..."])] * (len(self.faces) > len(shown))
        return f"<table><caption>{escape(self._heading())}</caption>{''.join(rows)}</table>"

    def _heading(self) -> str:
        name = "a picture" if self.source is None else self.source
        moment = "" if self.frame is None else f", frame {self.frame} at {self.time:.2f} s"
        faces = f"{len(self.faces)} face{'' if len(self.faces) == 1 else 's'}"
        outcome = self.error or f"{self.width} x {self.height}, {faces}"
        return printable(f"{name}{moment}: {outcome}")


def captions_by_name(face: Face) -> dict[str, str]:
    """A face's cells in a table for people to read."""
    cells = {
        name: ANSWERS[name].caption(getattr(face, name))
        for name in COLUMN_ORDER
        if ANSWERS[name].caption_width and getattr(face, name) is not None
    }
    track = "" if face.track is None else f"#{face.track} "
    return cells | {"visible": track + ", ".join(face.words())}
