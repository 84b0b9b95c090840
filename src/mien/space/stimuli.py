"""Writing pictures, and a morph's folder."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from mien.files import replacing
from mien.tables.writing import write_csv

ANIMATION = "morph.gif"
LEVELS = "morph.csv"

_COLUMNS = ("level", "shape", "texture", "luminance", "contrast")
_FRAME_MILLISECONDS = 100
_END_MILLISECONDS = 600
_LARGEST_ANIMATION = (512, 512)


def write_picture(picture: Image.Image, path: Path) -> None:
    with replacing(path) as partial:
        # Faces hardly compress further, and the default level takes four times as long.
        picture.save(partial, "PNG", compress_level=2)


def morph_files(folder: Path) -> list[Path]:
    """What an earlier morph left there."""
    patterns = "morph_[0-9][0-9][0-9].png", ANIMATION, LEVELS
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def write_morph(pictures: Iterable[Image.Image], folder: Path) -> None:
    """Numbered PNGs, their levels and an animation, in place of those of an earlier morph."""
    stale, frames = set(morph_files(folder)) - {folder / ANIMATION, folder / LEVELS}, []
    rows = []
    for number, picture in enumerate(pictures):
        write_picture(picture, path := folder / f"morph_{number:03}.png")
        stale.discard(path)
        rows.append([path.name, *(round(picture.info[name], 6) for name in _COLUMNS)])
        frames.append(picture.convert("RGB"))
        frames[-1].thumbnail(_LARGEST_ANIMATION, Image.Resampling.LANCZOS)
    for path in stale:
        path.unlink()
    with replacing(folder / LEVELS) as partial:
        write_csv(["file", *_COLUMNS], rows, partial)
    _write_animation(frames, folder / ANIMATION)


def _write_animation(frames: list[Image.Image], path: Path) -> None:
    # One palette for all frames keeps the colours from flickering.
    width, height = frames[0].size
    swatch = Image.new("RGB", (3 * width, height))
    for place, index in enumerate((0, len(frames) // 2, -1)):
        swatch.paste(frames[index], (place * width, 0))
    palette = swatch.resize((384, 128), Image.Resampling.NEAREST).quantize()
    first, *rest = (frame.quantize(palette=palette) for frame in frames)
    pauses = [_END_MILLISECONDS, *[_FRAME_MILLISECONDS] * (len(frames) - 2), _END_MILLISECONDS]
    with replacing(path) as partial:
        first.save(
            partial,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=pauses,
            loop=0,
            optimize=False,
        )
