"""`--review`: a page of the blurred files as they were written, with the doubtful ones first."""

import base64
import heapq
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from PIL import Image

from mien.batch.blur.doubts import doubt_of
from mien.errors import PictureError
from mien.files import remove_partials, replacing
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.text import printable

MAX_FILES = 1000

_SIDE = 720
_START = """\
<!doctype html><html lang=en><meta charset=utf-8><title>Review of hidden faces</title>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""
_STYLE = """<style>
:root { color-scheme: light dark; }
body { max-width: 100rem; margin: auto; padding: 1rem; font: 15px/1.4 system-ui, sans-serif; }
body { overflow-wrap: anywhere; }
main, .video div { display: grid; gap: 1rem; }
main, .video div { grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)); }
figure { margin: 0; }
.video { grid-column: 1 / -1; }
img { display: block; max-width: 100%; max-height: 32rem; margin-top: 0.3rem; }
</style>"""


class Blurred(NamedTuple):
    name: str
    path: Path
    is_video: bool
    notes: Mapping[str, Any]


def is_review(path: Path) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_START)) == _START.encode()


def write_review(
    files: Iterable[Blurred], total: int, failures: Iterable[str], path: Path, threads: int
) -> None:
    shown = heapq.nlargest(MAX_FILES, files, key=lambda file: doubt_of(file.notes))
    failed = "".join(f"<li>{_text(failure)}" for failure in failures)
    remove_partials(path)
    with replacing(path) as partial, open(partial, "w", encoding="utf-8", newline="") as page:
        page.write(
            f"{_START}{_STYLE}<h1>Review of hidden faces</h1><p>This shows {len(shown):,} of "
            f"{total:,} files. Those in which no face was found come first, and then those with "
            "the most unsure detections. Look for faces that still show, and play each video."
        )
        page.write(f"<h2>Not copied</h2><ul>{failed}</ul><h2>Copied</h2>" if failed else "")
        page.write("<main>")
        page.writelines(ordered_map(lambda file: _figure(file, path.parent), shown, threads))
        page.write("</main></html>")


def _figure(file: Blurred, start: Path) -> str:
    faces, unsure = file.notes["faces"], file.notes["unsure"]
    counts = f"{faces} hidden, {unsure} of them unsure" if faces else "no face found"
    counts = f"in a frame, up to {counts}" if faces and file.is_video else counts
    link = quote(os.fsencode(Path(os.path.relpath(file.path, start)).as_posix()))
    try:
        pictures = "".join(_frames(file)) if file.is_video else _picture(file)
    except PictureError as error:
        pictures = f"<p>It cannot be shown: {_text(str(error))}</p>"
    return (
        f"<figure class={'video' if file.is_video else 'picture'}><figcaption>"
        f'<a href="./{link}">{_text(file.name)}</a>: {counts}</figcaption>'
        f"<div>{pictures}</div></figure>\n"
    )


def _picture(file: Blurred) -> str:
    with Picture(file.path) as picture:
        return _embedded(picture.view(max(picture.size) / _SIDE)[0], file.name)


def _frames(file: Blurred) -> Iterator[str]:
    from mien.media.video import Video

    wanted = file.notes["frames"]
    with Video(str(file.path)) as video:
        for index, frame in enumerate(islice(video.frames(), wanted[-1] + 1)):
            if index in wanted:
                moment = f"{frame.time:.2f} s"
                yield f"<span>{_embedded(frame.image(), moment)}{moment}</span>"


def _embedded(image: Image.Image, description: str) -> str:
    image.thumbnail((_SIDE, _SIDE))
    image.save(file := io.BytesIO(), "JPEG", quality=70)
    data = base64.b64encode(file.getvalue()).decode()
    return f'<img loading=lazy alt="{_text(description)}" src="data:image/jpeg;base64,{data}">'


def _text(text: str) -> str:
    return escape(printable(text))
