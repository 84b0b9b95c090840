"""Opening a TIFF's main picture, and telling it from camera RAW."""

from typing import IO

from PIL import Image, ImageSequence
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

_SENSOR_PHOTOMETRICS = (32803, 34892)


class _Tiff(TiffImageFile):
    def getexif(self) -> Image.Exif:
        """Pillow turns a TIFF by this as it loads, and would fall back on XMP's orientation."""
        exif = super().getexif()
        if Base.Orientation not in self.tag_v2:
            exif.pop(Base.Orientation, None)
        return exif


def open_tiff(file: IO[bytes]) -> TiffImageFile:
    """The first page that is no reduced copy of another, or else the first."""
    image = _Tiff(file)
    if all(_is_reduced(image.tag_v2) for _ in ImageSequence.Iterator(image)):
        image.seek(0)
    return image


def holds_sensor_data(file: IO[bytes]) -> bool:
    """Most RAW files are TIFFs with a thumbnail as their page, and the data in a child of it."""
    file.seek(0)
    header = file.read(16)
    tags = ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
    file.seek(tags.next)
    tags.load(file)
    return (
        Base.DNGVersion in tags
        or (_is_reduced(tags) and Base.SubIFDs in tags)
        or tags.get(Base.PhotometricInterpretation) in _SENSOR_PHOTOMETRICS
    )


def _is_reduced(tags: ImageFileDirectory_v2) -> bool:
    return bool(tags.get(Base.NewSubfileType, 0) & 1)
